package org.surefix.core.radio

import org.surefix.core.server.Reading

/** The server's limit. A scan in a shopping centre lists up to about 600 BSSIDs. */
const val MAX_READINGS_PER_SCAN = 4_096

/** One reading per AP: its entry in [beacons], with its age at [atMs], and its entry in [outcomes]. */
fun createReadings(beacons: List<Beacon>, outcomes: List<RangingOutcome>, atMs: Long): List<Reading> {
    val byAp = beacons.associateTo(LinkedHashMap()) {
        val ageS = (atMs - it.seenAtMs).coerceAtLeast(0) / 1000.0
        it.ap to Reading(it.ap, it.rssiDbm.toDouble(), ageS, it.frequencyMhz.takeIf { mhz -> mhz > 0 })
    }
    for (outcome in outcomes) {
        val passive = byAp[outcome.ap] ?: Reading(outcome.ap)
        byAp[outcome.ap] = when (outcome) {
            is RangingFailure -> passive.copy(rttFailed = true)

            is Range -> passive.copy(
                rttM = outcome.distanceM,
                rttStdM = outcome.stdM,
                rttRssiDbm = outcome.rssiDbm?.toDouble(),
                rttMode = outcome.mode,
                rttSuccesses = outcome.successes,
                rttAttempts = outcome.attempts.takeIf { it > 0 },
            )
        }
    }
    if (byAp.size <= MAX_READINGS_PER_SCAN) return byAp.values.toList()
    val ranged = outcomes.mapTo(HashSet()) { it.ap }
    return byAp.values.sortedWith(compareBy<Reading> { it.ap !in ranged }.thenByDescending { it.rssiDbm })
        .take(MAX_READINGS_PER_SCAN)
}
