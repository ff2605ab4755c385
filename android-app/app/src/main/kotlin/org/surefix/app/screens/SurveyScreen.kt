package org.surefix.app.screens

import android.widget.ProgressBar
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.launch
import org.surefix.app.MainActivity
import org.surefix.app.R
import org.surefix.app.plan.FloorMap
import org.surefix.app.plan.Overlay
import org.surefix.core.Position
import org.surefix.core.Session
import org.surefix.core.radio.blockingStatus
import org.surefix.core.survey.Outcome
import org.surefix.core.survey.SurveyMode
import org.surefix.core.survey.SurveyProgress
import org.surefix.core.survey.SurveyState
import org.surefix.core.survey.UploadStatus

class SurveyScreen(activity: MainActivity, private val session: Session) : Screen(activity, R.layout.survey) {
    private val surveyor = session.surveyor
    private val radio = session.receiver.radio
    private val map = FloorMap(this, session, ::handleTap)
    private val isSimulated = session.walker != null
    private var surveyProgress: SurveyProgress? = null

    /** An unlabelled walk has no first tap, so the Pause button starts it. */
    private val canStart get() = uiState.surveyMode == SurveyMode.UNLABELLED && surveyor.state.value is SurveyState.Idle

    override fun CoroutineScope.start() {
        map.start(this)
        view.keepScreenOn = true // Doze disables ranging
        for ((mode, buttonId) in MODE_BUTTON_IDS) view.setOnClick(buttonId) { setMode(mode) }
        view.setOnClick(R.id.pause) { if (canStart) startUnlabelledWalk() else surveyor.pause() }
        view.setOnClick(R.id.undo, surveyor::undo)
        view.setOnClick(R.id.finish) {
            surveyor.finish()
            uiState.openTab(Tab.SITE)
        }
        launch { session.surveyProgress.collect { surveyProgress = it } }
        launch { surveyor.saved.collect { activity.vibrateAsAlarm() } }
        launch { activity.liftGestureExclusionLimit() }
        launch { activity.blockBackWhileRecording(surveyor.state) }
        redrawOn(surveyor.state, createTicker(250), draw = ::draw)
    }

    private fun handleTap(point: Position) {
        if (radio.readState().blockingStatus != null) return uiState.openTab(Tab.HARDWARE)
        if (surveyProgress == null) return
        when (uiState.surveyMode) {
            SurveyMode.STANDING -> session.recordPoint(point)
            SurveyMode.WALKING -> session.addWaypoint(point)
            SurveyMode.UNLABELLED -> session.walker?.walkTo(point)
        }
    }

    private fun startUnlabelledWalk() {
        if (radio.readState().blockingStatus != null) return uiState.openTab(Tab.HARDWARE)
        session.walker?.run { setPosition(position.copy(floor = map.floor)) }
        surveyor.startUnlabelledWalk(map.floor)
    }

    private fun setMode(mode: SurveyMode) {
        if (mode != uiState.surveyMode) surveyor.pause()
        uiState.surveyMode = mode
        draw()
    }

    private fun draw() {
        val state = surveyor.state.value
        val batches = surefix.store.batches.value.filter { session.ownsSurvey(it.survey) }
        val rejectedCount = batches.count { it.status == UploadStatus.REJECTED }
        map.show(Overlay(surveyProgress = surveyProgress, survey = state), formatInstruction(state))
        for ((mode, buttonId) in MODE_BUTTON_IDS) view.findChild(buttonId).isSelected = mode == uiState.surveyMode
        view.bindText(R.id.pause, getString(if (canStart) R.string.start else R.string.pause))
        view.findChild(R.id.pause).isEnabled = state !is SurveyState.Idle || (canStart && surveyProgress != null)
        view.findChild(R.id.undo).isEnabled = batches.any { it.status == UploadStatus.HELD }
        view.findChild(R.id.finish).isEnabled = surveyor.survey != null || state is SurveyState.Unlabelled
        val errorMessage = when {
            surveyProgress == null -> session.site.errorMessage.value ?: getString(R.string.loading_site)
            rejectedCount > 0 -> getQuantityString(R.plurals.batches_rejected, rejectedCount)
            else -> session.uploader.errorMessage.value?.let { getString(R.string.kept_on_phone, it) }
        }
        bindError(radio, errorMessage)
        val scanCount = batches.filter { it.survey == surveyor.survey }.sumOf { it.summary.scanCount }
        val savedText = getString(R.string.saved_now, getQuantityString(R.plurals.scans, scanCount))
        view.bindText(R.id.saved, savedText.takeIf { scanCount > 0 })
        surveyProgress?.let(::drawCoverage)
    }

    private fun drawCoverage(surveyProgress: SurveyProgress) {
        view.bindText(R.id.place_count, getQuantityString(R.plurals.places, surveyProgress.placeCount))
        val needed = with(surveyProgress) {
            when {
                neededFor90 > 0 -> getString(R.string.needs_both, neededFor90, neededFor95)
                neededFor95 > 0 -> getString(R.string.needs_95, neededFor95)
                else -> getString(R.string.needs_none)
            }
        }
        view.bindText(R.id.needed, needed)
        view.requireViewById<ProgressBar>(R.id.coverage).apply {
            max = surveyProgress.placeCount + surveyProgress.neededFor95
            progress = surveyProgress.placeCount
        }
    }

    private fun formatInstruction(state: SurveyState) = when (state) {
        is SurveyState.Standing -> formatWaitInstruction(state.waitS)
        is SurveyState.Walking -> prefixOutcome(state.outcome, getWalkingInstructionId())
        is SurveyState.Unlabelled -> getString(if (isSimulated) R.string.demo_walk else R.string.walk_unlabelled)
        is SurveyState.Idle -> prefixOutcome(state.outcome, getIdleInstructionId())
    }

    private fun formatWaitInstruction(waitS: Int?) =
        if (waitS == null) getString(R.string.hold_still) else getString(R.string.hold_for_scan, waitS)

    private fun getWalkingInstructionId() = when {
        isSimulated -> R.string.demo_walk_on
        session.odometer.headingDeg == null -> R.string.walk_on_without_steps
        else -> R.string.walk_on
    }

    private fun getIdleInstructionId() = when (uiState.surveyMode) {
        SurveyMode.STANDING -> R.string.tap_point
        SurveyMode.WALKING -> R.string.tap_start
        SurveyMode.UNLABELLED -> R.string.start_unlabelled
    }

    private fun prefixOutcome(outcome: Outcome?, instructionId: Int): String {
        val outcomeId = when (outcome) {
            null -> return getString(instructionId)
            Outcome.SAVED -> R.string.batch_saved
            Outcome.UNDONE -> R.string.batch_undone
            Outcome.NO_SIGNAL -> R.string.no_signal
            Outcome.EMPTY_LEG -> R.string.empty_leg
            Outcome.TOO_FAST -> R.string.too_fast
            Outcome.TOO_LONG -> R.string.too_long
            Outcome.DISK_ERROR -> R.string.disk_full
        }
        return "${getString(outcomeId)} ${getString(instructionId)}"
    }

    private companion object {
        val MODE_BUTTON_IDS = mapOf(
            SurveyMode.STANDING to R.id.standing,
            SurveyMode.WALKING to R.id.walking,
            SurveyMode.UNLABELLED to R.id.unlabelled,
        )
    }
}
