package org.surefix.core.survey

import org.surefix.core.Position
import org.surefix.core.server.Coverage

/** The server's [coverage], plus an estimate for the [uncountedBatches] that it does not include yet. */
class SurveyProgress(private val coverage: Coverage, val uncountedBatches: List<BatchSummary>) {
    val countedPoints get() = coverage.points
    private val newPlaceCount = estimateNewPlaceCount()
    val placeCount = coverage.placeCount + newPlaceCount
    val neededFor90 = (coverage.neededFor90 - newPlaceCount).coerceAtLeast(0)
    val neededFor95 = (coverage.neededFor95 - newPlaceCount).coerceAtLeast(0)

    /** An estimate by the server's rules, so that the count is updated while the phone is offline. */
    private fun estimateNewPlaceCount(): Int {
        val (standingBatches, legs) = uncountedBatches.filter { it.path.isNotEmpty() }.partition { it.path.size == 1 }
        val points = ArrayList<Position>(coverage.points)
        for (point in standingBatches.map { it.path.single() }) {
            if (points.none { it.floor == point.floor && it.distanceTo(point) < SAME_POINT_M }) points += point
        }
        val segmentCount = legs.sumOf {
            minOf(it.path[0].distanceTo(it.path[1]) / SEGMENT_LENGTH_M, it.scanCount.toDouble())
        }
        return points.size - coverage.points.size + segmentCount.toInt()
    }

    private companion object {
        /** The server counts survey points closer than this as one place. */
        const val SAME_POINT_M = 0.2

        /** The server splits a walk at the first scan past 1.5 m, so a segment is slightly longer. */
        const val SEGMENT_LENGTH_M = 1.7
    }
}
