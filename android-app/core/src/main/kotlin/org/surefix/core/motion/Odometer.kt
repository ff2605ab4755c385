package org.surefix.core.motion

import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.SharingStarted
import kotlinx.coroutines.flow.first
import kotlinx.coroutines.flow.onEach
import kotlinx.coroutines.flow.shareIn
import kotlinx.coroutines.withTimeoutOrNull

/**
 * Keeps the recent strides from [source], and sums them over time intervals. Use it from the one thread of [scope].
 *
 * A stride is timestamped with [clockMs] on arrival, and intervals exclude their end. Consecutive intervals therefore
 * count each stride exactly once, whatever the latency of the sensors.
 */
class Odometer(source: Flow<MotionUpdate>, private val clockMs: () -> Long, scope: CoroutineScope) {
    private class TimedStride(val startMs: Long, val endMs: Long, val stride: Stride)

    private val strides = ArrayDeque<TimedStride>()
    private val updates = source.onEach(::recordUpdate).shareIn(scope, SharingStarted.WhileSubscribed())
    private var latestUpdate: MotionUpdate? = null
    private var latestUpdateMs = 0L

    /** The history of [strides] is complete from this time on. */
    private var historyStartMs = 0L

    private val isReceiving get() = latestUpdate != null && clockMs() - latestUpdateMs <= MAX_UPDATE_GAP_MS

    /** From magnetic north, or null while the sensors are off or absent. */
    val headingDeg get() = latestUpdate?.headingDeg?.takeIf { isReceiving }

    /** Keeps the sensors on until the caller is cancelled. Concurrent callers share one subscription. */
    suspend fun run(): Nothing = updates.collect {}

    /** Returns the movement from [startMs] until [endMs], or null if the sensors did not cover that interval. */
    fun getMovement(startMs: Long, endMs: Long): Movement? {
        if (!isReceiving || startMs < historyStartMs) return null
        return getStridesSince(startMs).filter { it.endMs < endMs }.map { it.stride }.toMovement()
    }

    /** Returns the path length from [startMs] until [endMs], with each stride spread evenly over its duration. */
    fun interpolateDistanceM(startMs: Long, endMs: Long) = getStridesSince(startMs).sumOf {
        val overlapMs = (minOf(endMs, it.endMs) - maxOf(startMs, it.startMs)).coerceAtLeast(0)
        it.stride.lengthM * overlapMs / (it.endMs - it.startMs)
    }

    /** If the phone is known to be stationary, suspends until the next stride or for [timeoutMs]. */
    suspend fun waitWhileStationary(timeoutMs: Long) {
        if (getMovement(clockMs() - STATIONARY_AFTER_MS, Long.MAX_VALUE)?.steps != 0) return
        withTimeoutOrNull(timeoutMs) { updates.first { it.stride != null } }
    }

    private fun getStridesSince(startMs: Long) = strides.takeLastWhile { it.endMs >= startMs }

    private fun recordUpdate(update: MotionUpdate) {
        val nowMs = clockMs()
        historyStartMs = if (isReceiving) maxOf(historyStartMs, nowMs - HISTORY_MS) else nowMs - MAX_UPDATE_GAP_MS
        latestUpdate = update
        latestUpdateMs = nowMs
        while (strides.isNotEmpty() && strides.first().endMs < historyStartMs) strides.removeAt(0)
        val stride = update.stride ?: return
        val startMs = (strides.lastOrNull()?.endMs ?: Long.MIN_VALUE).coerceIn(nowMs - MAX_STRIDE_MS, nowMs - 1)
        strides += TimedStride(startMs, nowMs, stride)
    }

    private companion object {
        /** A longer gap between updates could hide several steps. It also covers the sensors' start-up time. */
        const val MAX_UPDATE_GAP_MS = 1_500L

        /** The duration of a slow step. A longer interval between two steps includes a pause. */
        const val MAX_STRIDE_MS = 800L

        /** Longer than a hesitation at a door or a corner. */
        const val STATIONARY_AFTER_MS = 5_000L

        /** After this long without a fix, dead reckoning no longer says anything about the position. */
        const val HISTORY_MS = 15 * 60_000L
    }
}
