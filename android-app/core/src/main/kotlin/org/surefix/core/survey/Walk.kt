package org.surefix.core.survey

import org.surefix.core.Position
import org.surefix.core.motion.Movement
import org.surefix.core.motion.Odometer

/** A sample with its position, and the movement since the previous sample of its walk. Null means unknown. */
internal class PositionedSample(val sample: Sample, val position: Position?, val movement: Movement? = null)

/** A continuous recording that began at [startMs]. It buffers the samples until they are stored as a batch. */
internal class Walk(val id: String, val startMs: Long, private val odometer: Odometer) {
    private val samples = ArrayList<Sample>()
    private var earliestMs = startMs
    private var previousSampleMs: Long? = null

    /** Whether a step has been detected on this walk, which shows that the phone is carried on foot. */
    var usesSteps = false
        private set

    /** Ignores a sample that is older than its predecessor, or than the end of the last leg. */
    fun addSample(sample: Sample) {
        if (sample.atMs < earliestMs) return
        earliestMs = sample.atMs
        samples += sample
    }

    fun updateUsesSteps(nowMs: Long) {
        usesSteps = usesSteps || (odometer.getMovement(startMs, nowMs)?.steps ?: 0) >= MIN_STEP_COUNT
    }

    /** Removes the buffered samples, and positions them on [leg], which reached [end] at [endMs]. */
    fun takeSamples(leg: Leg, end: Position, endMs: Long) =
        drainSamples(leg.isCoveredBySteps(end, endMs)) { leg.interpolatePosition(end, endMs, it) }
            .also { earliestMs = endMs }

    /** Removes the buffered samples, and gives them no position. */
    fun takeUnlabelledSamples() = drainSamples(usesSteps) { null }

    /** Without [hasMovement] the steps missed the movement, and zeros would state that the phone was stationary. */
    private fun drainSamples(hasMovement: Boolean, getPosition: (atMs: Long) -> Position?): List<PositionedSample> {
        val positioned = samples.map { sample ->
            val movement = previousSampleMs?.takeIf { hasMovement }?.let { odometer.getMovement(it, sample.atMs) }
            previousSampleMs = sample.atMs
            PositionedSample(sample, getPosition(sample.atMs), movement)
        }
        samples.clear()
        return positioned
    }

    private companion object {
        /** Picking up the phone can cause one or two false steps. */
        const val MIN_STEP_COUNT = 4
    }
}
