package org.surefix.sdk.platform

import android.hardware.Sensor
import kotlinx.coroutines.flow.toList
import kotlinx.coroutines.launch
import org.junit.runner.RunWith
import org.robolectric.RobolectricTestRunner
import org.surefix.core.motion.MotionUpdate
import org.surefix.core.motion.toMovement
import org.surefix.sdk.createMainScope
import org.surefix.sdk.testing.FakeSensors
import org.surefix.sdk.testing.advanceClock
import org.surefix.sdk.testing.application
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertTrue

@RunWith(RobolectricTestRunner::class)
class MotionSensorsTest {
    private val updates = ArrayList<MotionUpdate>()

    private fun collectUpdates() =
        createMainScope().launch { application.observeMotion().toList(updates) }.also { advanceClock(0.1) }

    @Test
    fun `reports strides and heading, and unregisters when cancelled`() {
        val sensors = FakeSensors(Sensor.TYPE_GEOMAGNETIC_ROTATION_VECTOR)
        val job = collectUpdates()
        sensors.sendEvents(durationS = 10, headingDeg = 270.0)
        sensors.sendEvents(durationS = 2, headingDeg = 90.0, isWalking = false)
        val movement = updates.mapNotNull { it.stride }.toMovement()
        assertEquals(20, movement.steps)
        assertEquals(13.0, movement.eastM, 1.5)
        assertEquals(0.0, movement.northM, 0.1)
        assertEquals(90.0, updates.last().headingDeg, 0.01)
        assertTrue(updates.size in 100..150)
        job.cancel()
        advanceClock(0.1)
        assertEquals(0, sensors.listenerCount)
    }

    @Test
    fun `a phone without a compass gives an empty flow`() {
        val sensors = FakeSensors(Sensor.TYPE_GAME_ROTATION_VECTOR)
        assertTrue(collectUpdates().isCompleted && updates.isEmpty())
        assertEquals(0, sensors.listenerCount)
    }
}
