package org.surefix.core.motion

import kotlin.math.cos
import kotlin.math.sin

// Every heading in this package is in degrees counterclockwise, like the `north_deg` of a fix.

/** A horizontal displacement. In the compass frame x is east and y is magnetic north. */
data class Displacement(val xM: Double, val yM: Double) {
    fun rotate(angleDeg: Double): Displacement {
        val angleRad = Math.toRadians(angleDeg)
        return Displacement(xM * cos(angleRad) - yM * sin(angleRad), xM * sin(angleRad) + yM * cos(angleRad))
    }
}

/** One footfall. [headingDeg] is from magnetic north. */
data class Stride(val lengthM: Double, val headingDeg: Double) {
    val displacement = Displacement(0.0, lengthM).rotate(headingDeg)
}

/**
 * The phone's heading from magnetic north, with the [stride] that has just ended, if any.
 * A source emits at least one update per second while its sensors work, also when the phone is stationary.
 */
data class MotionUpdate(val headingDeg: Double, val stride: Stride? = null)

/** The sum of the strides in a time interval, in the compass frame. [distanceM] is the path length. */
data class Movement(val eastM: Double, val northM: Double, val steps: Int, val distanceM: Double)

fun List<Stride>.toMovement() = Movement(
    eastM = roundToMillimetre(sumOf { it.displacement.xM }),
    northM = roundToMillimetre(sumOf { it.displacement.yM }),
    steps = size,
    distanceM = sumOf { it.lengthM },
)

/** Keeps numbers short in requests and files. */
internal fun roundToMillimetre(metres: Double) = Math.round(metres * 1000) / 1000.0
