package org.surefix.core

import org.surefix.core.server.Rectangle
import kotlin.math.floor
import kotlin.math.log10
import kotlin.math.pow

/** Which part of a floor is on the screen. Pixel offsets are from the view's centre, with y down. */
data class Viewport(val centreXM: Double, val centreYM: Double, val pxPerM: Double) {
    fun toXPx(xM: Double) = (xM - centreXM) * pxPerM

    fun toYPx(yM: Double) = (centreYM - yM) * pxPerM

    fun toXM(xPx: Double) = centreXM + xPx / pxPerM

    fun toYM(yPx: Double) = centreYM - yPx / pxPerM

    fun scrollBy(xPx: Double, yPx: Double) = copy(centreXM = toXM(xPx), centreYM = toYM(yPx))

    /** Scales by [factor] about the focal point at [xPx] and [yPx]. */
    fun zoomBy(factor: Double, xPx: Double, yPx: Double) =
        Viewport(toXM(xPx), toYM(yPx), (pxPerM * factor).coerceIn(SCALE_RANGE_PX_PER_M)).scrollBy(-xPx, -yPx)

    /** The shortest of 1, 2, 5, 10, 20... metres that spans [minPx]. */
    fun getRoundLengthM(minPx: Double): Double {
        val minM = (minPx / pxPerM).coerceAtLeast(1.0)
        val decade = 10.0.pow(floor(log10(minM)))
        return listOf(1, 2, 5, 10).map { it * decade }.first { it >= minM }
    }

    companion object {
        private val SCALE_RANGE_PX_PER_M = 0.1..1_000.0
        private const val MARGIN_M = 2.0

        fun fitBounds(bounds: Rectangle, widthPx: Int, heightPx: Int) = with(bounds) {
            val pxPerM = 0.96 * minOf(widthPx / (xMaxM - xMinM), heightPx / (yMaxM - yMinM))
            Viewport((xMinM + xMaxM) / 2, (yMinM + yMaxM) / 2, pxPerM.coerceIn(SCALE_RANGE_PX_PER_M))
        }

        /** Returns the bounds for a floor without a plan: around its [points], or a 12 m square at the origin. */
        fun computeBounds(points: List<Position>) = when {
            points.isEmpty() -> Rectangle(-MARGIN_M, 12.0, -MARGIN_M, 12.0)

            else -> Rectangle(
                points.minOf { it.xM } - 2 * MARGIN_M,
                points.maxOf { it.xM } + 2 * MARGIN_M,
                points.minOf { it.yM } - 2 * MARGIN_M,
                points.maxOf { it.yM } + 2 * MARGIN_M,
            )
        }
    }
}
