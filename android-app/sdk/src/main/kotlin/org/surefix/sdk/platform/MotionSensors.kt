package org.surefix.sdk.platform

import android.content.Context
import android.hardware.Sensor
import android.hardware.SensorEvent
import android.hardware.SensorEventListener
import android.hardware.SensorManager
import android.hardware.display.DisplayManager
import android.view.Display
import kotlinx.coroutines.channels.awaitClose
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.callbackFlow
import org.surefix.core.motion.MotionUpdate
import org.surefix.core.motion.StepDetector
import org.surefix.core.motion.computeHeadingDeg
import kotlin.math.sqrt

/** 50 Hz. Rates up to 200 Hz need no permission. */
private const val SAMPLING_PERIOD_US = 20_000

/** Between strides, 10 updates per second are enough for the heading on the screen. */
private const val UPDATE_PERIOD_NS = 100_000_000L

/**
 * The strides and heading from the phone's sensors, which are on only while the flow is collected.
 * The flow is empty on a phone with no accelerometer or no compass.
 *
 * Android's own step detector is not used: it needs the ACTIVITY_RECOGNITION permission, and gives no step length.
 */
internal fun Context.observeMotion(): Flow<MotionUpdate> = callbackFlow {
    val manager = getSystemService(SensorManager::class.java)
    val accelerometer = manager.getDefaultSensor(Sensor.TYPE_ACCELEROMETER)
    // Both refer to magnetic north. The second works without a gyroscope.
    val rotationVector = manager.getDefaultSensor(Sensor.TYPE_ROTATION_VECTOR)
        ?: manager.getDefaultSensor(Sensor.TYPE_GEOMAGNETIC_ROTATION_VECTOR)
    val display = getSystemService(DisplayManager::class.java).getDisplay(Display.DEFAULT_DISPLAY)
    val listener = MotionListener(display) { trySend(it) }
    if (accelerometer == null || rotationVector == null) {
        close()
    } else {
        manager.registerListener(listener, accelerometer, SAMPLING_PERIOD_US)
        manager.registerListener(listener, rotationVector, SAMPLING_PERIOD_US)
    }
    awaitClose { manager.unregisterListener(listener) }
}

private class MotionListener(private val display: Display, private val onUpdate: (MotionUpdate) -> Unit) :
    SensorEventListener {
    private val detector = StepDetector()
    private val quaternion = FloatArray(4)
    private var displayRotationDeg = 90 * display.rotation
    private var headingDeg: Double? = null
    private var nextUpdateNs = 0L

    override fun onSensorChanged(event: SensorEvent) {
        if (event.sensor.type == Sensor.TYPE_ACCELEROMETER) return addAcceleration(event)
        SensorManager.getQuaternionFromVector(quaternion, event.values)
        val (w, _, _, z) = quaternion
        headingDeg = computeHeadingDeg(z.toDouble(), w.toDouble(), displayRotationDeg).takeIf { it.isFinite() }
    }

    override fun onAccuracyChanged(sensor: Sensor, accuracy: Int) = Unit

    private fun addAcceleration(event: SensorEvent) {
        val headingDeg = headingDeg ?: return
        val (x, y, z) = event.values
        val stride = detector.addSample(event.timestamp / 1e9, sqrt(x * x + y * y + z * z).toDouble(), headingDeg)
        if (stride == null && event.timestamp < nextUpdateNs) return
        nextUpdateNs = event.timestamp + UPDATE_PERIOD_NS
        displayRotationDeg = 90 * display.rotation
        onUpdate(MotionUpdate(headingDeg, stride))
    }
}
