package org.surefix.sdk

/**
 * One position estimate. Coordinates are in metres in the site's frame: x to the right of the floor plan, y up.
 *
 * @property status Whether there is a position. Unless it is [FixStatus.OK], [point] and the regions are null.
 * @property point The most likely position.
 * @property radiusM The radius of the circle around [point] that holds the phone with probability [confidence].
 *   Null if the survey is too small for that confidence.
 * @property rectangle A second region with the same probability, often smaller in a corridor.
 * @property confidence The probability for which the regions were computed.
 * @property floors The plausible floors, most likely first. The regions hold on one of them.
 * @property zone The most likely zone, if the site has one there.
 * @property zones Every zone that is plausible at [confidence].
 * @property wgs84 [point] as latitude and longitude. Null unless the site is georeferenced.
 * @property calibration What the regions rest on. Null if the server does not say.
 * @property headingDeg Where the top of the screen points, counterclockwise from the site's +y axis. Null until the
 *   user has walked far enough for the server to relate the compass to the site.
 * @property ageMs The time from the Wi-Fi measurements until this fix was emitted.
 * @property isExtrapolated True if the phone has moved the point or widened the regions since the server's fix, by
 *   counting steps. Such regions are an estimate, and do not have the server's coverage guarantee.
 */
public data class Fix @JvmOverloads constructor(
    val status: FixStatus,
    val point: Point? = null,
    val radiusM: Double? = null,
    val rectangle: Rectangle? = null,
    val confidence: Double = 0.9,
    val floors: List<Int> = listOfNotNull(point?.floor),
    val zone: String? = null,
    val zones: List<String> = listOfNotNull(zone),
    val wgs84: Wgs84? = null,
    val calibration: Calibration? = null,
    val headingDeg: Double? = null,
    val ageMs: Long = 0,
    val isExtrapolated: Boolean = false,
)

/** Whether a [Fix] has a position, and if not, why. */
public enum class FixStatus {
    /** There is a position. */
    OK,

    /** The signals match no part of the surveyed area. */
    OUTSIDE,

    /** The phone receives none of the site's access points. */
    NO_KNOWN_AP,

    /** The server gave a reason that is newer than this SDK. */
    UNKNOWN,
}

/** What the regions of a [Fix] rest on. */
public enum class Calibration {
    /** Errors measured on the site's own survey. */
    SURVEY,

    /** A propagation model alone, without the survey's guarantee. */
    MODEL,
}

/** A position on one floor, in metres in the site's frame. */
public data class Point(val xM: Double, val yM: Double, val floor: Int)

/** A rectangle parallel to the axes, in metres in the site's frame. */
public data class Rectangle(val xMinM: Double, val xMaxM: Double, val yMinM: Double, val yMaxM: Double)

/** A latitude and a longitude, in degrees. */
public data class Wgs84(val latDeg: Double, val lonDeg: Double)
