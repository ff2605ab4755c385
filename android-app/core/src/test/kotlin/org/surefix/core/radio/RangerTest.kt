package org.surefix.core.radio

import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.toList
import org.surefix.core.FAR
import org.surefix.core.NEAR
import org.surefix.core.NON_RESPONDER
import org.surefix.core.TestPhone
import org.surefix.core.server.Reading
import org.surefix.core.withPhone
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertFalse
import kotlin.test.assertTrue

class RangerTest {
    /** Ranges four times a second for [durationS], as a survey does, and returns the results. */
    private suspend fun TestPhone.rangeFor(durationS: Int): List<RangingOutcome> = buildList {
        val endMs = radio.nowMs() + 1000 * durationS
        while (radio.nowMs() < endMs) {
            with(app.receiver) {
                scanner.scanIfDue(eager = false)
                addAll(ranger.rangeResponders(getApsInRange()).toList().flatten())
            }
            delay(250)
        }
    }

    private fun TestPhone.countRequests(ap: String) = radio.requests.count { ap in it }

    private fun List<RangingOutcome>.getRangedAps() = filterIsInstance<Range>().map { it.ap }.toSet()

    @Test
    fun `requests that fail as a whole do not count against an AP that does not advertise`() = withPhone {
        radio.editBeacon = { it.copy(advertisesRtt = false) }
        radio.failsRequest = { true }
        assertEquals(emptyList(), rangeFor(20))
        assertTrue(radio.requests.size in 3..6, "${radio.requests.size} requests")
        assertEquals(0, app.receiver.ranger.getRecord(NEAR).attemptCount)
        radio.failsRequest = { false }
        assertEquals(setOf(NEAR, FAR), rangeFor(40).getRangedAps())
    }

    @Test
    fun `an AP that fails every request it is in does not hide the others`() = withPhone {
        radio.editBeacon = { it.copy(advertisesRtt = false) }
        radio.failsRequest = { NON_RESPONDER in it }
        assertEquals(setOf(NEAR, FAR), rangeFor(30).getRangedAps())
    }

    @Test
    fun `an AP that failed its first probes is probed again`() = withPhone {
        radio.editBeacon = { it.copy(advertisesRtt = false) }
        radio.editOutcome = { RangingFailure(it.ap, status = 1) }
        assertEquals(emptyList(), rangeFor(10))
        radio.editOutcome = { it }
        assertEquals(setOf(NEAR, FAR), rangeFor(30).getRangedAps())
    }

    @Test
    fun `the back-off of a failing AP grows, and a stronger signal ends it`() = withPhone {
        radio.editBeacon = { it.copy(advertisesRtt = true) }
        val counts = List(2) {
            radio.requests.clear()
            val _ = rangeFor(30)
            countRequests(NON_RESPONDER)
        }
        assertEquals(listOf(6, 2), counts)
        signals = { listOf(Reading(NON_RESPONDER, -45.0, rttM = 1.0)) }
        radio.runScan()
        assertEquals(setOf(NON_RESPONDER), rangeFor(1).getRangedAps())
    }

    @Test
    fun `an AP is ranged while it is in the latest scan or still responds`() = withPhone {
        val _ = rangeFor(5)
        signals = { listOf(Reading(NEAR, rttM = 2.0), Reading("new", -50.0, rttM = 3.0)) }
        radio.runScan()
        val _ = rangeFor(11)
        radio.requests.clear()
        assertEquals(setOf(NEAR, "new"), rangeFor(100).getRangedAps())
        assertEquals(0, countRequests(FAR))
    }

    @Test
    fun `an AP with only 802_11az is never ranged one-sided`() = mapOf(
        RadioState(supportsAz = true) to setOf(RttMode.AZ),
        RadioState(supportsAz = false, canProbe = false) to emptySet(),
        RadioState(supportsAz = false, canProbe = true) to emptySet(),
    ).forEach { (state, expectedModes) ->
        withPhone {
            radio.state = state
            radio.azOnlyAps = setOf(NEAR)
            val results = rangeFor(10) + app.receiver.ranger.range(app.receiver.getApsInRange())
            val modes = results.filterIsInstance<Range>().filter { it.ap == NEAR }.map { it.mode }
            assertEquals(expectedModes, modes.toSet())
        }
    }

    @Test
    fun `a busy AP is skipped for its retry delay, and does not count as failed`() = withPhone {
        radio.editOutcome = { if (it.ap == NEAR) RangingFailure(NEAR, status = 3, retryAfterMs = 5_000) else it }
        assertFalse(rangeFor(14).any { it.ap == NEAR })
        assertEquals(3, countRequests(NEAR))
    }
}
