package org.surefix.core.radio

import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.CoroutineStart
import kotlinx.coroutines.Job
import kotlinx.coroutines.channels.Channel
import kotlinx.coroutines.delay
import kotlinx.coroutines.launch
import kotlinx.coroutines.withTimeoutOrNull

/** Passive scans for the whole app, paced to stay within Android's four in two minutes. */
class Scanner(private val radio: Radio, private val scope: CoroutineScope) {
    private val beaconsByAp = HashMap<String, Beacon>()

    /** A hidden network that the phone has saved shows its name in some scans only, so one sighting is remembered. */
    private val privateAps = LinkedHashSet<String>()
    private val scanOutcomes = Channel<Boolean>(Channel.CONFLATED)
    private var latestScan = emptyList<Beacon>()
    private var startedAtMs: Long? = null
    private var lastUsedAtMs = 0L
    private var lastScanFailed = false
    private var scanJob: Job? = null
    private var subscription: Job? = null

    /** False until the first complete scan has been received. */
    var hasScan = false
        private set

    val isScanning get() = scanJob?.isActive == true

    /** How long until the next scan. An [eager] caller scans faster where the throttle is switched off. */
    fun getWaitMs(eager: Boolean): Long {
        val isShort = lastScanFailed || (eager && !radio.readState().scansThrottled)
        val intervalMs = if (isShort) SHORT_INTERVAL_MS else THROTTLED_INTERVAL_MS
        return startedAtMs?.let { (it + intervalMs - radio.nowMs()).coerceAtLeast(0) } ?: 0
    }

    /** Starts a scan in the background if one is due. Scans are received for as long as this keeps being called. */
    fun scanIfDue(eager: Boolean) {
        lastUsedAtMs = radio.nowMs()
        if (subscription?.isActive != true) subscription = subscribeUntilIdle()
        if (isScanning || getWaitMs(eager) > 0 || !radio.readState().canScan) return
        startedAtMs = radio.nowMs()
        val _ = scanOutcomes.tryReceive() // Discards the outcome of an earlier scan by another app.
        scanJob = scope.launch {
            lastScanFailed = withTimeoutOrNull(SCAN_TIMEOUT_MS) { radio.startScan() && scanOutcomes.receive() } != true
        }
    }

    /** Returns the last complete scan, strongest first, without networks that are hidden or have opted out. */
    fun getLatestScan(): List<Beacon> {
        val oldestMs = radio.nowMs() - MAX_SCAN_AGE_MS
        return latestScan.filter { it.seenAtMs >= oldestMs }
    }

    /** Returns the APs seen within the throttle's window, for when the throttle has not yet allowed a scan. */
    fun getRecentBeacons(): List<Beacon> {
        val oldestMs = radio.nowMs() - MAX_SCAN_AGE_MS
        return beaconsByAp.values.filter { it.seenAtMs >= oldestMs }.sortedByDescending { it.rssiDbm }
    }

    /** Returns the last sighting of [ap]. Only an AP that has one can be ranged, as a request needs its channel. */
    fun findBeacon(ap: String) = beaconsByAp[ap]?.takeIf { radio.nowMs() - it.seenAtMs <= RETENTION_MS }

    private fun subscribeUntilIdle() = scope.launch(start = CoroutineStart.UNDISPATCHED) {
        val collector = launch(start = CoroutineStart.UNDISPATCHED) {
            launch { rememberBeacons(radio.readCachedBeacons()) }
            radio.observeScans().collect { beacons ->
                if (beacons != null) recordScan(beacons)
                scanOutcomes.send(beacons != null)
            }
        }
        while (radio.nowMs() - lastUsedAtMs < IDLE_TIMEOUT_MS) delay(IDLE_TIMEOUT_MS)
        collector.cancel()
    }

    private fun recordScan(beacons: List<Beacon>) {
        hasScan = true
        rememberBeacons(beacons)
        latestScan = beacons.filter { it.ap in beaconsByAp }.sortedByDescending { it.rssiDbm }.distinctBy { it.ap }
    }

    private fun rememberBeacons(beacons: List<Beacon>) {
        for (beacon in beacons.filter { it.isPrivate }) {
            privateAps -= beacon.ap // Moves it to the end, which is evicted last.
            privateAps += beacon.ap
            beaconsByAp -= beacon.ap
        }
        beacons.filter { it.ap !in privateAps }.associateByTo(beaconsByAp) { it.ap }
        while (privateAps.size > MAX_PRIVATE_APS) privateAps -= privateAps.first()
        beaconsByAp.values.removeAll { radio.nowMs() - it.seenAtMs > RETENTION_MS }
    }

    companion object {
        /** APs seldom change channel, so an old sighting is still worth a ranging request. */
        const val RETENTION_MS = 30 * 60_000L

        /** A quarter of Android's two-minute window, with a margin. */
        private const val THROTTLED_INTERVAL_MS = 30_500L

        /** About the duration of a scan. */
        private const val SHORT_INTERVAL_MS = 4_000L

        /** Three times the duration of a scan of 2.4, 5 and 6 GHz. */
        private const val SCAN_TIMEOUT_MS = 12_000L

        /** Longer than [SCAN_TIMEOUT_MS], so that a scan in progress is received. */
        private const val IDLE_TIMEOUT_MS = 15_000L

        /** One whole window of the throttle. */
        private const val MAX_SCAN_AGE_MS = 120_000L

        /** Bounds the memory of a process that runs for days, at about 2 MB. */
        private const val MAX_PRIVATE_APS = 20_000
    }
}
