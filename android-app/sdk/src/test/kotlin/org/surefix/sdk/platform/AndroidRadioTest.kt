package org.surefix.sdk.platform

import android.content.Intent
import android.net.MacAddress
import android.net.wifi.ScanResult
import android.net.wifi.WifiInfo
import android.net.wifi.WifiManager
import android.net.wifi.rtt.RangingResult
import android.net.wifi.rtt.ResponderConfig
import android.os.Build.VERSION.SDK_INT
import kotlinx.coroutines.Job
import kotlinx.coroutines.flow.toList
import kotlinx.coroutines.launch
import org.junit.runner.RunWith
import org.robolectric.RobolectricTestRunner
import org.robolectric.Shadows.shadowOf
import org.robolectric.annotation.Config
import org.robolectric.util.ReflectionHelpers
import org.surefix.core.diagnostics.DiagnosticEvent.Message
import org.surefix.core.diagnostics.DiagnosticsLog
import org.surefix.core.radio.Beacon
import org.surefix.core.radio.Range
import org.surefix.core.radio.RangingFailure
import org.surefix.core.radio.RttMode
import org.surefix.sdk.createMainScope
import org.surefix.sdk.testing.ShadowRtt
import org.surefix.sdk.testing.advanceClock
import org.surefix.sdk.testing.application
import org.surefix.sdk.testing.createScanResult
import org.surefix.sdk.testing.deliverScan
import org.surefix.sdk.testing.grantLocation
import org.surefix.sdk.testing.setRttSupported
import kotlin.coroutines.EmptyCoroutineContext
import kotlin.test.BeforeTest
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertFalse
import kotlin.test.assertNull
import kotlin.test.assertTrue

@RunWith(RobolectricTestRunner::class)
class AndroidRadioTest {
    private val responderAp = "58:cb:52:d7:b4:d9"
    private val hiddenAp = "30:23:03:87:1a:02"
    private val log = DiagnosticsLog { 0 }
    private val scans = ArrayList<List<Beacon>?>()
    private val wifi get() = application.getService<WifiManager>()
    private lateinit var radio: AndroidRadio
    private lateinit var subscription: Job

    @BeforeTest
    fun deliverTwoAps() {
        setRttSupported(true)
        grantLocation()
        subscribeNewRadio()
        deliverScan(
            createScanResult(responderAp.uppercase(), "Office", true),
            createScanResult(hiddenAp, "\u0000\u0000", false),
        )
    }

    private fun subscribeNewRadio() {
        radio = AndroidRadio(application, log, EmptyCoroutineContext)
        subscription = createMainScope().launch { radio.observeScans().toList(scans) }
        advanceClock(0.1)
    }

    private fun requestPeer(ap: String): ResponderConfig {
        var peers = emptyList<ResponderConfig>()
        ShadowRtt.onRequest = { request, callback ->
            peers = ReflectionHelpers.getField(request, "mRttPeers")
            callback.onRangingResults(emptyList())
        }
        assertEquals(emptyList(), awaitResult { radio.range(listOf(ap)) })
        return peers.single()
    }

    private fun <T> awaitResult(call: suspend () -> T): T {
        var result: Result<T>? = null
        createMainScope().launch { result = runCatching { call() } }
        advanceClock(0.1)
        return checkNotNull(result) { "it never returned" }.getOrThrow()
    }

    private fun createResult(ap: String) = RangingResult.Builder().setMacAddress(MacAddress.fromString(ap))
        .setStatus(RangingResult.STATUS_SUCCESS).setDistanceMm(-420).setDistanceStdDevMm(150).setRssi(-48)
        .setNumAttemptedMeasurements(8).setNumSuccessfulMeasurements(7).setRangingTimestampMillis(1234)

    private fun stubResults(vararg results: RangingResult.Builder) {
        ShadowRtt.onRequest = { _, callback -> callback.onRangingResults(results.map { it.build() }) }
    }

    @Test
    fun `scan results come in milliseconds and lower case`() {
        val seenAtMs = radio.nowMs() - 50
        val expected = listOf(
            Beacon(responderAp, "Office", -55, 5180, seenAtMs, true),
            Beacon(hiddenAp, "", -55, 5180, seenAtMs, false),
        )
        assertEquals(expected, scans.single())
        assertEquals(listOf(true, SDK_INT >= 33), with(radio.readState()) { listOf(canRange, canProbe) })
    }

    @Test
    fun `scans follow the broadcast, so a partial scan in the platform's cache is not read`() {
        shadowOf(wifi).setScanResults(listOf(createScanResult(hiddenAp, "Partial", false)))
        application.sendBroadcast(
            Intent(WifiManager.SCAN_RESULTS_AVAILABLE_ACTION).putExtra(WifiManager.EXTRA_RESULTS_UPDATED, false),
        )
        advanceClock(5.0)
        assertEquals(listOf(2, null), scans.map { it?.size })
        assertTrue(awaitResult { radio.startScan() })
        shadowOf(wifi).setStartScanSucceeds(false)
        assertFalse(awaitResult { radio.startScan() })
        val receiverCount = shadowOf(application).registeredReceivers.size
        subscription.cancel()
        advanceClock(0.1)
        assertEquals(receiverCount - 1, shadowOf(application).registeredReceivers.size)
    }

    @Test
    @Config(sdk = [37])
    fun `a hidden network that the phone has joined has no name, also after a restart`() {
        fun scanNames(): List<String> {
            deliverScan(createScanResult(responderAp, "Office", true), createScanResult(hiddenAp, "Secret", false))
            return scans.last()!!.map { it.ssid }
        }
        assertEquals(listOf("Office", "Secret"), scanNames())
        val connection = WifiInfo.Builder().setSsid("Secret".toByteArray()).build()
        ReflectionHelpers.setField(connection, "mIsHiddenSsid", true)
        shadowOf(wifi).setConnectionInfo(connection)
        assertEquals(listOf("Office", ""), scanNames())
        shadowOf(wifi).setConnectionInfo(WifiInfo.Builder().build())
        subscription.cancel()
        subscribeNewRadio()
        assertEquals(listOf("Office", ""), scanNames())
    }

    @Test
    @Config(sdk = [37])
    fun `an AP with only 802_11az is asked for 802_11mc by a phone without az`() {
        val result = createScanResult(responderAp, "Office", advertises = false, advertisesAz = true)
        val heCapabilities = ScanResult.InformationElement(255, 35, ByteArray(0))
        ReflectionHelpers.setField(result, "informationElements", arrayOf(heCapabilities))
        deliverScan(result)
        assertTrue(scans.last()!!.single().isAzOnly)
        with(requestPeer(responderAp)) {
            assertTrue(is80211mcSupported && !is80211azNtbSupported && preamble == ScanResult.PREAMBLE_VHT)
        }
        ShadowRtt.supportsAz = true
        assertTrue(requestPeer(responderAp).is80211azNtbSupported)
    }

    @Test
    @Config(sdk = [37])
    fun `a busy AP's retry delay is passed on`() {
        stubResults(
            createResult(responderAp).setStatus(RangingResult.STATUS_BUSY_TRY_LATER).setRetryAfterDurationMillis(2_000),
        )
        assertEquals(listOf(RangingFailure(responderAp, 12, 2_000)), awaitResult { radio.range(listOf(responderAp)) })
    }

    @Test
    fun `a failed request and a withdrawn permission give null`() {
        ShadowRtt.onRequest = { _, callback -> callback.onRangingFailure(2) }
        assertNull(awaitResult { radio.range(listOf(responderAp)) })
        ShadowRtt.onRequest = { _, _ -> throw SecurityException() }
        assertNull(awaitResult { radio.range(listOf(responderAp)) })
        val messages = log.createReport(emptyMap(), radio.readState()).events.filterIsInstance<Message>()
        assertEquals(listOf("code 2", "java.lang.SecurityException"), messages.map { it.text })
    }

    @Test
    @Config(sdk = [37])
    fun `results are converted, and a failed one is not read`() {
        stubResults(
            createResult(hiddenAp).setStatus(RangingResult.STATUS_FAIL),
            createResult(responderAp).set80211mcMeasurement(true),
        )
        val expected = listOf(RangingFailure(hiddenAp, 1), Range(responderAp, -0.42, 0.15, -48, 7, 8, RttMode.MC, 1234))
        assertEquals(expected, awaitResult { radio.range(listOf(responderAp, hiddenAp)) })
        stubResults(createResult(responderAp).set80211azNtbMeasurement(true), createResult(hiddenAp))
        assertEquals(
            listOf(RttMode.AZ, RttMode.ONE_SIDED),
            awaitResult {
                radio.range(listOf(responderAp, hiddenAp))
            }!!.map { (it as Range).mode },
        )
    }

    @Test
    @Config(sdk = [37])
    fun `an AP that does not advertise is asked two-sided, on its own channel`() {
        with(requestPeer(hiddenAp)) {
            assertTrue(is80211mcSupported)
            assertEquals(listOf(5180, 5210), listOf(frequencyMhz, centerFreq0Mhz))
            assertEquals(
                listOf(ScanResult.CHANNEL_WIDTH_80MHZ, ScanResult.PREAMBLE_VHT),
                listOf(channelWidth, preamble),
            )
        }
    }
}
