package org.surefix.core.diagnostics

import org.surefix.core.radio.RadioState

/** The most recent [DiagnosticEvent]s, in memory only. It can be used from any thread. */
class DiagnosticsLog(private val clockMs: () -> Long) {
    private val events = ArrayDeque<DiagnosticEvent>()
    private var totalBytes = 0
    private var initialState: RadioState? = null
    private var latestState: RadioState? = null

    @Synchronized
    fun addEvent(event: DiagnosticEvent) {
        events += event
        totalBytes += estimateBytes(event)
        while (totalBytes > MAX_BYTES && events.size > 1) {
            val evicted = events.removeFirst()
            totalBytes -= estimateBytes(evicted)
            if (evicted is DiagnosticEvent.StateChange) initialState = evicted.state
        }
    }

    fun addMessage(source: String, text: String) = addEvent(DiagnosticEvent.Message(clockMs(), source, text))

    /** Records [state] if it differs from the last one. */
    @Synchronized
    fun updateState(state: RadioState) {
        when (latestState) {
            null -> initialState = state
            state -> return
            else -> addEvent(DiagnosticEvent.StateChange(clockMs(), state))
        }
        latestState = state
    }

    @Synchronized
    fun createReport(device: Map<String, String>, currentState: RadioState): DiagnosticsReport {
        updateState(currentState)
        return DiagnosticsReport(FORMAT_VERSION, device, initialState ?: currentState, events.toList())
    }

    private fun estimateBytes(event: DiagnosticEvent) = ITEM_BYTES + when (event) {
        is DiagnosticEvent.Scan -> ITEM_BYTES * event.beacons.orEmpty().size
        is DiagnosticEvent.CacheRead -> ITEM_BYTES * event.beacons.size
        is DiagnosticEvent.Ranging -> ITEM_BYTES * event.aps.size
        is DiagnosticEvent.Message -> event.text.length
        else -> 0
    }

    private companion object {
        const val FORMAT_VERSION = 1

        /** The JSON of one beacon or range. */
        const val ITEM_BYTES = 150

        /** Minutes of use, in a file that can still be attached to an email. */
        const val MAX_BYTES = 2_000_000
    }
}
