package org.surefix.sdk.testing

import android.Manifest
import android.app.Application
import android.content.Intent
import android.content.pm.PackageManager
import android.location.LocationManager
import android.net.wifi.ScanResult
import android.net.wifi.WifiManager
import android.net.wifi.rtt.RangingRequest
import android.net.wifi.rtt.RangingResultCallback
import android.net.wifi.rtt.WifiRttManager
import android.os.Bundle
import android.os.Looper
import android.os.SystemClock
import org.robolectric.RuntimeEnvironment
import org.robolectric.Shadows.shadowOf
import org.robolectric.annotation.Implementation
import org.robolectric.annotation.Implements
import org.robolectric.annotation.Resetter
import org.robolectric.util.ReflectionHelpers
import org.surefix.sdk.platform.getService
import java.net.InetAddress
import java.net.ServerSocket
import java.time.Duration
import java.util.concurrent.Executor

/** Unlike Robolectric's own shadow, this one shows the request and lets a test respond to it. */
@Implements(WifiRttManager::class)
class ShadowRtt {
    @Implementation
    fun isAvailable() = true

    @Implementation(minSdk = 34)
    fun getRttCharacteristics() =
        Bundle().apply { putBoolean(WifiRttManager.CHARACTERISTICS_KEY_BOOLEAN_NTB_INITIATOR, supportsAz) }

    @Implementation
    fun startRanging(request: RangingRequest, executor: Executor, callback: RangingResultCallback) =
        onRequest(request, callback)

    companion object {
        var supportsAz = false
        var onRequest: (RangingRequest, RangingResultCallback) -> Unit = { _, _ -> }

        @JvmStatic
        @Resetter
        fun reset() {
            supportsAz = false
            onRequest = { _, _ -> }
        }
    }
}

val application: Application get() = RuntimeEnvironment.getApplication()

fun findClosedPort() = ServerSocket(0, 1, InetAddress.getLoopbackAddress()).use { it.localPort }

fun advanceClock(seconds: Double) = repeat((seconds * 20).toInt()) {
    shadowOf(Looper.getMainLooper()).idleFor(Duration.ofMillis(50))
}

fun grantLocation() =
    shadowOf(application)
        .grantPermissions(Manifest.permission.ACCESS_FINE_LOCATION, Manifest.permission.NEARBY_WIFI_DEVICES)

fun setLocationEnabled(on: Boolean) = shadowOf(application.getService<LocationManager>()).setLocationEnabled(on)

fun setRttSupported(isSupported: Boolean) =
    shadowOf(application.packageManager).setSystemFeature(PackageManager.FEATURE_WIFI_RTT, isSupported)

@Suppress("DEPRECATION")
fun createScanResult(bssid: String, ssid: String, advertises: Boolean, advertisesAz: Boolean = false): ScanResult =
    ReflectionHelpers.callConstructor(ScanResult::class.java).apply {
        BSSID = bssid
        SSID = ssid
        level = -55
        frequency = 5180
        centerFreq0 = 5210
        channelWidth = ScanResult.CHANNEL_WIDTH_80MHZ
        timestamp = SystemClock.elapsedRealtime() * 1000
        ReflectionHelpers.setField(this, "flags", (if (advertises) 2L else 0L) + (if (advertisesAz) 4L else 0L))
    }

fun deliverScan(vararg results: ScanResult) {
    shadowOf(application.getService<WifiManager>()).setScanResults(results.toList())
    application.sendBroadcast(
        Intent(WifiManager.SCAN_RESULTS_AVAILABLE_ACTION).putExtra(WifiManager.EXTRA_RESULTS_UPDATED, true),
    )
    advanceClock(0.05)
}

fun deliverOfficeScan() = deliverScan(createScanResult("58:cb:52:d7:b4:d9", "Office", advertises = false))
