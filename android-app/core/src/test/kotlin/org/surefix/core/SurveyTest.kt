package org.surefix.core

import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.first
import org.surefix.core.radio.Range
import org.surefix.core.server.Reading
import org.surefix.core.survey.Outcome
import org.surefix.core.survey.SurveyState
import java.io.File
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertFalse
import kotlin.test.assertNotEquals
import kotlin.test.assertTrue

class SurveyTest {
    private val TestPhone.readings get() = server.scans.flatMap { it.readings }

    @Test
    fun `a point takes seconds, and the throttle is never hit`() = withPhone {
        val startMs = radio.nowMs()
        repeat(40) { assertEquals(SurveyState.Idle(Outcome.SAVED), recordPoint(it.toDouble())) }
        finish()
        assertTrue(radio.nowMs() - startMs in 120_000..200_000)
        assertTrue(radio.scanResults.size > 4 && radio.scanResults.all { it })
        assertTrue(server.batches.values.all { it.scans.size >= 8 })
        assertEquals(radio.scanResults.size, readings.count { it.ap == NEAR && it.rssiDbm != null })
        assertTrue(readings.filter { it.ap == NEAR }.count { it.rttRssiDbm == -50.0 } >= 40 * 8)
    }

    @Test
    fun `every responder is ranged, within the peer limit`() = withPhone {
        signals = { List(23) { Reading("ap$it", -60.0, rttM = 5.0) } }
        recordPoint(0.0)
        finish()
        assertEquals(23, server.scans.last().readings.count { it.rttM != null })
        assertEquals(10, radio.requests.maxOf { it.size })
    }

    @Test
    fun `without RTT a point waits for a scan of its own`() = withPhone {
        radio.state = radio.state.copy(hasRtt = false)
        recordPoint(0.0)
        signals = { listOf(Reading(NEAR, -80.0)) }
        session.recordPoint(Position(0, 5.0, 0.0))
        delay(5_000)
        assertTrue((surveyor.state.value as SurveyState.Standing).waitS in 20..25)
        delay(30_000)
        finish()
        assertEquals(listOf(0.0 to -50.0, 5.0 to -80.0), server.scans.map { it.xM to it.readings[0].rssiDbm })
        assertTrue(radio.requests.isEmpty())
    }

    @Test
    fun `a scan that was in progress at the tap is not stored without its first channels`() = withPhone {
        radio.state = radio.state.copy(hasRtt = false)
        radio.editBeacon = { if (it.ap == NEAR) it.copy(seenAtMs = it.seenAtMs - 1_500) else it }
        app.receiver.scanner.scanIfDue(eager = false)
        delay(1_000)
        assertEquals(SurveyState.Idle(Outcome.SAVED), recordPoint(0.0))
        finish()
        assertEquals(listOf(NEAR, NON_RESPONDER, FAR), server.scans.single().readings.map { it.ap })
    }

    @Test
    fun `hidden and opted-out networks are neither ranged nor stored`() = withPhone {
        radio.editBeacon = { it.copy(ssid = mapOf(FAR to "", NON_RESPONDER to "Home_NoMap")[it.ap] ?: "Office") }
        recordPoint(0.0)
        finish()
        assertEquals(setOf(NEAR), readings.map { it.ap }.toSet())
        assertEquals(setOf(NEAR), radio.requests.flatten().toSet())
    }

    @Test
    fun `a cached range is stored once, and one measurement has no deviation`() = withPhone {
        radio.editOutcome = { if (it is Range && it.ap == NEAR) it.copy(atMs = 1_003_000, successes = 1) else it }
        recordPoint(0.0)
        finish()
        assertEquals(listOf(null), readings.filter { it.ap == NEAR && it.rttM != null }.map { it.rttStdM })
    }

    @Test
    fun `a walk is interpolated between its waypoints`() = withPhone {
        val startMs = radio.nowMs()
        fun getDistanceM() = (radio.nowMs() - startMs) / 1000.0
        signals = { listOf(Reading(NEAR, -50.0, rttM = getDistanceM())) }
        for (point in listOf(Position(0, 0.0, 0.0), Position(0, 10.0, 0.0), Position(0, 10.0, 10.0))) {
            session.addWaypoint(point)
            delay(10_000)
        }
        finish()
        val ranged = server.scans.filter { it.readings[0].rttM != null }
        assertTrue(ranged.size > 60)
        ranged.forEach { assertEquals(it.readings[0].rttM!!, it.xM!! + it.yM!!, 0.002) }
        assertEquals(1, server.scans.map { it.walkId!! }.distinct().size)
        assertEquals(server.scans.map { it.tS!! }.sorted(), server.scans.map { it.tS })
    }

    @Test
    fun `a pause starts another walk, and accidental taps are ignored`() = withPhone {
        for (xM in listOf(0.0, 50.0)) {
            session.addWaypoint(Position(0, xM, 0.0))
            delay(5_000)
            session.addWaypoint(Position(0, xM + 40, 0.0))
            assertEquals(SurveyState.Walking(Position(0, xM, 0.0), Outcome.TOO_FAST), surveyor.state.value)
            session.addWaypoint(Position(0, xM + 5, 0.0))
            delay(70_000)
            assertEquals(SurveyState.Idle(Outcome.TOO_LONG), surveyor.state.value)
        }
        finish()
        assertNotEquals(server.scans.first().walkId, server.scans.last().walkId)
        assertTrue(server.scans.all { it.xM!! % 50 <= 5 })
    }

    @Test
    fun `what is undone never reaches the server, even after a restart`() = withPhone {
        (1..5).forEach { recordPoint(it.toDouble()) }
        repeat(2) { surveyor.undo() }
        recordPoint(6.0)
        killAndRestart()
        assertEquals(listOf(1.0, 2.0, 3.0, 6.0), server.scans.map { it.xM }.distinct())
    }

    @Test
    fun `a batch that cannot be written is reported as a disk error`() = withPhone {
        File(directory, "surveys").writeText("not a directory")
        assertEquals(SurveyState.Idle(Outcome.DISK_ERROR), recordPoint(0.0))
        assertTrue(batches.isEmpty())
    }

    @Test
    fun `a point without signals saves nothing`() = withPhone {
        signals = { emptyList() }
        assertEquals(SurveyState.Idle(Outcome.NO_SIGNAL), recordPoint(0.0))
        assertFalse(File(directory, "surveys").exists())
    }

    @Test
    fun `the place count is updated offline, and a point counts once`() = withPhone {
        server.isOnline = false
        killAndRestart()
        listOf(1.0 to 1.0, 8.0 to 0.0, 8.1 to 0.0, 9.0 to 0.0).forEach { (xM, yM) -> recordPoint(xM, yM) }
        with(session.surveyProgress.first()) {
            assertEquals(listOf(4, 5, 15), listOf(placeCount, neededFor90, neededFor95))
        }
        val plan = session.site.snapshot.value!!.site.floors.firstNotNullOf { it.plan }
        assertEquals("a picture", session.site.getPlanFile(plan).readText())
    }
}
