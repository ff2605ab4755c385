package org.surefix.core.motion

import java.util.Random
import kotlin.math.PI
import kotlin.math.cos
import kotlin.math.sin
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertTrue

class StepDetectorTest {
    private fun detectStrides(
        rateHz: Int = 50,
        headingDeg: (Double) -> Double = { 0.0 },
        acceleration: (Double) -> Double,
    ): List<Stride> {
        val detector = StepDetector()
        return List(20 * rateHz) { it.toDouble() / rateHz }.mapNotNull {
            detector.addSample(5_000 + it, 9.81 + acceleration(it), headingDeg(it))
        }
    }

    @Test
    fun `counts gentle and vigorous gaits at any sampling rate`() {
        val random = Random(1)
        for (rateHz in listOf(20, 50, 200)) {
            for ((cadenceHz, amplitude) in listOf(1.2 to 1.0, 1.8 to 1.3, 1.8 to 4.0, 2.5 to 8.0)) {
                val strides = detectStrides(rateHz) {
                    val phase = 2 * PI * cadenceHz * it
                    amplitude * (sin(phase) + 0.5 * sin(2 * phase)) + 0.2 * random.nextGaussian()
                }
                assertEquals(20 * cadenceHz, strides.size.toDouble(), 1.0, "$cadenceHz Hz sampled at $rateHz Hz")
                assertTrue(strides.drop(1).all { it.lengthM in 0.45..0.85 }, "$strides")
            }
        }
    }

    @Test
    fun `ignores tremor, sensor bias and the vibration motor`() {
        val random = Random(2)
        assertEquals(emptyList(), detectStrides { 0.2 + 0.3 * random.nextGaussian() + 0.5 * sin(2 * PI * 8 * it) })
        assertEquals(emptyList(), detectStrides(200) { if (it % 2 < 0.08) 5 * sin(2 * PI * 170 * it) else 0.0 })
    }

    @Test
    fun `averages a heading that sways across north`() {
        val strides = detectStrides(headingDeg = { (10 * sin(2 * PI * 2 * it)).mod(360.0) }) { 3 * sin(4 * PI * it) }
        assertEquals(40, strides.size)
        strides.forEach { assertEquals(0.0, it.headingDeg, 5.0) }
    }

    @Test
    fun `heading is independent of pitch and of the quaternion's sign`() {
        for (yawDeg in listOf(10.0, 100.0, 250.0)) {
            for (pitchDeg in listOf(0.0, 45.0, 90.0, 110.0)) {
                // The product of a rotation about the vertical and a rotation about the device's x axis.
                val z = sin(Math.toRadians(yawDeg / 2)) * cos(Math.toRadians(pitchDeg / 2))
                val w = cos(Math.toRadians(yawDeg / 2)) * cos(Math.toRadians(pitchDeg / 2))
                assertEquals(yawDeg, computeHeadingDeg(z, w), 1e-9)
                assertEquals(yawDeg, computeHeadingDeg(-z, -w), 1e-9)
            }
        }
    }

    @Test
    fun `in landscape the user faces the top of the screen`() {
        // The top of the device points west, so the top of the screen at ROTATION_90 points north.
        assertEquals(1.0, Stride(1.0, computeHeadingDeg(sin(PI / 4), cos(PI / 4), 90)).displacement.yM, 1e-9)
        assertEquals(-1.0, Stride(1.0, computeHeadingDeg(sin(PI / 4), cos(PI / 4), 0)).displacement.xM, 1e-9)
    }
}
