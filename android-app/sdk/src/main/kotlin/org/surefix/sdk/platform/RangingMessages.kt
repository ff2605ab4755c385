package org.surefix.sdk.platform

import android.net.wifi.ScanResult
import android.net.wifi.rtt.RangingResult
import android.net.wifi.rtt.ResponderConfig
import android.os.Build.VERSION.SDK_INT
import org.surefix.core.radio.Range
import org.surefix.core.radio.RangingFailure
import org.surefix.core.radio.RangingOutcome
import org.surefix.core.radio.RttMode
import org.surefix.core.server.Wgs84
import kotlin.math.abs

/** Android reports values outside this range when the signal strength is unknown. */
internal val VALID_RSSI_DBM = -127..-1

private val BAND_5_GHZ_MHZ = 4_900..5_924

/**
 * Returns a configuration that ranges [result] by 802.11mc although it does not advertise that. Needs Android 13.
 *
 * `addAccessPoint` would range it one-sided. The builder has no defaults from the scan, so each field is copied.
 */
internal fun createMcResponder(result: ScanResult): ResponderConfig {
    val scanned = ResponderConfig.fromScanResult(result)
    // An 802.11az AP is given the HE preamble, which 802.11mc allows only on 6 GHz.
    val maxPreamble = when {
        result.frequency in BAND_5_GHZ_MHZ -> ScanResult.PREAMBLE_VHT
        result.frequency < BAND_5_GHZ_MHZ.first -> ScanResult.PREAMBLE_HT
        else -> scanned.preamble
    }
    return ResponderConfig.Builder()
        .setMacAddress(checkNotNull(scanned.macAddress))
        .setFrequencyMhz(scanned.frequencyMhz)
        .setCenterFreq0Mhz(scanned.centerFreq0Mhz)
        .setCenterFreq1Mhz(scanned.centerFreq1Mhz)
        .setChannelWidth(scanned.channelWidth)
        .setPreamble(minOf(scanned.preamble, maxPreamble))
        .set80211mcSupported(true)
        .build()
}

/** On a failed result, every getter of a measurement throws. */
internal fun RangingResult.toOutcome(): RangingOutcome? {
    val ap = macAddress?.toString() ?: return null
    if (SDK_INT >= 37 && status == RangingResult.STATUS_BUSY_TRY_LATER) {
        return RangingFailure(ap, status, retryAfterDurationMillis.toLong())
    }
    if (status != RangingResult.STATUS_SUCCESS) return RangingFailure(ap, status)
    val mode = when {
        SDK_INT >= 35 && is80211azNtbMeasurement -> RttMode.AZ
        SDK_INT < 31 || is80211mcMeasurement -> RttMode.MC
        else -> RttMode.ONE_SIDED
    }
    return Range(
        ap = ap,
        distanceM = distanceMm / 1000.0,
        stdM = (distanceStdDevMm / 1000.0).takeIf { it >= 0 },
        rssiDbm = rssi.takeIf { it in VALID_RSSI_DBM },
        successes = numSuccessfulMeasurements,
        attempts = numAttemptedMeasurements,
        mode = mode,
        atMs = rangingTimestampMillis,
        apLocation = readApLocation(),
    )
}

/** The coordinates are whatever was configured on the AP, and the server would refuse a batch with impossible ones. */
private fun RangingResult.readApLocation(): Wgs84? {
    val location = (if (SDK_INT >= 29) unverifiedResponderLocation else null) ?: return null
    if (!location.isLciSubelementValid) return null
    return Wgs84(location.latitude, location.longitude).takeIf { abs(it.latDeg) <= 90 && abs(it.lonDeg) <= 180 }
}
