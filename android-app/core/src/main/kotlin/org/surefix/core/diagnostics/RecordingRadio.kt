package org.surefix.core.diagnostics

import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.flow.onEach
import kotlinx.coroutines.isActive
import org.surefix.core.radio.Beacon
import org.surefix.core.radio.Radio
import org.surefix.core.radio.RangingOutcome

/** Passes every call on to [radio], and writes it and its outcome to [log]. */
class RecordingRadio(private val radio: Radio, private val log: DiagnosticsLog) : Radio {
    override fun nowMs() = radio.nowMs()

    override fun readState() = radio.readState().also(log::updateState)

    override suspend fun startScan() = radio.startScan().also { log.addEvent(DiagnosticEvent.ScanRequest(nowMs(), it)) }

    override fun observeScans() =
        radio.observeScans().onEach { log.addEvent(DiagnosticEvent.Scan(nowMs(), it?.let(::redactBeacons))) }

    override suspend fun readCachedBeacons() =
        radio.readCachedBeacons().also { log.addEvent(DiagnosticEvent.CacheRead(nowMs(), redactBeacons(it))) }

    override suspend fun range(aps: List<String>): List<RangingOutcome>? {
        val startMs = nowMs()
        var results: List<RangingOutcome>? = null
        try {
            results = radio.range(aps)
            return results
        } finally {
            val isAbandoned = !currentCoroutineContext().isActive
            log.addEvent(DiagnosticEvent.Ranging(nowMs(), nowMs() - startMs, aps, results, isAbandoned))
        }
    }

    private fun redactBeacons(beacons: List<Beacon>): List<Beacon> {
        val privateAps = beacons.filter { it.isPrivate }.mapTo(HashSet()) { it.ap }
        return beacons.filter { it.ap !in privateAps }.map { it.copy(ssid = REDACTED_SSID) }
    }

    private companion object {
        const val REDACTED_SSID = "redacted"
    }
}
