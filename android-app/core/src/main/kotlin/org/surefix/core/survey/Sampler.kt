package org.surefix.core.survey

import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.toList
import org.surefix.core.radio.Beacon
import org.surefix.core.radio.Range
import org.surefix.core.radio.RangingOutcome
import org.surefix.core.radio.Receiver
import org.surefix.core.radio.createReadings
import org.surefix.core.server.Reading

/** A scan that has no position yet. */
class Sample(val atMs: Long, val readings: List<Reading>) {
    val hasRange get() = readings.any { it.rttM != null }
}

/**
 * Measures in rounds. A round ranges every responding AP once, and includes each new passive scan result once.
 * Passive results from before `sinceMs` were measured at another position, and are omitted.
 */
class Sampler(private val receiver: Receiver) {
    private val sampledAtMsByAp = HashMap<String, Long>()

    /** Measures one round as a single sample, for a stationary phone. Returns null if nothing new was measured. */
    suspend fun measureRound(sinceMs: Long): Sample? {
        val startMs = receiver.radio.nowMs()
        val outcomes = startRound().toList().flatten()
        delay(startMs + MIN_ROUND_MS - receiver.radio.nowMs())
        return createSample(outcomes, sinceMs, startMs)
    }

    /**
     * Measures one round for a moving phone. A round of several ranging requests takes seconds, so each request
     * gives [onSample] its own sample, as soon as it completes.
     */
    suspend fun measureEachRequest(sinceMs: Long, onSample: (Sample) -> Unit) {
        val startMs = receiver.radio.nowMs()
        var hasRange = false
        startRound().collect { outcomes ->
            if (outcomes.none { it is Range }) return@collect
            hasRange = true
            createSample(outcomes, sinceMs, startMs)?.let(onSample)
        }
        delay(startMs + MIN_ROUND_MS - receiver.radio.nowMs())
        if (!hasRange) createSample(emptyList(), sinceMs, startMs)?.let(onSample)
    }

    private fun startRound() = with(receiver) {
        scanner.scanIfDue(eager = true)
        ranger.rangeResponders(getApsInRange())
    }

    /** Returns the latest scan, or nothing if it began before [sinceMs]: the rest of it would lack whole channels. */
    private fun getScanSince(sinceMs: Long): List<Beacon> {
        val scan = receiver.scanner.getLatestScan()
        val endMs = scan.maxOfOrNull { it.seenAtMs } ?: return emptyList()
        return if (scan.any { it.seenAtMs in endMs - MAX_BEACON_AGE_MS..<sinceMs }) emptyList() else scan
    }

    private fun createSample(outcomes: List<RangingOutcome>, sinceMs: Long, roundStartMs: Long): Sample? {
        val oldestMs = maxOf(sinceMs, roundStartMs - MAX_BEACON_AGE_MS)
        val beacons = getScanSince(sinceMs).filter {
            it.seenAtMs >= oldestMs && it.seenAtMs > (sampledAtMsByAp[it.ap] ?: -1) + TIMESTAMP_TOLERANCE_MS
        }
        beacons.forEach { sampledAtMsByAp[it.ap] = it.seenAtMs }
        val timesMs = outcomes.filterIsInstance<Range>().map { it.atMs }.ifEmpty { beacons.map { it.seenAtMs } }
        if (timesMs.isEmpty()) return null
        val atMs = timesMs.average().toLong()
        return Sample(atMs, createReadings(beacons, outcomes, atMs))
    }

    private companion object {
        /** 802.11az allows no shorter interval by default, and a shorter one would only use the APs' airtime. */
        const val MIN_ROUND_MS = 250L

        /** The longest duration of a scan of all channels. */
        const val MAX_BEACON_AGE_MS = 6_000L

        /** Timestamps closer than this belong to one scan result that was converted between clocks twice. */
        const val TIMESTAMP_TOLERANCE_MS = 50L
    }
}
