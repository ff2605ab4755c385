package org.surefix.core.locate

import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.Job
import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.MutableStateFlow
import kotlinx.coroutines.flow.asStateFlow
import kotlinx.coroutines.flow.update
import kotlinx.coroutines.launch
import org.surefix.core.motion.Odometer
import org.surefix.core.motion.extrapolate
import org.surefix.core.radio.RangingFailure
import org.surefix.core.radio.RangingOutcome
import org.surefix.core.radio.Receiver
import org.surefix.core.radio.createReadings
import org.surefix.core.radio.twoSided
import org.surefix.core.server.Fix
import org.surefix.core.server.LocateRequest
import org.surefix.core.server.ServerError
import org.surefix.core.server.SiteApi
import java.io.IOException

data class LocateState(
    val isRunning: Boolean = false,
    val confidence: Double = 0.9,
    /** Whether the site's admins see this phone in their live view. Off at every start of the app. */
    val isSharing: Boolean = false,
    val fix: Fix? = null,
    val fixAtMs: Long = 0,
    /** The ranges behind [fix]. */
    val outcomes: List<RangingOutcome> = emptyList(),
    /** The age of the passive scan behind [fix], when it was sent. */
    val scanAgeS: Double? = null,
    /** Why the server gave no newer fix. */
    val error: IOException? = null,
) {
    val errorMessage get() = error?.message
}

/** Requests one fix per second, with ranges to the last fix's `range_next` and the last passive scan. */
class Locator(
    private val receiver: Receiver,
    private val odometer: Odometer,
    private val api: SiteApi,
    private val scope: CoroutineScope,
    private val device: String,
    /** The name under which the position is shown while [LocateState.isSharing] is on. */
    var shareName: String,
) {
    private val mutableState = MutableStateFlow(LocateState())
    private var job: Job? = null
    private var track = ""

    /** The time of the request that returned [track]. Movement counts from it, so a failed request loses none. */
    private var trackAtMs = 0L
    private var rangeNext = emptyList<String>()

    val state = mutableState.asStateFlow()

    fun setConfidence(confidence: Double) = mutableState.update { it.copy(confidence = confidence) }

    fun setSharing(isSharing: Boolean) = mutableState.update { it.copy(isSharing = isSharing) }

    /** Returns the last fix, advanced to the present by dead reckoning while the locator is running. */
    fun getCurrentFix(): Fix? = with(mutableState.value) {
        if (!isRunning || fix == null) return fix
        val nowMs = receiver.radio.nowMs()
        val movement = odometer.getMovement(fixAtMs, nowMs)
        val extrapolated = fix.extrapolate(movement, (nowMs - fixAtMs) / 1000.0)
        if (movement == null || extrapolated.point == fix.point) return extrapolated
        val scale = fix.strideScale ?: 1.0
        extrapolated.copy(wgs84 = fix.wgs84?.translate(scale * movement.eastM, scale * movement.northM))
    }

    fun start() {
        if (mutableState.value.isRunning) return
        mutableState.update { LocateState(isRunning = true, it.confidence, it.isSharing) }
        track = ""
        rangeNext = emptyList()
        job = scope.launch {
            launch { odometer.run() }
            val originMs = receiver.radio.nowMs()
            while (true) {
                val startMs = receiver.radio.nowMs()
                val intervalMs = runRound(originMs)
                delay((startMs + intervalMs - receiver.radio.nowMs()).coerceAtLeast(MIN_DELAY_MS))
                if (track.isNotEmpty()) odometer.waitWhileStationary(STATIONARY_PERIOD_MS - PERIOD_MS)
            }
        }
    }

    fun stop() {
        job?.cancel()
        mutableState.update { it.copy(isRunning = false, error = null) }
    }

    /** Returns how long after its start the next round is due. */
    private suspend fun runRound(originMs: Long): Long {
        val radio = receiver.radio.readState()
        if (!radio.canScan) return PERIOD_MS
        receiver.scanner.scanIfDue(eager = rangeNext.isEmpty())
        val outcomes = receiver.ranger.range(rangeNext.mapNotNull(receiver.scanner::findBeacon))
            .map { it.twoSided ?: it as? RangingFailure ?: RangingFailure(it.ap, status = 0) }
        val beacons = receiver.scanner.getLatestScan()
        val atMs = receiver.radio.nowMs()
        val movement = if (track.isEmpty()) null else odometer.getMovement(trackAtMs, atMs)
        if (beacons.isEmpty() && outcomes.isEmpty() && movement == null) return PERIOD_MS
        val request = LocateRequest(
            readings = createReadings(beacons, outcomes, atMs),
            confidence = mutableState.value.confidence,
            device = device,
            ranges = 0.takeUnless { radio.canRange },
            tS = (atMs - originMs) / 1000.0,
            track = track,
            shareAs = shareName.takeIf { mutableState.value.isSharing },
            eastM = movement?.eastM,
            northM = movement?.northM,
            steps = movement?.steps,
        )
        return try {
            val fix = api.locate(request)
            fix.track?.let {
                track = it
                trackAtMs = atMs
            }
            rangeNext = fix.rangeNext
            val scanAgeS = request.readings.mapNotNull { it.ageS }.minOrNull()
            mutableState.update {
                it.copy(fix = fix, fixAtMs = atMs, outcomes = outcomes, scanAgeS = scanAgeS, error = null)
            }
            PERIOD_MS
        } catch (error: IOException) {
            // The track token may be what is invalid, so the next request starts a new track.
            if (error is ServerError && error.isInvalidRequest) track = ""
            // Ranges that nobody receives would only use up airtime.
            rangeNext = emptyList()
            mutableState.update { it.copy(error = error) }
            RETRY_MS
        }
    }

    private companion object {
        /** A person walks about a metre in this time, which is the error of a good fix. */
        const val PERIOD_MS = 1_000L

        /** A stationary phone gains little from more ranges, which cost airtime and battery. */
        const val STATIONARY_PERIOD_MS = 4_000L

        /** Limits the load on a server that is overloaded or starting. */
        const val RETRY_MS = 3_000L

        /** Lets other users of the radio send a request after a slow round. */
        const val MIN_DELAY_MS = 100L
    }
}
