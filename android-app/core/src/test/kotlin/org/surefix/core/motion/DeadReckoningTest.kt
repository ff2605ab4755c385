package org.surefix.core.motion

import kotlinx.coroutines.delay
import kotlinx.serialization.encodeToString
import org.surefix.core.FAR
import org.surefix.core.Position
import org.surefix.core.TestPhone
import org.surefix.core.json
import org.surefix.core.server.Circle
import org.surefix.core.server.Fix
import org.surefix.core.server.Rectangle
import org.surefix.core.withPhone
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertNull
import kotlin.test.assertTrue

class DeadReckoningTest {
    private val fix = Fix("ok", 0.9, 0.99, 1, Position(0, 1.0, 2.0), Circle(3.0), Rectangle(-1.0, 3.0, 0.0, 4.0))
        .copy(rangeNext = listOf(FAR), track = "token")
    private val northward = Movement(eastM = 0.0, northM = 10.0, steps = 14, distanceM = 10.0)

    private suspend fun TestPhone.startLocating(response: Fix = fix) {
        server.fix = json.encodeToString(response)
        motion.isAvailable = true
        session.locator.start()
        delay(4_050)
    }

    @Test
    fun `the movement is scaled and rotated counterclockwise into the site's frame`() {
        val oriented = fix.copy(northDeg = 90.0, strideScale = 1.2)
        with(oriented.extrapolate(northward, 8.0)) {
            assertEquals(0.0, point!!.distanceTo(Position(0, -11.0, 2.0)), 1e-9)
            assertEquals(-11.0, (rectangle!!.xMinM + rectangle.xMaxM) / 2, 1e-9)
            assertTrue(circle!!.radiusM in 6.0..9.0)
        }
        assertEquals(30.0, oriented.toSiteHeadingDeg(300.0))
    }

    @Test
    fun `while north is unknown only the regions grow`() {
        with(fix.extrapolate(northward, 8.0)) {
            assertEquals(fix.point, point)
            assertTrue(circle!!.radiusM > 13 && rectangle!!.xMinM < -11)
        }
        assertNull(fix.toSiteHeadingDeg(0.0))
    }

    @Test
    fun `the circle grows with time only when the movement is unknown`() {
        assertEquals(fix, fix.extrapolate(Movement(0.0, 0.0, 0, 0.0), 60.0))
        assertEquals(fix, fix.extrapolate(null, 1.0))
        assertEquals(17.0, fix.extrapolate(null, 12.0).circle!!.radiusM, 1e-9)
    }

    @Test
    fun `during an outage the point moves, and no step is lost`() = withPhone {
        startLocating(fix.copy(northDeg = 0.0))
        server.isOnline = false
        motion.walk(20_000)
        with(session.locator.getCurrentFix()!!) {
            assertEquals(Position(0, 1.0, 22.0), point)
            assertTrue(circle!!.radiusM > 8)
        }
        server.isOnline = true
        delay(5_000)
        assertNull(server.locateRequests.first().steps)
        assertEquals(40, server.locateRequests.sumOf { it.steps ?: 0 })
        assertEquals(20.0, server.locateRequests.sumOf { it.northM ?: 0.0 })
        assertEquals(fix.point, session.locator.getCurrentFix()!!.point)
    }

    @Test
    fun `a stationary phone ranges less often, until its first step`() = withPhone {
        startLocating()
        delay(6_000)
        radio.requests.clear()
        delay(60_000)
        assertEquals(15, radio.requests.size)
        assertEquals(listOf<Number?>(0.0, 0.0, 0), with(server.locateRequests.last()) { listOf(eastM, northM, steps) })
        radio.requests.clear()
        motion.walk(10_000)
        assertTrue(radio.requests.size >= 9)
    }

    @Test
    fun `a request carries movement when there are no readings`() = withPhone {
        startLocating()
        radio.state = radio.state.copy(rttAvailable = false)
        signals = { emptyList() }
        motion.walk(200_000)
        with(server.locateRequests.last()) { assertTrue(readings.isEmpty() && steps == 2 && tS!! > 200) }
    }

    @Test
    fun `without sensors the movement is absent, and stopping turns the sensors off`() = withPhone {
        server.fix = json.encodeToString(fix)
        session.locator.start()
        delay(30_000)
        assertTrue(server.locateRequests.size >= 27)
        assertTrue(server.locateRequests.all { it.steps == null && it.eastM == null })
        assertEquals(1, motion.subscriptionCount)
        session.locator.stop()
        delay(10_000)
        assertEquals(0, motion.subscriptionCount)
    }
}
