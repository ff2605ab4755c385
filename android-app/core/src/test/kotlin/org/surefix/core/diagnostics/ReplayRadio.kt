package org.surefix.core.diagnostics

import kotlinx.coroutines.awaitCancellation
import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.yield
import org.surefix.core.radio.Radio
import org.surefix.core.radio.Range
import org.surefix.core.radio.RangingOutcome
import kotlin.math.abs

/**
 * Behaves as the phone that wrote [report] did. Its clock starts at the first event, and advances with [elapsedMs].
 *
 * States and scans come at their recorded times. The code under test may range at other times than the recorded code,
 * so a request gets, for each AP, the outcome of the recorded request nearest in time that named it.
 */
class ReplayRadio(private val report: DiagnosticsReport, private val elapsedMs: () -> Long) : Radio {
    private val originMs = (report.events.firstOrNull()?.atMs ?: 0) - elapsedMs()
    private val requests = report.events.filterIsInstance<DiagnosticEvent.Ranging>()

    override fun nowMs() = originMs + elapsedMs()

    override fun readState() = report.events.filterIsInstance<DiagnosticEvent.StateChange>()
        .lastOrNull { it.atMs <= nowMs() }?.state ?: report.initialState

    override suspend fun startScan() = report.events.filterIsInstance<DiagnosticEvent.ScanRequest>()
        .minByOrNull { abs(it.atMs - nowMs()) }?.isAccepted ?: false

    override fun observeScans() = flow {
        for (scan in report.events.filterIsInstance<DiagnosticEvent.Scan>().filter { it.atMs >= nowMs() }) {
            delay(scan.atMs - nowMs())
            yield() // Lets the code under test act first at an equal time, as it does with the fake radio.
            emit(scan.beacons)
        }
    }

    override suspend fun readCachedBeacons() = report.events.filterIsInstance<DiagnosticEvent.CacheRead>()
        .minByOrNull { abs(it.atMs - nowMs()) }?.beacons.orEmpty()

    override suspend fun range(aps: List<String>): List<RangingOutcome>? {
        val requestsByAp = aps.mapNotNull { ap ->
            requests.filter { ap in it.aps }.minByOrNull { abs(it.atMs - it.durationMs - nowMs()) }?.let { ap to it }
        }
        if (requestsByAp.any { (_, request) -> request.isAbandoned }) awaitCancellation()
        delay(requestsByAp.maxOfOrNull { (_, request) -> request.durationMs } ?: 0)
        return requestsByAp.mapNotNull { (ap, request) ->
            val result = (request.results ?: return null).find { it.ap == ap }
            if (result is Range) result.copy(atMs = result.atMs + nowMs() - request.atMs) else result
        }
    }
}
