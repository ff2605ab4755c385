package org.surefix.core.radio

import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.sync.Mutex
import kotlinx.coroutines.sync.withLock
import kotlinx.coroutines.withTimeoutOrNull

/** Ranging for the whole app: one request at a time, each within the peer limit and under a watchdog. */
class Ranger(private val radio: Radio) {
    private val records = HashMap<String, ApRecord>()
    private val inFlight = Mutex()
    private var failedProbeRequests = 0
    private var nextProbeAtMs = 0L

    fun getRecord(ap: String) = records[ap] ?: ApRecord()

    /** Returns the APs that gave a range within [RESPONDING_WINDOW_MS]. */
    fun getRespondingAps(): Set<String> {
        val oldestMs = radio.nowMs() - RESPONDING_WINDOW_MS
        return records.filterValues { it.successCount > 0 && it.succeededAtMs >= oldestMs }.keys
    }

    /** Ends the back-off of every AP that has never responded. */
    fun resetBackoff() {
        records.values.removeAll { it.successCount == 0 }
        failedProbeRequests = 0
        nextProbeAtMs = 0
    }

    /** Ranges those of [beacons] that can be ranged two-sided. A request that fails as a whole gives no results. */
    suspend fun range(beacons: List<Beacon>): List<RangingOutcome> {
        val state = radio.readState()
        if (!state.canRange) return emptyList()
        return beacons.filter { (it.sharesProtocolWith(state) || state.canProbe) && !isBusy(it) }
            .chunked(state.maxPeers).flatMap { sendRequest(it).orEmpty() }
    }

    /**
     * Ranges those of [beacons] that advertise RTT or have responded, except during their back-off, and probes some of
     * the others. Emits the results of each request as it completes, since a round can take seconds.
     */
    fun rangeResponders(beacons: List<Beacon>): Flow<List<RangingOutcome>> = flow {
        val state = radio.readState()
        if (!state.canRange) return@flow
        records.values.removeAll { radio.nowMs() - it.requestedAtMs > Scanner.RETENTION_MS }
        val (responders, others) = beacons
            .filter { !isBusy(it) && getRecord(it.ap).isDue(it, it.sharesProtocolWith(state), radio.nowMs()) }
            .partition { it.sharesProtocolWith(state) || getRecord(it.ap).successCount > 0 }
        for (group in responders.chunked(state.maxPeers)) {
            range(group).takeIf { it.isNotEmpty() }?.let { emit(it) }
        }
        if (state.canProbe) probeAps(others, state.maxPeers).takeIf { it.isNotEmpty() }?.let { emit(it) }
    }

    /**
     * Returns the ranges of APs that respond without advertising. Failures of the others are no measurement.
     *
     * One AP may be what makes a whole request fail, so each such failure halves the next request and delays it, and
     * the least recently requested APs go first.
     */
    private suspend fun probeAps(beacons: List<Beacon>, maxPeers: Int): List<RangingOutcome> {
        if (radio.nowMs() < nextProbeAtMs) return emptyList()
        val peers = beacons.filter { it.rssiDbm >= PROBE_MIN_DBM }.sortedBy { getRecord(it.ap).requestedAtMs }
        if (peers.isEmpty()) return emptyList()
        val results = sendRequest(peers.take((minOf(peers.size, maxPeers) shr failedProbeRequests).coerceAtLeast(1)))
        failedProbeRequests = if (results == null) minOf(failedProbeRequests + 1, MAX_FAILED_PROBE_REQUESTS) else 0
        nextProbeAtMs = radio.nowMs() + PROBE_INTERVAL.getDelayMs(failedProbeRequests)
        return results.orEmpty().mapNotNull { it.twoSided }
    }

    private fun isBusy(beacon: Beacon) = radio.nowMs() < getRecord(beacon.ap).busyUntilMs

    /** Returns null if the request failed as a whole. */
    private suspend fun sendRequest(beacons: List<Beacon>): List<RangingOutcome>? = inFlight.withLock {
        val beaconsByAp = beacons.associateBy { it.ap }
        val results = withTimeoutOrNull(WATCHDOG_MS) { radio.range(beaconsByAp.keys.toList()) }
        val nowMs = radio.nowMs()
        for (ap in beaconsByAp.keys) records[ap] = getRecord(ap).copy(requestedAtMs = nowMs)
        results?.mapNotNull { result ->
            val beacon = beaconsByAp[result.ap] ?: return@mapNotNull null
            val record = getRecord(result.ap)
            when (result) {
                is RangingFailure if result.retryAfterMs != null -> {
                    records[result.ap] = record.copy(busyUntilMs = nowMs + minOf(result.retryAfterMs, MAX_BUSY_MS))
                    null
                }

                // 802.11az returns its cached result when it is asked again too soon.
                is Range if result.atMs == (record.lastResult as? Range)?.atMs -> null

                else -> clearUndefinedStd(result).also { records[it.ap] = record.addResult(it, beacon, nowMs) }
            }
        }
    }

    /** The platform reports a standard deviation of 0 for a single measurement. */
    private fun clearUndefinedStd(result: RangingOutcome) =
        if (result is Range && result.successes < 2) result.copy(stdM = null) else result

    private companion object {
        /** The platform gives its radio five seconds. */
        const val WATCHDOG_MS = 6_000L

        /** A failure at a weaker signal would say nothing about the AP. */
        const val PROBE_MIN_DBM = -78

        /** Leaves most of the airtime to the APs that respond. */
        val PROBE_INTERVAL = Backoff(initialMs = 1_000, maxMs = 120_000)

        /** Enough to reach the maximum of [PROBE_INTERVAL]. */
        const val MAX_FAILED_PROBE_REQUESTS = 7

        /** Several attempts at the longest back-off of an AP that has responded. */
        const val RESPONDING_WINDOW_MS = 10_000L

        /** 802.11 lets a busy responder ask for up to 31 s. */
        const val MAX_BUSY_MS = 31_000L
    }
}
