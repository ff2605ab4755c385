package org.surefix.core

import kotlinx.coroutines.delay
import kotlinx.serialization.encodeToString
import org.surefix.core.radio.Range
import org.surefix.core.radio.RttMode
import org.surefix.core.server.Fix
import org.surefix.core.server.Response
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertFalse
import kotlin.test.assertNotNull
import kotlin.test.assertNull
import kotlin.test.assertTrue

class LocateTest {
    private val TestPhone.lastRequest get() = server.locateRequests.last()

    private suspend fun TestPhone.locateFor(seconds: Int, vararg rangeNext: String = arrayOf(FAR)) {
        val fix = json.decodeFromString<Fix>(readExample("Fix.ok"))
            .copy(rangeNext = rangeNext.toList(), track = "token")
        server.fix = json.encodeToString(fix)
        session.locator.start()
        delay(seconds * 1000L)
    }

    @Test
    fun `one request a second, ranging only what the server chose`() = withPhone {
        locateFor(300, FAR, "never scanned")
        assertTrue(server.locateRequests.size in 295..300)
        assertTrue(server.locateRequests.first().readings.none { it.rttM != null })
        assertEquals(setOf(listOf(FAR)), radio.requests.toSet())
        assertEquals(List(10) { true }, radio.scanResults)
        assertEquals(30.0, server.locateRequests.maxOf { it.readings[0].ageS!! }, 1.5)
        assertEquals(listOf("", "token"), server.locateRequests.map { it.track }.distinct())
        assertEquals(-70.0, lastRequest.readings.single { it.rttM != null }.rttRssiDbm)
    }

    @Test
    fun `the position is shared only when asked`() = withPhone {
        locateFor(5)
        assertTrue(server.locateRequests.all { it.shareAs == null })
        session.locator.setSharing(true)
        session.locator.setConfidence(0.8)
        locateFor(2)
        assertEquals(session.account.key.name to 0.8, lastRequest.shareAs to lastRequest.confidence)
        killAndRestart()
        assertFalse(session.locator.state.value.isSharing)
    }

    @Test
    fun `one-sided and failed ranges are sent as failures`() = withPhone {
        radio.editOutcome = { if (it is Range) it.copy(mode = RttMode.ONE_SIDED, distanceM = 2_400.0) else it }
        locateFor(6, FAR, NON_RESPONDER)
        assertTrue(server.locateRequests.flatMap { it.readings }.none { it.rttM != null })
        val failedAps = lastRequest.readings.filter { it.rttFailed == true }.map { it.ap }
        assertEquals(setOf(FAR, NON_RESPONDER), failedAps.toSet())
    }

    @Test
    fun `fixes continue while RTT is unavailable or hangs, and no AP counts as failed`() = withPhone {
        locateFor(5)
        radio.state = radio.state.copy(rttAvailable = false)
        locateFor(3)
        assertEquals(0, lastRequest.ranges)
        radio.state = radio.state.copy(rttAvailable = true)
        radio.isHanging = true
        val before = server.locateRequests.size
        locateFor(14)
        assertEquals(before + 2, server.locateRequests.size)
        radio.isHanging = false
        locateFor(8)
        assertEquals(9.0, lastRequest.readings.single { it.ap == FAR }.rttM)
        assertTrue(server.locateRequests.flatMap { it.readings }.none { it.rttFailed == true })
    }

    @Test
    fun `an outage keeps the last fix, and suspends ranging`() = withPhone {
        locateFor(5)
        server.isOnline = false
        locateFor(2)
        val requests = radio.requests.size
        locateFor(20)
        assertEquals(requests, radio.requests.size)
        with(session.locator.state.value) {
            assertTrue(fix != null && errorMessage != null && radio.nowMs() - fixAtMs > 20_000)
        }
        server.isOnline = true
        locateFor(4)
        assertNull(session.locator.state.value.errorMessage)
    }

    @Test
    fun `a track that the server rejects is restarted`() = withPhone {
        locateFor(5)
        server.intercept = { request -> Response(422, ByteArray(0)).takeIf { "token" in request.body!! } }
        locateFor(5)
        assertEquals("", lastRequest.track)
        assertNotNull(session.locator.state.value.fix)
    }

    @Test
    fun `stopping stops the radio`() = withPhone {
        locateFor(5)
        session.locator.stop()
        val used = radio.requests.size to radio.scanResults.size
        delay(100_000)
        assertEquals(used, radio.requests.size to radio.scanResults.size)
    }
}
