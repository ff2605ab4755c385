package org.surefix.sdk.platform

import android.Manifest
import android.content.BroadcastReceiver
import android.content.Context
import android.content.Intent
import android.content.IntentFilter
import android.content.pm.PackageManager
import android.location.LocationManager
import android.net.wifi.ScanResult
import android.net.wifi.WifiManager
import android.net.wifi.rtt.RangingRequest
import android.net.wifi.rtt.RangingResult
import android.net.wifi.rtt.RangingResultCallback
import android.net.wifi.rtt.WifiRttManager
import android.os.Build.VERSION.SDK_INT
import android.os.SystemClock
import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.channels.awaitClose
import kotlinx.coroutines.flow.callbackFlow
import kotlinx.coroutines.flow.map
import kotlinx.coroutines.withContext
import org.surefix.core.diagnostics.DiagnosticsLog
import org.surefix.core.radio.Beacon
import org.surefix.core.radio.Radio
import org.surefix.core.radio.RadioState
import org.surefix.core.radio.RangingOutcome
import org.surefix.core.radio.Scanner
import java.io.File
import kotlin.coroutines.CoroutineContext

/** [WifiManager] and [WifiRttManager] as a [Radio]. Pacing, retries and filtering are left to the core. */
@Suppress("DEPRECATION") // startScan has no successor, and those of SSID and isScanAlwaysAvailable are too new.
internal class AndroidRadio(
    private val context: Context,
    private val log: DiagnosticsLog,
    private val io: CoroutineContext,
) : Radio {
    private val wifi = context.getService<WifiManager>()
    private val location = context.getService<LocationManager>()
    private val rtt = when {
        !context.packageManager.hasSystemFeature(PackageManager.FEATURE_WIFI_RTT) -> null
        else -> context.getSystemService(Context.WIFI_RTT_RANGING_SERVICE) as WifiRttManager?
    }
    private val hiddenNetworks by lazy {
        HiddenNetworks(wifi, File(context.noBackupFilesDir, "surefix/hidden-networks.json"))
    }

    /** A request names an AP by its scan result, which holds the channel. */
    private val scanResultsByAp = HashMap<String, ScanResult>()

    override fun nowMs() = SystemClock.elapsedRealtime()

    override fun readState(): RadioState {
        val isRttAvailable = rtt?.isAvailable == true
        return RadioState(
            locationPermitted = context.isGranted(Manifest.permission.ACCESS_FINE_LOCATION),
            nearbyPermitted = SDK_INT < 33 || context.isGranted(Manifest.permission.NEARBY_WIFI_DEVICES),
            locationOn = location.isLocationEnabled,
            wifiOn = wifi.isWifiEnabled || wifi.isScanAlwaysAvailable,
            hasRtt = rtt != null,
            rttAvailable = isRttAvailable,
            canProbe = SDK_INT >= 33,
            supportsAz = if (isRttAvailable) supportsAz() else null,
            scansThrottled = SDK_INT < 30 || wifi.isScanThrottleEnabled,
            maxPeers = if (rtt == null) 1 else RangingRequest.getMaxPeers(),
        )
    }

    /** Returns what the Wi-Fi chip says of its ranging. Empty before Android 14. */
    fun getCharacteristics(): Map<String, String> {
        val bundle = (if (SDK_INT >= 34) rtt?.rttCharacteristics else null) ?: return emptyMap()
        return bundle.keySet().associateWith { "${bundle.get(it)}" }
    }

    override suspend fun startScan() = withContext(io) { callIfPermitted("startScan") { wifi.startScan() } == true }

    /** Android broadcasts only complete scans, but merges partial ones into `getScanResults` between broadcasts. */
    override fun observeScans() = callbackFlow {
        val receiver = object : BroadcastReceiver() {
            override fun onReceive(context: Context, intent: Intent) {
                trySend(intent.getBooleanExtra(WifiManager.EXTRA_RESULTS_UPDATED, true))
            }
        }
        context.registerReceiver(receiver, IntentFilter(WifiManager.SCAN_RESULTS_AVAILABLE_ACTION))
        awaitClose { context.unregisterReceiver(receiver) }
    }.map { isUpdated -> if (isUpdated) readScan() else null }

    override suspend fun readCachedBeacons() = readScan().orEmpty()

    override suspend fun range(aps: List<String>): List<RangingOutcome>? {
        val outcomes = CompletableDeferred<List<RangingOutcome>?>()
        val callback = object : RangingResultCallback() {
            override fun onRangingResults(results: List<RangingResult>) {
                log.addMessage("onRangingResults", results.toString())
                outcomes.complete(results.mapNotNull { it.toOutcome() })
            }

            override fun onRangingFailure(code: Int) {
                log.addMessage("onRangingFailure", "code $code")
                outcomes.complete(null)
            }
        }
        try {
            val request = createRequest(aps.mapNotNull(scanResultsByAp::get))
            callIfPermitted("startRanging") { rtt?.startRanging(request, context.mainExecutor, callback) }
                ?: return null
        } catch (error: IllegalArgumentException) {
            // The request has no peer, or a channel on which the platform cannot range.
            log.addMessage("startRanging", error.toString())
            return null
        }
        return outcomes.await()
    }

    private fun createRequest(peers: List<ScanResult>): RangingRequest {
        val builder = RangingRequest.Builder()
        for (peer in peers) {
            try {
                if (peer.is80211mcResponder || (peer.isAzResponder && supportsAz() == true)) {
                    builder.addAccessPoint(peer)
                } else if (SDK_INT >= 33) {
                    builder.addResponder(createMcResponder(peer))
                }
            } catch (error: IllegalArgumentException) {
                // One AP whose beacon is inconsistent must not cost the ranges of the others.
                log.addMessage("addResponder", "${peer.BSSID}: $error")
            }
        }
        return builder.build()
    }

    /** Hundreds of results take the platform tens of milliseconds to copy, so they are read off the main thread. */
    private suspend fun readScan(): List<Beacon>? {
        val (allResults, isHidden) = withContext(io) {
            callIfPermitted("getScanResults") { wifi.scanResults.orEmpty() to hiddenNetworks.createMatcher() }
        } ?: return null
        val results = allResults.filter { it.BSSID != null && it.level in VALID_RSSI_DBM }
        scanResultsByAp.values.removeAll { nowMs() - it.seenAtMs > Scanner.RETENTION_MS }
        results.associateByTo(scanResultsByAp) { it.BSSID.lowercase() }
        return results.map {
            Beacon(
                ap = it.BSSID.lowercase(),
                ssid = it.name.takeUnless(isHidden).orEmpty(),
                rssiDbm = it.level,
                frequencyMhz = it.frequency,
                seenAtMs = it.seenAtMs,
                advertisesRtt = it.is80211mcResponder || it.isAzResponder,
                isAzOnly = it.isAzResponder && !it.is80211mcResponder,
            )
        }
    }

    private fun supportsAz() = when {
        SDK_INT < 35 -> null
        else -> rtt?.rttCharacteristics?.getBoolean(WifiRttManager.CHARACTERISTICS_KEY_BOOLEAN_NTB_INITIATOR)
    }

    private val ScanResult.seenAtMs get() = timestamp / 1000

    private val ScanResult.isAzResponder get() = SDK_INT >= 35 && is80211azNtbResponder

    /** A hidden network may send zero bytes. A name that cannot be read might end in `_nomap`, so it is hidden too. */
    private val ScanResult.name get() = SSID.orEmpty().trim('\u0000').takeIf { it != "<unknown ssid>" }.orEmpty()

    /** Returns null if the permission for [call] is missing. It can be withdrawn at any moment. */
    private inline fun <T> callIfPermitted(name: String, call: () -> T): T? = try {
        call()
    } catch (error: SecurityException) {
        log.addMessage(name, error.toString())
        null
    }
}
