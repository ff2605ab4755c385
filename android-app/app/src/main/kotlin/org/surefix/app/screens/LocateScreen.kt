package org.surefix.app.screens

import android.Manifest
import android.os.Build.VERSION.SDK_INT
import android.widget.SeekBar
import android.widget.Switch
import kotlinx.coroutines.CoroutineScope
import org.surefix.app.LocateService
import org.surefix.app.MainActivity
import org.surefix.app.R
import org.surefix.app.plan.FloorMap
import org.surefix.app.plan.Overlay
import org.surefix.core.Session
import org.surefix.core.locate.LocateState
import org.surefix.core.motion.toSiteHeadingDeg
import org.surefix.core.radio.Range
import org.surefix.core.radio.blockingStatus
import org.surefix.sdk.platform.isGranted
import kotlin.math.roundToInt

class LocateScreen(activity: MainActivity, private val session: Session) : Screen(activity, R.layout.locate) {
    private val locator = session.locator
    private val radio = session.receiver.radio
    private val map = FloorMap(this, session) { session.walker?.walkTo(it) }
    private var followedFloor: Int? = null

    override fun CoroutineScope.start() {
        map.start(this)
        view.setOnClick(R.id.toggle) { if (locator.state.value.isRunning) locator.stop() else startLocating() }
        view.requireViewById<Switch>(R.id.share).apply {
            isChecked = locator.state.value.isSharing
            setOnCheckedChangeListener { _, isChecked ->
                locator.setSharing(isChecked)
                if (isChecked) session.refresh() // An admin may have switched history on since the site was loaded.
            }
        }
        view.requireViewById<SeekBar>(R.id.confidence).apply {
            max = CONFIDENCES.lastIndex
            progress = CONFIDENCES.indexOf(locator.state.value.confidence)
            setOnSeekBarChangeListener(
                object : SeekBar.OnSeekBarChangeListener {
                    override fun onProgressChanged(bar: SeekBar, step: Int, byUser: Boolean) =
                        locator.setConfidence(CONFIDENCES[step])

                    override fun onStartTrackingTouch(bar: SeekBar) = Unit

                    override fun onStopTrackingTouch(bar: SeekBar) = Unit
                },
            )
        }
        redrawOn(locator.state, createTicker(250)) { draw(locator.state.value) }
    }

    private fun startLocating() {
        if (radio.readState().blockingStatus != null) return uiState.openTab(Tab.HARDWARE)
        // Android grants a location service only with the real permission. The demo needs neither.
        if (surefix.phone.radio.readState().run { !locationPermitted || !locationOn }) return locator.start()
        LocateService.start(activity)
        if (SDK_INT >= 33 && !activity.isGranted(Manifest.permission.POST_NOTIFICATIONS)) {
            activity.requestPermissions(arrayOf(Manifest.permission.POST_NOTIFICATIONS), MainActivity.OPTIONAL_REQUEST)
        }
    }

    private fun draw(state: LocateState) {
        val site = session.site.snapshot.value?.site
        val ageS = (radio.nowMs() - state.fixAtMs) / 1000
        val isStale = ageS >= STALE_AGE_S || !state.isRunning
        val fix = locator.getCurrentFix()
        val headingDeg = session.odometer.headingDeg?.takeIf { state.isRunning }
        // Follows the phone to another floor, but lets the user look at any floor meanwhile.
        fix?.point?.floor?.takeIf { it != followedFloor }?.let {
            followedFloor = it
            map.floor = it
        }
        val overlay = Overlay(fix = fix, headingDeg = fix?.toSiteHeadingDeg(headingDeg), isStale = isStale)
        map.show(overlay, getString(R.string.demo_walk).takeIf { session.walker != null })
        view.bindText(R.id.headline, activity.formatHeadline(state, site))
        // While fixes arrive, the text gives the server's radius, which does not change with every step.
        val isExtrapolated = isStale && fix != state.fix
        val describedFix = if (isExtrapolated) fix else state.fix
        val uncertainty = describedFix?.let { activity.formatUncertainty(it, site, isExtrapolated) }
        view.bindText(R.id.uncertainty, uncertainty ?: getString(R.string.locate_hint))
        view.bindText(R.id.age, fix?.let { formatAge(ageS) }, if (isStale) R.color.warning else R.color.success)
        view.bindText(R.id.heading, headingDeg?.let(activity::formatHeading))
        // Empty and not hidden, so that the map keeps its size.
        view.bindText(R.id.ranging, if (fix == null || isStale) "" else formatRanging(state))
        bindError(radio, state.errorMessage)
        view.bindText(R.id.confidence_value, getString(R.string.percent, (100 * state.confidence).roundToInt()))
        val sharingLabel = site?.historyDays?.let { getQuantityString(R.plurals.share_with_history, it) }
        view.bindText(R.id.share, sharingLabel ?: getString(R.string.share_live))
        view.bindText(R.id.toggle, getString(if (state.isRunning) R.string.stop else R.string.start_locating))
        view.keepScreenOn = state.isRunning
    }

    private fun formatAge(seconds: Long) = when {
        seconds < 120 -> getString(R.string.seconds_ago, seconds)
        else -> getString(R.string.minutes_ago, seconds / 60)
    }

    private fun formatRanging(state: LocateState): String {
        val ranges = state.outcomes.joinToString {
            val range = if (it is Range) getString(R.string.metres, it.distanceM) else getString(R.string.no_response)
            "…${it.ap.takeLast(5)} $range"
        }
        val source = if (ranges.isEmpty()) getString(R.string.rssi_only) else getString(R.string.ranging, ranges)
        return state.scanAgeS?.let { getString(R.string.with_scan_age, source, it.roundToInt()) } ?: source
    }

    private companion object {
        val CONFIDENCES = listOf(0.5, 0.7, 0.8, 0.9, 0.95, 0.99)

        /** A stationary phone requests a fix every 4 s, and the response takes time too. */
        const val STALE_AGE_S = 6
    }
}
