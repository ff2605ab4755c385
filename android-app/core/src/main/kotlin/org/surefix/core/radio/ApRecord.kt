package org.surefix.core.radio

import org.surefix.core.server.Wgs84

/** The ranging history of one AP. A request that failed as a whole is in none of the counts. */
data class ApRecord(
    val attemptCount: Int = 0,
    val successCount: Int = 0,
    val consecutiveFailures: Int = 0,
    /** When a request last named the AP, whatever its outcome. */
    val requestedAtMs: Long = 0,
    val succeededAtMs: Long = 0,
    /** The AP is not ranged before this time, which it asked for because it is busy. */
    val busyUntilMs: Long = 0,
    /** The latest scan's entry for the AP at the time of [lastResult]. */
    val beacon: Beacon? = null,
    val lastResult: RangingOutcome? = null,
    /** The location that the AP last reported for itself. */
    val location: Wgs84? = null,
) {
    fun addResult(result: RangingOutcome, beacon: Beacon, nowMs: Long): ApRecord {
        val counted = copy(attemptCount = attemptCount + 1, requestedAtMs = nowMs, beacon = beacon, lastResult = result)
        return when {
            result.twoSided != null -> counted.copy(
                successCount = successCount + 1,
                consecutiveFailures = 0,
                succeededAtMs = nowMs,
                location = result.twoSided?.apLocation ?: location,
            )

            else -> counted.copy(consecutiveFailures = if (hasImproved(beacon)) 1 else consecutiveFailures + 1)
        }
    }

    /** Whether the back-off has ended. It doubles with each failure, and a scan that shows [hasImproved] ends it. */
    fun isDue(beacon: Beacon, isAdvertised: Boolean, nowMs: Long): Boolean {
        if (consecutiveFailures < FAILURES_BEFORE_BACKOFF || hasImproved(beacon)) return true
        val backoff = when {
            successCount > 0 -> RESPONDER_BACKOFF
            isAdvertised -> ADVERTISER_BACKOFF
            else -> PROBE_BACKOFF
        }
        return nowMs - requestedAtMs >= backoff.getDelayMs(consecutiveFailures - FAILURES_BEFORE_BACKOFF)
    }

    /** Whether the AP is now nearer, or on another channel, than at the last attempt. */
    private fun hasImproved(current: Beacon) = beacon != null &&
        (current.frequencyMhz != beacon.frequencyMhz || current.rssiDbm - beacon.rssiDbm >= RSSI_GAIN_DB)

    private companion object {
        /** Single failures are common even near an AP. */
        const val FAILURES_BEFORE_BACKOFF = 2

        /** More than the noise between two scans at one position. */
        const val RSSI_GAIN_DB = 8

        /** The maximum is shorter than the stay at a survey point, so an AP known to work is tried at each. */
        val RESPONDER_BACKOFF = Backoff(initialMs = 500, maxMs = 2_500)

        /** The maximum is half the interval between scans. */
        val ADVERTISER_BACKOFF = Backoff(initialMs = 1_000, maxMs = 16_000)

        /** Most APs that do not advertise RTT never respond. */
        val PROBE_BACKOFF = Backoff(initialMs = 30_000, maxMs = 600_000)
    }
}

/** Exponential back-off: min([initialMs] × 2^retryIndex, [maxMs]). */
class Backoff(private val initialMs: Long, private val maxMs: Long) {
    fun getDelayMs(retryIndex: Int) = minOf(initialMs shl retryIndex.coerceAtMost(Int.SIZE_BITS), maxMs)
}
