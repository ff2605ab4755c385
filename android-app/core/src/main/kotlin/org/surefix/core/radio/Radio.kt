package org.surefix.core.radio

import kotlinx.coroutines.flow.Flow
import kotlinx.serialization.SerialName
import kotlinx.serialization.Serializable
import org.surefix.core.server.Wgs84

/** The phone's Wi-Fi, as the platform offers it. All times are on the clock of [nowMs]. */
interface Radio {
    /** Milliseconds on a clock that never jumps. */
    fun nowMs(): Long

    fun readState(): RadioState

    /** Asks for a scan of every channel, which takes seconds. Returns false if the platform refused. */
    suspend fun startScan(): Boolean

    /** Emits each complete scan, whichever app asked for it, and null for a scan that failed. */
    fun observeScans(): Flow<List<Beacon>?>

    /** Returns the platform's cache, which mixes an old complete scan with partial ones, so it is no measurement. */
    suspend fun readCachedBeacons(): List<Beacon>

    /** One request for at most [RadioState.maxPeers] APs. Null if it failed as a whole; it may never return. */
    suspend fun range(aps: List<String>): List<RangingOutcome>?
}

@Serializable
data class RadioState(
    val locationPermitted: Boolean = true,
    val nearbyPermitted: Boolean = true,
    val locationOn: Boolean = true,
    val wifiOn: Boolean = true,
    val hasRtt: Boolean = true,
    /** False in Doze, or while the phone is a hotspot. */
    val rttAvailable: Boolean = true,
    /** Whether APs that do not advertise RTT can be asked for a two-sided range. */
    val canProbe: Boolean = true,
    /** Null where Android is too old to say. */
    val supportsAz: Boolean? = null,
    val scansThrottled: Boolean = true,
    val maxPeers: Int = 10,
) {
    val canScan get() = locationPermitted && locationOn && wifiOn
    val canRange get() = canScan && hasRtt && rttAvailable
}

/** One AP's entry in a passive scan. */
@Serializable
data class Beacon(
    val ap: String,
    val ssid: String,
    val rssiDbm: Int,
    val frequencyMhz: Int,
    val seenAtMs: Long,
    val advertisesRtt: Boolean,
    /** True if the AP advertises 802.11az but not 802.11mc. */
    val isAzOnly: Boolean = false,
) {
    /** True for a hidden network, which has an empty [ssid], and for one that has opted out of mapping. */
    val isPrivate get() = ssid.isBlank() || ssid.endsWith("_nomap", ignoreCase = true)

    /** Whether the AP advertises a protocol that the phone has. If not, Android would range it one-sided. */
    fun sharesProtocolWith(phone: RadioState) = advertisesRtt && (!isAzOnly || phone.supportsAz == true)
}

@Serializable
enum class RttMode {
    @SerialName("mc")
    MC,

    @SerialName("az")
    AZ,

    /** Includes the AP's turnaround time, so it is hundreds of metres long. */
    @SerialName("one_sided")
    ONE_SIDED,
}

/** The result of ranging one AP. */
@Serializable
sealed interface RangingOutcome {
    val ap: String
}

@Serializable
@SerialName("range")
data class Range(
    override val ap: String,
    val distanceM: Double,
    val stdM: Double?,
    val rssiDbm: Int?,
    val successes: Int,
    val attempts: Int,
    val mode: RttMode,
    val atMs: Long,
    /** Where the AP says that it is. Few APs are configured to say so. */
    val apLocation: Wgs84? = null,
) : RangingOutcome

/** [status] is the platform's code. [retryAfterMs] is set if the AP is in range but busy. */
@Serializable
@SerialName("failure")
data class RangingFailure(override val ap: String, val status: Int, val retryAfterMs: Long? = null) : RangingOutcome

/** This outcome if it is a two-sided range, or else null. */
val RangingOutcome.twoSided: Range? get() = (this as? Range)?.takeIf { it.mode != RttMode.ONE_SIDED }
