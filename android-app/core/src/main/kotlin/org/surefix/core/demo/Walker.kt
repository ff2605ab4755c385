package org.surefix.core.demo

import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.flow
import org.surefix.core.Position
import org.surefix.core.motion.MotionUpdate
import org.surefix.core.motion.Stride
import java.util.Random
import kotlin.math.atan2

/** The simulated user, who carries the simulated radio and motion sensors. */
class Walker(start: Position, private val clockMs: () -> Long) {
    private var origin = start
    private var destination = start
    private var departureMs = 0L
    private var durationMs = 0L
    private var siteHeadingDeg = 0.0

    /** The path length before [departureMs]. */
    private var earlierDistanceM = 0.0

    private val fraction
        get() = if (durationMs == 0L) 1.0 else minOf(1.0, (clockMs() - departureMs).toDouble() / durationMs)
    private val distanceM get() = earlierDistanceM + fraction * durationMs / 1000 * SPEED_M_PER_S

    val position get() = if (fraction == 1.0) destination else origin.interpolate(destination, fraction)

    /** Changes the position at once, with no steps. */
    fun setPosition(point: Position) {
        earlierDistanceM = distanceM
        destination = point
        durationMs = 0
    }

    /** Starts to walk straight to [point], and returns the duration in milliseconds. A change of floor takes none. */
    fun walkTo(point: Position): Long {
        origin = position
        setPosition(point)
        departureMs = clockMs()
        if (point.floor == origin.floor) durationMs = (1000 * origin.distanceTo(point) / SPEED_M_PER_S).toLong()
        if (durationMs > 0) siteHeadingDeg = Math.toDegrees(atan2(origin.xM - point.xM, point.yM - origin.yM))
        return durationMs
    }

    /** Emits what step detection would report: strides with a scale error and noise, in a rotated compass frame. */
    fun observeMotion() = flow {
        val random = Random(0)
        var reportedDistanceM = distanceM
        while (true) {
            val headingDeg = (siteHeadingDeg - NORTH_DEG).mod(360.0)
            val hasStepped = distanceM - reportedDistanceM >= STEP_LENGTH_M
            val stride = if (hasStepped) {
                reportedDistanceM += STEP_LENGTH_M
                val lengthM = STEP_LENGTH_M * (LENGTH_BIAS_FACTOR + LENGTH_RELATIVE_STD * random.nextGaussian())
                Stride(lengthM, headingDeg + HEADING_STD_DEG * random.nextGaussian())
            } else {
                null
            }
            emit(MotionUpdate(headingDeg, stride))
            delay(UPDATE_PERIOD_MS)
        }
    }

    companion object {
        /** Compass north, counterclockwise from the site's +y axis. It is not zero, so that it must be estimated. */
        const val NORTH_DEG = 30.0

        private const val SPEED_M_PER_S = 1.2
        private const val STEP_LENGTH_M = 0.7
        private const val UPDATE_PERIOD_MS = 100L

        // The errors of an uncalibrated step length model, and of a compass indoors.
        private const val LENGTH_BIAS_FACTOR = 0.93
        private const val LENGTH_RELATIVE_STD = 0.1
        private const val HEADING_STD_DEG = 10.0
    }
}
