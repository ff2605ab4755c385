package org.surefix.core.demo

import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.MutableSharedFlow
import org.surefix.core.radio.Beacon
import org.surefix.core.radio.Radio
import org.surefix.core.radio.RadioState
import org.surefix.core.radio.Range
import org.surefix.core.radio.RangingFailure
import org.surefix.core.radio.RangingOutcome
import org.surefix.core.radio.RttMode
import org.surefix.core.server.Reading
import java.io.IOException
import kotlin.math.roundToInt

/**
 * A radio with Android's throttle and peer limit. [readSignals] returns what a phone would measure now.
 * It models the platform only. The physics is in the server's simulator, or in a recording.
 */
open class SimulatedRadio(
    private val clockMs: () -> Long,
    private val readSignals: suspend () -> List<Reading>,
) : Radio {
    private val scanTimesMs = ArrayDeque<Long>()
    private val responders = HashSet<String>()
    private var cache = emptyList<Beacon>()
    private val scans = MutableSharedFlow<List<Beacon>?>()

    override fun nowMs() = clockMs()

    override fun readState() = RadioState()

    /** Unlike the platform's, this returns only when the scan has ended. */
    override suspend fun startScan(): Boolean {
        scanTimesMs.removeAll { nowMs() - it > THROTTLE_WINDOW_MS }
        if (!readState().canScan || (readState().scansThrottled && scanTimesMs.size >= SCANS_PER_WINDOW)) return false
        scanTimesMs += nowMs()
        runScan()
        return true
    }

    override fun observeScans(): Flow<List<Beacon>?> = scans

    override suspend fun readCachedBeacons() = if (readState().canScan) cache else emptyList()

    /** Scans and broadcasts the result, as the platform does for any app. */
    suspend fun runScan() {
        delay(SCAN_MS)
        val signals = readSignalsOrNull() ?: return scans.emit(null)
        signals.filter { it.rttM != null }.mapTo(responders) { it.ap }
        val beacons = signals.mapNotNull { signal ->
            val rssiDbm = signal.rssiDbm?.roundToInt() ?: return@mapNotNull null
            Beacon(signal.ap, "Simulated", rssiDbm, signal.frequencyMhz ?: 5_180, nowMs(), signal.ap in responders)
        }
        cache = beacons
        scans.emit(beacons)
    }

    override suspend fun range(aps: List<String>): List<RangingOutcome>? {
        require(aps.size in 1..readState().maxPeers) { "${aps.size} peers in one request" }
        if (!readState().canRange) return null
        delay(EXCHANGE_MS * aps.size)
        val signals = readSignalsOrNull()?.associateBy { it.ap } ?: return null
        return aps.map { ap ->
            val signal = signals[ap]
            val distanceM = signal?.rttM ?: return@map RangingFailure(ap, status = 1)
            val rssiDbm = (signal.rttRssiDbm ?: signal.rssiDbm)?.roundToInt()
            Range(ap, distanceM, signal.rttStdM, rssiDbm, 7, 8, RttMode.MC, nowMs())
        }
    }

    private suspend fun readSignalsOrNull() = try {
        readSignals()
    } catch (_: IOException) {
        null
    }

    private companion object {
        const val SCANS_PER_WINDOW = 4
        const val THROTTLE_WINDOW_MS = 120_000L
        const val SCAN_MS = 2_000L
        const val EXCHANGE_MS = 30L
    }
}
