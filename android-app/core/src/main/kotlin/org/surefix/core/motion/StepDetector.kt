package org.surefix.core.motion

import kotlin.math.atan2
import kotlin.math.cos
import kotlin.math.exp
import kotlin.math.pow
import kotlin.math.sin

/**
 * A causal step detector for a stream of accelerometer samples at any rate from about 20 Hz.
 *
 * The signal is the band-passed magnitude of the acceleration, which does not depend on the phone's orientation.
 * A step is a peak above [PEAK_THRESHOLD_M_PER_S2], and is reported when the signal next falls below zero.
 * Its length is `K (a_max - a_min)^(1/4)`, the model of Weinberg (Analog Devices application note AN-602).
 * Its heading is the circular mean over the step, which cancels the sway of the hand.
 */
class StepDetector {
    private val firstStage = LowPassFilter(SMOOTHING_TIME_CONSTANT_S)
    private val secondStage = LowPassFilter(SMOOTHING_TIME_CONSTANT_S)
    private val gravity = LowPassFilter(GRAVITY_TIME_CONSTANT_S)
    private val headingSine = LowPassFilter(HEADING_TIME_CONSTANT_S, initial = 0.0)
    private val headingCosine = LowPassFilter(HEADING_TIME_CONSTANT_S, initial = 0.0)
    private var previousSampleS: Double? = null
    private var previousStepS = Double.NEGATIVE_INFINITY
    private var minimum = 0.0
    private var maximum = 0.0

    /** Adds the sample at [timeS], whose [magnitudeMPerS2] includes gravity. Returns the stride that it ends. */
    fun addSample(timeS: Double, magnitudeMPerS2: Double, headingDeg: Double): Stride? {
        val intervalS = (timeS - (previousSampleS ?: timeS)).coerceIn(0.0, MAX_SAMPLE_INTERVAL_S)
        previousSampleS = timeS
        val smoothed = secondStage.update(firstStage.update(magnitudeMPerS2, intervalS), intervalS)
        val signal = smoothed - gravity.update(magnitudeMPerS2, intervalS)
        val sine = headingSine.update(sin(Math.toRadians(headingDeg)), intervalS)
        val cosine = headingCosine.update(cos(Math.toRadians(headingDeg)), intervalS)
        maximum = maxOf(maximum, signal)
        if (signal >= 0) return null
        val peak = maximum
        maximum = 0.0
        val periodS = timeS - previousStepS
        if (peak < PEAK_THRESHOLD_M_PER_S2 || periodS < MIN_STEP_PERIOD_S) {
            minimum = minOf(minimum, signal)
            return null
        }
        val fullLengthM = WEINBERG_COEFFICIENT * (peak - minimum).pow(0.25)
        previousStepS = timeS
        minimum = signal
        val lengthM = if (periodS > MAX_STEP_PERIOD_S) FIRST_STEP_FRACTION * fullLengthM else fullLengthM
        return Stride(lengthM, Math.toDegrees(atan2(sine, cosine)))
    }

    /** A first-order filter: `y += (1 - exp(-dt / tau)) (x - y)`. */
    private class LowPassFilter(private val timeConstantS: Double, initial: Double = STANDARD_GRAVITY_M_PER_S2) {
        private var output = initial

        fun update(input: Double, intervalS: Double): Double {
            output += (1 - exp(-intervalS / timeConstantS)) * (input - output)
            return output
        }
    }

    private companion object {
        const val STANDARD_GRAVITY_M_PER_S2 = 9.81

        /** A corner frequency of 2 Hz, the usual cadence. Two stages suppress the harmonics of the heel strike. */
        const val SMOOTHING_TIME_CONSTANT_S = 0.08

        /** Several steps long, so that it removes gravity and the sensor's bias, and not the gait. */
        const val GRAVITY_TIME_CONSTANT_S = 2.0

        /** Half a step period, which gives the same delay as a mean over one step. */
        const val HEADING_TIME_CONSTANT_S = 0.25

        /** About 0.7 m/s² before smoothing: above the tremor of a hand, and below a gentle gait. */
        const val PEAK_THRESHOLD_M_PER_S2 = 0.4

        /** 200 steps per minute, which is faster than any walk. */
        const val MIN_STEP_PERIOD_S = 0.3

        /** Below 60 steps per minute the user has stopped between the steps. */
        const val MAX_STEP_PERIOD_S = 1.0

        /** From standing with the feet together, the first step moves the body half a step length. */
        const val FIRST_STEP_FRACTION = 0.5

        /** Gives 0.68 m at the median amplitude of the XYZ10 walks. The server estimates each user's own scale. */
        const val WEINBERG_COEFFICIENT = 0.475

        /** Limits the weight of the first sample after a gap in the stream. */
        const val MAX_SAMPLE_INTERVAL_S = 0.1
    }
}
