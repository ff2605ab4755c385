package org.surefix.core.motion

import kotlinx.coroutines.delay
import kotlinx.coroutines.launch
import kotlinx.coroutines.test.TestScope
import kotlinx.coroutines.test.currentTime
import kotlinx.coroutines.test.runTest
import org.surefix.core.Position
import org.surefix.core.demo.Walker
import java.util.Random
import kotlin.math.hypot
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertNull
import kotlin.test.assertTrue

class OdometerTest {
    private val motion = FakeMotion().apply { isAvailable = true }

    private fun TestScope.startOdometer() = Odometer(motion.updates, { currentTime }, backgroundScope).also {
        backgroundScope.launch { it.run() }
    }

    @Test
    fun `consecutive intervals count each stride once`() = runTest {
        val odometer = startOdometer()
        val random = Random(3)
        motion.isWalking = true
        val stepCount = (1..200).sumOf {
            val startMs = currentTime
            delay(100L * (1 + random.nextInt(9)) + if (it == 200) 50 else 0)
            odometer.getMovement(startMs, currentTime)!!.steps
        }
        assertEquals(motion.stepCount, stepCount)
    }

    @Test
    fun `movement across a gap in the sensor stream is unknown, not zero`() = runTest {
        val odometer = startOdometer()
        delay(2_000)
        assertEquals(Movement(0.0, 0.0, 0, 0.0), odometer.getMovement(0, currentTime))
        motion.isAvailable = false
        delay(5_000)
        assertNull(odometer.getMovement(0, currentTime))
        assertNull(odometer.headingDeg)
        motion.isAvailable = true
        motion.headingDeg = 270.0
        motion.walk(2_000)
        assertNull(odometer.getMovement(0, currentTime))
        assertEquals(2.0, odometer.getMovement(7_000, currentTime)!!.eastM, 0.51)
    }

    @Test
    fun `movement older than the history is unknown`() = runTest {
        val odometer = startOdometer()
        motion.walk(20 * 60_000)
        assertNull(odometer.getMovement(0, currentTime))
        assertEquals(1_200, odometer.getMovement(10 * 60_000 + 1, currentTime)!!.steps)
    }

    @Test
    fun `the simulated walker's strides match its path in the rotated frame`() = runTest {
        val walker = Walker(Position(0, 0.0, 0.0)) { currentTime }
        val odometer = Odometer(walker.observeMotion(), { currentTime }, backgroundScope)
        backgroundScope.launch { odometer.run() }
        delay(walker.walkTo(Position(0, 30.0, 0.0)))
        delay(walker.walkTo(Position(0, 30.0, -20.0)))
        walker.setPosition(Position(1, 0.0, 0.0))
        delay(5_000)
        val movement = odometer.getMovement(0, currentTime)!!
        val (xM, yM) = Displacement(movement.eastM, movement.northM).rotate(Walker.NORTH_DEG)
        assertEquals(71, movement.steps)
        assertTrue(hypot(xM - 30, yM + 20) in 1.0..5.0, "$xM, $yM")
    }
}
