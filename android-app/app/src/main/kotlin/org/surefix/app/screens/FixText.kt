package org.surefix.app.screens

import android.content.Context
import org.surefix.app.R
import org.surefix.core.locate.LocateState
import org.surefix.core.server.Fix
import org.surefix.core.server.Site
import kotlin.math.roundToInt

fun Context.formatFloorName(site: Site?, floor: Int) =
    site?.floors?.find { it.floor == floor }?.name ?: getString(R.string.floor, floor)

/** Returns the zone and floor of the fix, or the reason why there is none. */
fun Context.formatHeadline(state: LocateState, site: Site?): String {
    val fix = state.fix ?: return getString(if (state.isRunning) R.string.finding else R.string.not_locating)
    val point = fix.point
    return when {
        point != null -> listOfNotNull(fix.zone, formatFloorName(site, point.floor)).joinToString(" · ")
        fix.status == "outside" -> getString(R.string.outside)
        fix.status == "no_known_ap" -> getString(R.string.no_known_ap)
        else -> getString(R.string.no_fix, fix.status)
    }
}

/** Returns the region of [fix] and its basis, then the other plausible zones and floors, each on a line. */
fun Context.formatUncertainty(fix: Fix, site: Site?, isExtrapolated: Boolean = false): String {
    val otherZones = fix.zones.filter { it != fix.zone }
    val otherFloors = fix.floors.filter { it != fix.point?.floor }.map { formatFloorName(site, it) }
    return listOfNotNull(
        formatRegion(fix, isExtrapolated),
        getString(R.string.other_zones, otherZones.joinToString()).takeIf { otherZones.isNotEmpty() },
        getString(R.string.other_floors, otherFloors.joinToString()).takeIf { otherFloors.isNotEmpty() },
    ).joinToString("\n")
}

/** Names the nearest of the eight compass points. [headingDeg] is counterclockwise from magnetic north. */
fun Context.formatHeading(headingDeg: Double): String {
    val points = resources.getStringArray(R.array.compass_points)
    return getString(R.string.facing, points[(-headingDeg / 360 * points.size).roundToInt().mod(points.size)])
}

private fun Context.formatRegion(fix: Fix, isExtrapolated: Boolean): String {
    val radiusM = fix.circle?.radiusM
    val percent = (100 * fix.confidence).roundToInt()
    return when {
        fix.point == null -> getString(if (fix.status == "outside") R.string.outside_detail else R.string.no_fix_detail)
        radiusM != null && isExtrapolated -> getString(R.string.within_extrapolated, radiusM)
        radiusM != null && fix.calibration == "model" -> getString(R.string.within_by_model, radiusM)
        radiusM != null -> getString(R.string.within, radiusM, percent)
        fix.confidence > fix.maxConfidence -> getString(R.string.no_region, (100 * fix.maxConfidence).toInt())
        else -> getString(R.string.no_region_now)
    }
}
