package org.surefix.core.survey

import org.surefix.core.Position
import org.surefix.core.motion.Odometer

/** The straight part of a walk between two waypoints. The surveyor passed [start] at [startMs]. */
internal class Leg(val start: Position, val startMs: Long, private val odometer: Odometer) {
    /** Whether the user can have walked to [end] by [endMs]. If not, the tap was accidental. */
    fun canEndAt(end: Position, endMs: Long) =
        endMs > startMs && start.distanceTo(end) <= MAX_SPEED_M_PER_S * (endMs - startMs) / 1000

    /** Whether the detected steps account for the distance to [end]. On a cart or in a wheelchair they do not. */
    fun isCoveredBySteps(end: Position, endMs: Long): Boolean {
        val movement = odometer.getMovement(startMs, endMs) ?: return false
        return movement.steps > 0 && movement.distanceM >= MIN_DETECTED_FRACTION * start.distanceTo(end)
    }

    /** Returns the position at [atMs]: in proportion to the distance walked if steps cover the leg, else to time. */
    fun interpolatePosition(end: Position, endMs: Long, atMs: Long): Position {
        val fraction = if (isCoveredBySteps(end, endMs)) {
            odometer.interpolateDistanceM(startMs, atMs) / odometer.interpolateDistanceM(startMs, endMs)
        } else {
            (atMs - startMs).toDouble() / (endMs - startMs)
        }
        return start.interpolate(end, fraction)
    }

    /** Whether the leg is too long to interpolate. With [usesSteps] a pause does no harm, so the steps are limited. */
    fun isTooLong(nowMs: Long, usesSteps: Boolean): Boolean {
        val movement = odometer.getMovement(startMs, nowMs)?.takeIf { usesSteps }
            ?: return nowMs - startMs > TIMEOUT_WITHOUT_STEPS_MS
        return movement.steps > MAX_STEP_COUNT || nowMs - startMs > TIMEOUT_WITH_STEPS_MS
    }

    private companion object {
        /** Twice a normal walking speed. */
        const val MAX_SPEED_M_PER_S = 3.0

        /** The step length model errs by far less than this, so a smaller fraction means undetected movement. */
        const val MIN_DETECTED_FRACTION = 0.5

        /** Nobody keeps a straight line and a constant speed for longer. */
        const val TIMEOUT_WITHOUT_STEPS_MS = 60_000L

        /** About a minute of walking. */
        const val MAX_STEP_COUNT = 120

        /** Allows a conversation on the way, and stops a survey that the user has abandoned. */
        const val TIMEOUT_WITH_STEPS_MS = 300_000L
    }
}
