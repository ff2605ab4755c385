package org.surefix.core.survey

import kotlinx.coroutines.delay
import org.surefix.core.NEAR
import org.surefix.core.Position
import org.surefix.core.TestPhone
import org.surefix.core.server.Reading
import org.surefix.core.withPhone
import kotlin.test.Test
import kotlin.test.assertContains
import kotlin.test.assertEquals
import kotlin.test.assertTrue

/** In these tests each range equals the true x coordinate at the time of its measurement. */
class WalkTest {
    private fun TestPhone.assertPositionsMatchRanges(toleranceM: Double) {
        val ranges = server.scans.flatMap { scan -> scan.readings.mapNotNull { it.rttM }.map { it to scan.xM!! } }
        assertTrue(ranges.size > 20)
        ranges.forEach { (trueXM, storedXM) -> assertEquals(trueXM, storedXM, toleranceM) }
    }

    @Test
    fun `a pause of two minutes does not shift the scans`() = withPhone {
        motion.isAvailable = true
        motion.headingDeg = 270.0
        signals = { listOf(Reading(NEAR, -50.0, rttM = 0.6 * motion.stepCount)) }
        surveyor.addWaypoint(Position(0, 0.0, 0.0))
        motion.walk(5_000)
        delay(120_000)
        motion.walk(15_000)
        surveyor.addWaypoint(Position(0, 24.0, 0.0))
        finish()
        assertPositionsMatchRanges(toleranceM = 0.6)
        assertTrue(server.scans.count { it.xM == 6.0 } < 50)
        assertEquals(listOf(0), server.scans.indices.filter { server.scans[it].steps == null })
        assertEquals(server.scans.sumOf { it.steps ?: 0 } * 0.5, server.scans.sumOf { it.eastM ?: 0.0 })
        assertTrue(server.scans.sumOf { it.steps ?: 0 } in 35..40)
        assertEquals(0, motion.subscriptionCount)
        val csv = StringBuilder().also { app.store.writeCsv(batches.first().survey, it) }.lines()
        assertTrue(csv[0].endsWith(",east_m,north_m,steps") && csv.any { it.endsWith(",0.5,0.0,1") })
    }

    @Test
    fun `a cart that gives one false step is positioned by time, with unknown movement`() = withPhone {
        motion.isAvailable = true
        val startMs = radio.nowMs()
        signals = { listOf(Reading(NEAR, -50.0, rttM = (radio.nowMs() - startMs) / 1000.0)) }
        surveyor.addWaypoint(Position(0, 0.0, 0.0))
        motion.walk(500)
        delay(19_499)
        surveyor.addWaypoint(Position(0, 20.0, 0.0))
        finish()
        assertPositionsMatchRanges(toleranceM = 0.002)
        assertTrue(server.scans.size > 60 && server.scans.all { it.steps == null })
    }

    @Test
    fun `each ranging request is a scan with its own time`() = withPhone {
        val startMs = radio.nowMs()
        signals = { List(35) { Reading("ap$it", -60.0, rttM = (radio.nowMs() - startMs) / 1000.0) } }
        surveyor.addWaypoint(Position(0, 0.0, 0.0))
        delay(10_000)
        surveyor.addWaypoint(Position(0, 10.0, 0.0))
        delay(10_000)
        surveyor.addWaypoint(Position(0, 20.0, 0.0))
        finish()
        assertPositionsMatchRanges(toleranceM = 0.002)
        assertContains(radio.requests.size - 1..radio.requests.size, server.scans.count { it.readings.any(::isRange) })
    }

    @Test
    fun `a leg of too many steps ends the walk`() = withPhone {
        motion.isAvailable = true
        surveyor.addWaypoint(Position(0, 0.0, 0.0))
        motion.walk(65_000)
        assertEquals(SurveyState.Idle(Outcome.TOO_LONG), surveyor.state.value)
    }

    private fun isRange(reading: Reading) = reading.rttM != null
}
