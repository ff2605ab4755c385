package org.surefix.core.diagnostics

import kotlinx.serialization.SerialName
import kotlinx.serialization.Serializable
import org.surefix.core.radio.Beacon
import org.surefix.core.radio.RadioState
import org.surefix.core.radio.RangingOutcome

/** The file that Share diagnostics writes. It holds no key, no server address and no network name. */
@Serializable
data class DiagnosticsReport(
    val version: Int,
    /** The phone's model, its Android release and what its Wi-Fi chip can do. */
    val device: Map<String, String>,
    /** The radio's state before the first of [events]. */
    val initialState: RadioState,
    /** Oldest first. */
    val events: List<DiagnosticEvent>,
)

/** [atMs] is on the radio's clock. */
@Serializable
sealed interface DiagnosticEvent {
    val atMs: Long

    @Serializable
    @SerialName("state")
    data class StateChange(override val atMs: Long, val state: RadioState) : DiagnosticEvent

    @Serializable
    @SerialName("scan_request")
    data class ScanRequest(override val atMs: Long, val isAccepted: Boolean) : DiagnosticEvent

    /** [beacons] is null if the scan failed. Private networks are left out. */
    @Serializable
    @SerialName("scan")
    data class Scan(override val atMs: Long, val beacons: List<Beacon>?) : DiagnosticEvent

    /** What the platform's cache held. Private networks are left out. */
    @Serializable
    @SerialName("cache")
    data class CacheRead(override val atMs: Long, val beacons: List<Beacon>) : DiagnosticEvent

    /** A request that ended at [atMs]. [results] is null if it failed as a whole or [isAbandoned] by the app. */
    @Serializable
    @SerialName("ranging")
    data class Ranging(
        override val atMs: Long,
        val durationMs: Long,
        val aps: List<String>,
        val results: List<RangingOutcome>?,
        val isAbandoned: Boolean,
    ) : DiagnosticEvent

    /** A platform callback or an error, as text. */
    @Serializable
    @SerialName("message")
    data class Message(override val atMs: Long, val source: String, val text: String) : DiagnosticEvent
}
