package org.surefix.core.survey

import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.CoroutineStart
import kotlinx.coroutines.Job
import kotlinx.coroutines.channels.BufferOverflow
import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.MutableSharedFlow
import kotlinx.coroutines.flow.MutableStateFlow
import kotlinx.coroutines.flow.asSharedFlow
import kotlinx.coroutines.flow.asStateFlow
import kotlinx.coroutines.isActive
import kotlinx.coroutines.launch
import org.surefix.core.Position
import org.surefix.core.motion.Odometer
import org.surefix.core.motion.roundToMillimetre
import org.surefix.core.radio.Receiver
import org.surefix.core.server.ApLocation
import org.surefix.core.server.SurveyScan
import java.io.IOException

enum class SurveyMode { STANDING, WALKING, UNLABELLED }

/** The result of the last action. */
enum class Outcome { SAVED, UNDONE, NO_SIGNAL, EMPTY_LEG, TOO_FAST, TOO_LONG, DISK_ERROR }

sealed interface SurveyState {
    data class Idle(val outcome: Outcome? = null) : SurveyState

    /** [waitS] is set while nothing can be measured until Android allows the next scan. */
    data class Standing(val at: Position, val progress: Double = 0.0, val waitS: Int? = null) : SurveyState

    data class Walking(val from: Position, val outcome: Outcome? = null) : SurveyState

    /** A walk that is recorded without positions. */
    data class Unlabelled(val floor: Int) : SurveyState
}

/** Turns taps on the plan into stored scans. Each point, and each leg of a walk, is one batch. */
class Surveyor(
    private val receiver: Receiver,
    private val odometer: Odometer,
    private val store: SurveyStore,
    private val scope: CoroutineScope,
    private val createSurvey: () -> SurveyInfo,
) {
    private val sampler = Sampler(receiver)
    private val mutableState = MutableStateFlow<SurveyState>(SurveyState.Idle())
    private val mutableSaved = MutableSharedFlow<Unit>(0, 1, BufferOverflow.DROP_OLDEST)
    private val originMs = nowMs
    private var job: Job? = null
    private var walk: Walk? = null
    private var leg: Leg? = null
    private var batchCount = 0
    private var walkCount = 0

    private val nowMs get() = receiver.radio.nowMs()

    val state = mutableState.asStateFlow()

    /** Emits when a point or a leg is on disk. */
    val saved = mutableSaved.asSharedFlow()

    /** The survey in progress, from its first batch until [finish]. */
    var survey: SurveyInfo? = null
        private set

    /** Measures at [point], and cancels any measurement in progress. */
    fun recordPoint(point: Position) {
        pause()
        mutableState.value = SurveyState.Standing(point)
        job = scope.launch {
            val samples = measurePoint(point).map { PositionedSample(it, point) }
            val path = listOf(point)
            val outcome = if (samples.isEmpty()) Outcome.NO_SIGNAL else saveBatch(point.floor, path, null, samples)
            if (isActive) mutableState.value = SurveyState.Idle(outcome)
        }
    }

    /** The user is passing [waypoint] now. Starts a walk, or stores the leg since the previous waypoint. */
    fun addWaypoint(waypoint: Position) {
        val endedLeg = leg?.takeIf { it.start.floor == waypoint.floor } ?: return startWalk(waypoint)
        val walk = checkNotNull(walk)
        val endMs = nowMs
        if (!endedLeg.canEndAt(waypoint, endMs)) {
            mutableState.value = SurveyState.Walking(endedLeg.start, Outcome.TOO_FAST)
            return
        }
        val samples = walk.takeSamples(endedLeg, waypoint, endMs)
        leg = Leg(waypoint, endMs, odometer)
        mutableState.value = SurveyState.Walking(waypoint, Outcome.EMPTY_LEG.takeIf { samples.isEmpty() })
        saveWalkBatch(waypoint.floor, listOf(endedLeg.start, waypoint), walk, samples)
    }

    /** Records scans with their movement and no position, on [floor], until [pause]. */
    fun startUnlabelledWalk(floor: Int) {
        pause()
        val walk = Walk("w${++walkCount}", nowMs, odometer).also { walk = it }
        mutableState.value = SurveyState.Unlabelled(floor)
        job = scope.launch {
            launch {
                while (true) {
                    delay(UNLABELLED_BATCH_MS)
                    saveUnlabelledSamples()
                }
            }
            measureWalk(walk) {}
        }
    }

    /** Stops measuring. Samples since the last waypoint are discarded, and those of an unlabelled walk are saved. */
    fun pause(outcome: Outcome? = null) {
        job?.cancel()
        saveUnlabelledSamples()
        walk = null
        leg = null
        mutableState.value = SurveyState.Idle(outcome)
    }

    /** Deletes the last batch, if it is among the last [UNDO_BATCH_COUNT]. */
    fun undo() {
        pause()
        scope.launch {
            val outcome = changeStore(Outcome.UNDONE) { store.deleteLastHeldBatch() }
            if (mutableState.value is SurveyState.Idle) mutableState.value = SurveyState.Idle(outcome)
        }
    }

    /** Stops measuring, and releases for upload the batches that were held for [undo]. */
    fun stop() {
        pause()
        scope.launch { store.releaseHeldBatches() }
    }

    /** Stops, and makes the next batch start a new survey. */
    fun finish() {
        stop()
        survey = null
    }

    private fun startWalk(start: Position) {
        pause()
        val walk = Walk("w${++walkCount}", nowMs, odometer).also { walk = it }
        leg = Leg(start, walk.startMs, odometer)
        mutableState.value = SurveyState.Walking(start)
        job = scope.launch {
            measureWalk(walk) { if (leg?.isTooLong(nowMs, walk.usesSteps) == true) pause(Outcome.TOO_LONG) }
        }
    }

    /** Adds samples to [walk] until the caller is cancelled. */
    private suspend fun CoroutineScope.measureWalk(walk: Walk, afterRound: () -> Unit) {
        launch { odometer.run() }
        while (isActive) {
            if (walk.usesSteps) odometer.waitWhileStationary(STATIONARY_ROUND_INTERVAL_MS)
            sampler.measureEachRequest(walk.startMs, walk::addSample)
            walk.updateUsesSteps(nowMs)
            afterRound()
        }
    }

    /** With ranges a few seconds are enough. Without ranges, it waits for a passive scan made at [point]. */
    private suspend fun measurePoint(point: Position): List<Sample> {
        val startMs = nowMs
        val samples = ArrayList<Sample>()
        while (nowMs - startMs < POINT_TIMEOUT_MS && receiver.radio.readState().canScan) {
            sampler.measureRound(startMs)?.let(samples::add)
            val elapsedMs = nowMs - startMs
            val rangedCount = samples.count { it.hasRange }
            val sampleProgress = if (rangedCount > 0) rangedCount.toDouble() / RANGED_SAMPLE_COUNT else samples.size
            val progress = minOf(elapsedMs.toDouble() / MIN_POINT_DURATION_MS, sampleProgress.toDouble())
            val isScanning = receiver.scanner.isScanning
            val isComplete = progress >= 1 || (samples.isNotEmpty() && elapsedMs >= RANGING_TIMEOUT_MS)
            if (isComplete && !isScanning) break
            val waitS = (receiver.scanner.getWaitMs(eager = true) / 1000).toInt() + 1
            mutableState.value = SurveyState.Standing(
                point,
                progress.coerceAtMost(0.95),
                waitS.takeIf { samples.isEmpty() && !isScanning },
            )
        }
        return samples
    }

    private fun saveUnlabelledSamples() {
        val floor = (mutableState.value as? SurveyState.Unlabelled)?.floor ?: return
        walk?.let { saveWalkBatch(floor, emptyList(), it, it.takeUnlabelledSamples()) }
    }

    private fun saveWalkBatch(floor: Int, path: List<Position>, walk: Walk, samples: List<PositionedSample>) {
        if (samples.isEmpty()) return
        // Undispatched, so that the batch joins the current survey even if `finish` follows at once.
        scope.launch(start = CoroutineStart.UNDISPATCHED) {
            val outcome = saveBatch(floor, path, walk.id, samples)
            // A failure pauses in a later dispatch, because the caller may itself be `pause`.
            if (outcome != Outcome.SAVED) launch { pause(outcome) }
        }
    }

    private suspend fun saveBatch(
        floor: Int,
        path: List<Position>,
        walkId: String?,
        samples: List<PositionedSample>,
    ): Outcome {
        val survey = survey ?: createSurvey().also { survey = it }
        val number = ++batchCount
        val scans = samples.mapIndexed { index, positioned ->
            with(positioned) {
                SurveyScan(
                    scanId = "s$number.$index",
                    walkId = walkId,
                    tS = (sample.atMs - originMs) / 1000.0,
                    floor = floor,
                    xM = position?.xM?.let(::roundToMillimetre),
                    yM = position?.yM?.let(::roundToMillimetre),
                    readings = sample.readings,
                    eastM = movement?.eastM,
                    northM = movement?.northM,
                    steps = movement?.steps,
                )
            }
        }
        val apLocations = scans.flatMap { it.readings }.map { it.ap }.distinct().mapNotNull { ap ->
            receiver.ranger.getRecord(ap).location?.let { ApLocation(ap, it.latDeg, it.lonDeg) }
        }
        return changeStore(Outcome.SAVED) {
            store.addBatch(survey, number, path, scans, apLocations)
            if (path.isNotEmpty()) mutableSaved.tryEmit(Unit)
            store.releaseHeldBatches(keepCount = UNDO_BATCH_COUNT)
        }
    }

    private inline fun changeStore(success: Outcome, change: () -> Unit) = try {
        change()
        success
    } catch (_: IOException) {
        Outcome.DISK_ERROR
    }

    private companion object {
        const val UNDO_BATCH_COUNT = 3

        /** Ranges from a stationary phone share their error, so more points help more than a longer duration. */
        const val MIN_POINT_DURATION_MS = 3_000L
        const val RANGED_SAMPLE_COUNT = 8

        /** Where ranging mostly fails, a point ends after this time with the samples that it has. */
        const val RANGING_TIMEOUT_MS = 10_000L

        /** Long enough for the scan throttle to allow one scan. */
        const val POINT_TIMEOUT_MS = 45_000L

        /** During a pause in a walk, more samples of the same position would add no information. */
        const val STATIONARY_ROUND_INTERVAL_MS = 5_000L

        /** The most that an unlabelled walk loses if the process is killed. */
        const val UNLABELLED_BATCH_MS = 15_000L
    }
}
