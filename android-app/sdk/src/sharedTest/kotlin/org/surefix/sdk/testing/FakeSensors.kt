package org.surefix.sdk.testing

import android.hardware.Sensor
import android.hardware.SensorManager
import android.os.Looper
import android.os.SystemClock
import org.robolectric.RuntimeEnvironment
import org.robolectric.Shadows.shadowOf
import org.robolectric.shadows.SensorBuilder
import org.robolectric.shadows.SensorEventBuilder
import java.time.Duration
import kotlin.math.PI
import kotlin.math.cos
import kotlin.math.sin

/** Installs an accelerometer and a sensor of [rotationType], and sends their events at 50 Hz. */
class FakeSensors(rotationType: Int = Sensor.TYPE_ROTATION_VECTOR) {
    private val manager = shadowOf(RuntimeEnvironment.getApplication().getSystemService(SensorManager::class.java))
    private val accelerometer = addSensor(Sensor.TYPE_ACCELEROMETER)
    private val rotationVector = addSensor(rotationType)

    val listenerCount get() = manager.listeners.size

    /** Advances the clock by [durationS], with two steps per second if [isWalking]. */
    fun sendEvents(durationS: Int, headingDeg: Double, isWalking: Boolean = true) = repeat(50 * durationS) { index ->
        shadowOf(Looper.getMainLooper()).idleFor(Duration.ofMillis(20))
        val halfAngleRad = Math.toRadians(headingDeg / 2)
        sendEvent(rotationVector, 0.0, 0.0, sin(halfAngleRad), cos(halfAngleRad))
        sendEvent(accelerometer, 0.0, 0.0, 9.81 + if (isWalking) 4 * sin(4 * PI * index / 50) else 0.0)
    }

    private fun addSensor(type: Int) = SensorBuilder.newBuilder().setType(type).build().also(manager::addSensor)

    private fun sendEvent(sensor: Sensor, vararg values: Double) = manager.sendSensorEventToListeners(
        SensorEventBuilder.newBuilder(sensor, values.map { it.toFloat() }.toFloatArray())
            .setTimestamp(SystemClock.elapsedRealtimeNanos()).build(),
    )
}
