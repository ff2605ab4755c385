package org.surefix.core.motion

import org.surefix.core.server.Fix
import kotlin.math.ln
import kotlin.math.sqrt

/**
 * The standard deviation of the dead-reckoning error on each axis, per metre walked. It is larger than the XYZ10
 * walks need, to allow for an error in `north_deg`.
 */
private const val DRIFT_STD_PER_M = 0.2

/** The growth of the regions when the movement is unknown: a normal walking speed. */
private const val WALKING_SPEED_M_PER_S = 1.4

/** The next fix is normally due within this time, so until then a phone without sensors shows the fix unchanged. */
private const val FRESH_FIX_AGE_S = 2.0

/**
 * Returns this fix advanced by [movement], which covers the [ageS] seconds since its measurements.
 *
 * With a known `north_deg`, the point moves by the movement, scaled by `stride_scale` and rotated into the site's
 * frame. The regions grow by the Rayleigh quantile `sigma d sqrt(-2 ln(1 - confidence))` for a path of length `d`.
 * The growth is linear in `d` because errors in heading and stride length persist from step to step.
 * With an unknown `north_deg` the point stays, and the regions also grow by `d`.
 * The grown regions are an estimate, and do not have the server's coverage guarantee.
 */
fun Fix.extrapolate(movement: Movement?, ageS: Double): Fix {
    if (movement == null) return expandRegions(WALKING_SPEED_M_PER_S * (ageS - FRESH_FIX_AGE_S).coerceAtLeast(0.0))
    val scale = strideScale ?: 1.0
    val distanceM = scale * movement.distanceM
    val driftM = DRIFT_STD_PER_M * distanceM * sqrt(-2 * ln(1 - confidence))
    if (northDeg == null) return expandRegions(distanceM + driftM)
    return translate(Displacement(scale * movement.eastM, scale * movement.northM).rotate(northDeg))
        .expandRegions(driftM)
}

/** Converts [compassHeadingDeg] to degrees counterclockwise from the site's +y axis. Null if either is unknown. */
fun Fix.toSiteHeadingDeg(compassHeadingDeg: Double?) =
    if (northDeg == null || compassHeadingDeg == null) null else (compassHeadingDeg + northDeg).mod(360.0)

private fun Fix.translate(offset: Displacement) = copy(
    point = point?.run { copy(xM = xM + offset.xM, yM = yM + offset.yM) },
    rectangle = rectangle?.run { copy(xMinM + offset.xM, xMaxM + offset.xM, yMinM + offset.yM, yMaxM + offset.yM) },
)

private fun Fix.expandRegions(marginM: Double) = copy(
    circle = circle?.run { copy(radiusM = radiusM + marginM) },
    rectangle = rectangle?.run { copy(xMinM - marginM, xMaxM + marginM, yMinM - marginM, yMaxM + marginM) },
)
