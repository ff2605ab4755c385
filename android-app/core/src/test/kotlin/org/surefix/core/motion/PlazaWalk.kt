package org.surefix.core.motion

import java.io.File
import java.util.zip.GZIPInputStream
import kotlin.math.hypot
import kotlin.math.sqrt

/** A position in metres at a time. The y axis of `plaza` is within 2 degrees of magnetic north. */
class TrackPoint(val timeS: Double, val xM: Double, val yM: Double) {
    fun distanceTo(other: TrackPoint) = hypot(other.xM - xM, other.yM - yM)
}

/** Returns the position at [timeS] by linear interpolation, clamped to the ends of the track. */
fun List<TrackPoint>.interpolate(timeS: Double): TrackPoint {
    val before = lastOrNull { it.timeS <= timeS } ?: return first()
    val after = firstOrNull { it.timeS > timeS } ?: return last()
    val fraction = (timeS - before.timeS) / (after.timeS - before.timeS)
    val xM = before.xM + fraction * (after.xM - before.xM)
    return TrackPoint(timeS, xM, before.yM + fraction * (after.yM - before.yM))
}

/**
 * A test walk of `plaza` (Indoor Location Competition 2.0, XYZ10 and Microsoft Research).
 * [strides] are [StepDetector]'s, with their detection times. [baseline] is the sum of the movement in the scan file.
 */
class PlazaWalk(
    val waypoints: List<TrackPoint>,
    val strides: List<Pair<Double, Stride>>,
    val baseline: List<TrackPoint>,
) {
    fun getStrides(startS: Double, endS: Double) = strides.filter { it.first in startS..<endS }.map { it.second }

    /** Returns the sum of the strides before [timeS]. */
    fun getPosition(timeS: Double) = getStrides(0.0, timeS).map { it.displacement }.let { displacements ->
        TrackPoint(timeS, displacements.sumOf { it.xM }, displacements.sumOf { it.yM })
    }
}

/** Returns the walks in order of their ids. */
fun readPlazaWalks(directory: File): List<PlazaWalk> {
    val waypoints = readWalks(File(directory, "waypoints.csv.gz"), "x_m", "y_m")
    val movements = readWalks(File(directory, "test.csv.gz"), "east_m", "north_m")
    val sensors = readWalks(File(directory, "sensors.csv.gz"), "ax", "ay", "az", "qx", "qy", "qz")
    return sensors.toSortedMap().map { (walkId, rows) ->
        val detector = StepDetector()
        val strides = rows.mapNotNull { row ->
            val (timeS, ax, ay, az) = row
            val (x, y, z) = row.drop(4)
            val headingDeg = computeHeadingDeg(z, sqrt((1 - x * x - y * y - z * z).coerceAtLeast(0.0)))
            detector.addSample(timeS, sqrt(ax * ax + ay * ay + az * az), headingDeg)?.let { timeS to it }
        }
        val baseline = movements[walkId].orEmpty().map { TrackPoint(it[0], it[1], it[2]) }
            .runningReduce { sum, next -> TrackPoint(next.timeS, sum.xM + next.xM, sum.yM + next.yM) }
        PlazaWalk(waypoints.getValue(walkId).map { TrackPoint(it[0], it[1], it[2]) }, strides, baseline)
    }
}

/** Returns for each walk one row per time: `t_s`, then the values of [columns]. An empty cell is 0. */
private fun readWalks(file: File, vararg columns: String) = GZIPInputStream(file.inputStream()).bufferedReader().use {
    val header = it.readLine().split(',')
    val walkIndex = header.indexOf("walk_id")
    val indices = listOf("t_s", *columns).map(header::indexOf)
    it.lineSequence().map { line -> line.split(',') }.distinctBy { cells -> cells[walkIndex] + cells[indices[0]] }
        .groupBy({ cells -> cells[walkIndex] }) { cells -> indices.map { i -> cells[i].ifEmpty { "0" }.toDouble() } }
}
