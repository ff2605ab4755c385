package org.surefix.core.server

import kotlinx.serialization.SerialName
import kotlinx.serialization.Serializable
import org.surefix.core.Position
import org.surefix.core.radio.RttMode
import kotlin.math.cos

// The messages of shared-schema/openapi.json that the app sends or reads.

@Serializable
data class Reading(
    val ap: String,
    @SerialName("rssi_dbm") val rssiDbm: Double? = null,
    @SerialName("age_s") val ageS: Double? = null,
    @SerialName("frequency_mhz") val frequencyMhz: Int? = null,
    @SerialName("rtt_m") val rttM: Double? = null,
    @SerialName("rtt_std_m") val rttStdM: Double? = null,
    @SerialName("rtt_rssi_dbm") val rttRssiDbm: Double? = null,
    @SerialName("rtt_failed") val rttFailed: Boolean? = null,
    @SerialName("rtt_mode") val rttMode: RttMode? = null,
    @SerialName("rtt_successes") val rttSuccesses: Int? = null,
    @SerialName("rtt_attempts") val rttAttempts: Int? = null,
)

@Serializable
data class SimulatedScan(val readings: List<Reading>)

@Serializable
data class SurveyScan(
    @SerialName("scan_id") val scanId: String,
    @SerialName("walk_id") val walkId: String? = null,
    @SerialName("t_s") val tS: Double? = null,
    val floor: Int,
    /** Null, like [yM], in an unlabelled scan. */
    @SerialName("x_m") val xM: Double? = null,
    @SerialName("y_m") val yM: Double? = null,
    val readings: List<Reading>,
    @SerialName("east_m") val eastM: Double? = null,
    @SerialName("north_m") val northM: Double? = null,
    val steps: Int? = null,
)

@Serializable
data class ApLocation(
    val ap: String,
    @SerialName("lat_deg") val latDeg: Double,
    @SerialName("lon_deg") val lonDeg: Double,
)

@Serializable
data class BatchUpload(
    val name: String? = null,
    val device: String? = null,
    val scans: List<SurveyScan>,
    @SerialName("ap_locations") val apLocations: List<ApLocation> = emptyList(),
)

@Serializable
data class BatchReceipt(val scans: Int, val duplicate: Boolean)

@Serializable
data class Coverage(
    @SerialName("places") val placeCount: Int,
    val points: List<Position>,
    @SerialName("needed_for_90") val neededFor90: Int,
    @SerialName("needed_for_95") val neededFor95: Int,
)

@Serializable
data class LocateRequest(
    val readings: List<Reading>,
    val confidence: Double? = null,
    val device: String? = null,
    val ranges: Int? = null,
    @SerialName("t_s") val tS: Double? = null,
    val track: String? = null,
    @SerialName("share_as") val shareAs: String? = null,
    @SerialName("east_m") val eastM: Double? = null,
    @SerialName("north_m") val northM: Double? = null,
    val steps: Int? = null,
)

@Serializable
data class Circle(@SerialName("radius_m") val radiusM: Double)

@Serializable
data class Rectangle(
    @SerialName("x_min_m") val xMinM: Double,
    @SerialName("x_max_m") val xMaxM: Double,
    @SerialName("y_min_m") val yMinM: Double,
    @SerialName("y_max_m") val yMaxM: Double,
)

@Serializable
data class Wgs84(@SerialName("lat_deg") val latDeg: Double, @SerialName("lon_deg") val lonDeg: Double) {
    /** The equirectangular approximation, which holds over the size of a building. */
    fun translate(eastM: Double, northM: Double) = Wgs84(
        latDeg + Math.toDegrees(northM / EARTH_RADIUS_M),
        lonDeg + Math.toDegrees(eastM / (EARTH_RADIUS_M * cos(Math.toRadians(latDeg)))),
    )
}

/** The mean radius. */
private const val EARTH_RADIUS_M = 6_371_009.0

/** [status] stays a string: a newer server may know more reasons for giving no point. */
@Serializable
data class Fix(
    val status: String,
    val confidence: Double,
    @SerialName("max_confidence") val maxConfidence: Double,
    val model: Int,
    val point: Position? = null,
    val circle: Circle? = null,
    val rectangle: Rectangle? = null,
    @SerialName("range_next") val rangeNext: List<String> = emptyList(),
    val track: String? = null,
    val zone: String? = null,
    val zones: List<String> = emptyList(),
    val floors: List<Int> = emptyList(),
    val calibration: String? = null,
    /** The direction of the phone's compass north, counterclockwise from the site's +y axis. Null until known. */
    @SerialName("north_deg") val northDeg: Double? = null,
    @SerialName("stride_scale") val strideScale: Double? = null,
    val wgs84: Wgs84? = null,
)

/** The origin is the image's bottom left corner. */
@Serializable
data class Plan(
    @SerialName("width_px") val widthPx: Int,
    @SerialName("height_px") val heightPx: Int,
    @SerialName("m_per_px") val mPerPx: Double,
    @SerialName("origin_x_m") val originXM: Double,
    @SerialName("origin_y_m") val originYM: Double,
    val sha256: String,
) {
    val bounds get() = Rectangle(originXM, originXM + widthPx * mPerPx, originYM, originYM + heightPx * mPerPx)
}

@Serializable
data class Floor(val floor: Int, val name: String, val plan: Plan? = null)

@Serializable
data class Site(
    val id: String,
    val name: String,
    val floors: List<Floor>,
    @SerialName("active_model") val activeModel: Int? = null,
    /** For how long the server keeps shared positions. Null if it keeps none. */
    @SerialName("history_days") val historyDays: Int? = null,
)

@Serializable
data class Redemption(val code: String, val name: String? = null)

/** A key with no [site] may use them all. */
@Serializable
data class NewKey(
    val key: String,
    val role: String,
    val site: String? = null,
    val name: String,
    @SerialName("expires_at") val expiresAt: String? = null,
)

@Serializable
data class Problem(val detail: String)
