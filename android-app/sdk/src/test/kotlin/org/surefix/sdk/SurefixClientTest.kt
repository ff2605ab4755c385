package org.surefix.sdk

import android.os.Build.VERSION.SDK_INT
import mockwebserver3.Dispatcher
import mockwebserver3.MockResponse
import mockwebserver3.MockWebServer
import mockwebserver3.RecordedRequest
import org.junit.runner.RunWith
import org.robolectric.RobolectricTestRunner
import org.robolectric.annotation.Config
import org.surefix.core.json
import org.surefix.core.server.LocateRequest
import org.surefix.sdk.testing.FakeSensors
import org.surefix.sdk.testing.advanceClock
import org.surefix.sdk.testing.application
import org.surefix.sdk.testing.deliverOfficeScan
import org.surefix.sdk.testing.findClosedPort
import org.surefix.sdk.testing.grantLocation
import org.surefix.sdk.testing.setLocationEnabled
import org.surefix.sdk.testing.setRttSupported
import java.io.File
import java.net.InetAddress
import java.util.concurrent.CopyOnWriteArrayList
import kotlin.test.AfterTest
import kotlin.test.BeforeTest
import kotlin.test.Test
import kotlin.test.assertContains
import kotlin.test.assertEquals
import kotlin.test.assertFailsWith
import kotlin.test.assertFalse
import kotlin.test.assertTrue

@RunWith(RobolectricTestRunner::class)
@Config(sdk = [37])
class SurefixClientTest {
    private val site = """{"id": "hq", "name": "HQ", "floors": [], "history_days": 7}"""
    private var sites = "[$site]"
    private var fixJson = File(System.getProperty("surefix.examples"), "Fix.ok.json").readText()
    private var locateStatus = 200
    private var redeemStatus = 200
    private var keyExpiry = "2999-01-01T00:00:00Z"
    private var keyCount = 0
    private val rejectedKeys = HashSet<String>()
    private val locateRequests = CopyOnWriteArrayList<LocateRequest>()
    private val fixes = ArrayList<Fix>()
    private val server = MockWebServer().apply {
        dispatcher = object : Dispatcher() {
            override fun dispatch(request: RecordedRequest) = createResponse(request)
        }
        start(InetAddress.getLoopbackAddress(), 0)
    }
    private val url = "http://127.0.0.1:${server.port}"
    private val link = "surefix://pair?url=$url&code=enrol"

    private fun createResponse(request: RecordedRequest) = when (request.url.pathSegments.last()) {
        in listOf("sites", "locate") if request.headers["Authorization"]?.removePrefix("Bearer ") in rejectedKeys ->
            MockResponse(401)

        "redeem" -> {
            val key = """{"key": "key${++keyCount}", "role": "locator", "name": "x", "expires_at": "$keyExpiry"}"""
            MockResponse(redeemStatus, body = key)
        }

        "sites" -> MockResponse(body = sites)

        "hq" -> MockResponse(body = site)

        "locate" -> {
            locateRequests += json.decodeFromString<LocateRequest>(request.body!!.utf8())
            MockResponse(locateStatus, body = fixJson)
        }

        else -> MockResponse(404)
    }

    @BeforeTest
    fun preparePhone() {
        setRttSupported(false)
        installSynchronousPlatform()
    }

    @AfterTest
    fun stopServer() = server.close()

    private fun SurefixClient.startLocating(): Subscription {
        grantLocation()
        return addListener { receiveFix(it) }.also {
            advanceClock(0.2)
            deliverOfficeScan()
            advanceClock(2.0)
        }
    }

    private fun receiveFix(fix: Fix) {
        fixes += fix
    }

    private fun Subscription.stopLocating() {
        close()
        advanceClock(1.5)
    }

    @Test
    @Config(sdk = [28, 37])
    fun `fixes come while there is a listener, with every field of the server's`() {
        val client = Surefix.createClient(application, url, " key\n")
        advanceClock(2.0)
        assertEquals(0, server.requestCount)
        val subscription = client.startLocating()
        with(fixes.first()) {
            assertEquals(Triple(FixStatus.OK, Point(12.1, 3.4, 0), 0.9), Triple(status, point, radiusM))
            assertEquals(Rectangle(11.3, 12.9, 2.7, 4.1) to Wgs84(51.42568, -0.56306), rectangle to wgs84)
            assertEquals(Triple(0, "Kitchen", listOf("Kitchen", "Hall")), Triple(floors.first(), zone, zones))
            assertFalse(isExtrapolated)
        }
        assertEquals(locateRequests.size, fixes.size)
        assertEquals(ClientState(isRangingAvailable = false, historyDays = 7), client.state)
        assertTrue(locateRequests.all { it.shareAs == null })
        client.shareAs = "cart"
        client.confidence = 0.8
        advanceClock(1.0)
        assertEquals("cart" to 0.8, with(locateRequests.last()) { shareAs to confidence })
        subscription.stopLocating()
        val requestCount = server.requestCount
        advanceClock(10.0)
        assertEquals(requestCount, server.requestCount)
    }

    @Test
    fun `during an outage the fix ages and follows the steps, in both frames`() {
        val sensors = FakeSensors()
        fixJson = """{"status": "ok", "confidence": 0.9, "max_confidence": 0.99, "model": 1, "track": "token",
            "point": {"x_m": 0, "y_m": 0, "floor": 2}, "circle": {"radius_m": 1}, "floors": [2, 1], "north_deg": 90,
            "calibration": "model", "wgs84": {"lat_deg": 60, "lon_deg": 10}}"""
        val client = Surefix.createClient(application, url, "key")
        val _ = client.startLocating()
        sensors.sendEvents(durationS = 3, headingDeg = 270.0, isWalking = false)
        locateStatus = 503
        sensors.sendEvents(durationS = 10, headingDeg = 270.0)
        with(fixes.last()) {
            assertTrue(isExtrapolated && ageMs > 9_000 && radiusM!! > 5)
            assertEquals(13.0, point!!.yM, 2.0)
            assertEquals(point.yM, (wgs84!!.lonDeg - 10) * 55_597, 0.05)
            assertEquals(listOf(2, 1) to Calibration.MODEL, floors to calibration)
        }
        assertEquals(setOf(Requirement.SERVER), client.state.missing)
    }

    @Test
    @Config(sdk = [28, 37])
    fun `the state names each missing requirement`() {
        setLocationEnabled(false)
        val client = Surefix.createClient(application, "http://127.0.0.1:${findClosedPort()}", "secret-key")
        assertEquals(setOf(Requirement.LOCATION_PERMISSION, Requirement.LOCATION_ENABLED), client.state.missing)
        setLocationEnabled(true)
        val _ = client.startLocating()
        val expected = setOfNotNull(Requirement.LOCAL_NETWORK_PERMISSION.takeIf { SDK_INT >= 37 }, Requirement.NETWORK)
        assertEquals(expected, client.state.missing)
        assertEquals(if (SDK_INT >= 37) 4 else 2, Surefix.getRequiredPermissions(application).size)
        assertContains(client.createDiagnostics(), "ConnectException")
        assertFalse(listOf("secret-key", "127.0.0.1").any { it in client.createDiagnostics() })
    }

    @Test
    fun `a key for several sites needs the site`() {
        sites = "[$site, $site]"
        val client = Surefix.createClient(application, url, "key")
        val _ = client.startLocating()
        assertContains(client.state.error!!, "Pass `site`")
        val _ = Surefix.createClient(application, url, "key", site = "hq").startLocating()
        assertTrue(fixes.isNotEmpty())
    }

    @Test
    fun `malformed arguments are refused with the reason`() = mapOf<String, () -> Any>(
        "unencrypted" to { Surefix.createClient(application, "http://hq.example", "key") },
        "not valid" to { Surefix.createClient(application, "hq.example", "key") },
        "printable" to { Surefix.createClient(application, url, "") },
        "64 hexadecimal" to { Surefix.createClient(application, url, "key", pin = "sha256/AAAA") },
        "starts with" to { Surefix.createEnrolledClient(application, "1234") },
        "below 1" to { Surefix.createClient(application, url, "key").confidence = 90.0 },
        "shareAs" to { Surefix.createClient(application, url, "key").shareAs = " " },
    ).forEach { (reason, call) ->
        assertContains(assertFailsWith<IllegalArgumentException> { call() }.message!!, reason)
    }

    @Test
    fun `an installation enrols once, and not again when its key is revoked`() {
        Surefix.createEnrolledClient(application, link).startLocating().stopLocating()
        val client = Surefix.createEnrolledClient(application, link)
        val _ = client.startLocating()
        assertTrue(fixes.isNotEmpty())
        rejectedKeys += "key1"
        advanceClock(130.0)
        assertEquals(1 to setOf(Requirement.AUTHORIZATION), keyCount to client.state.missing)
    }

    @Test
    fun `an expired key is replaced`() {
        keyExpiry = "2020-01-01T00:00:00Z"
        val client = Surefix.createEnrolledClient(application, link)
        val _ = client.startLocating()
        for (expectedKeyCount in 2..3) {
            rejectedKeys += "key$keyCount"
            advanceClock(3.0)
            assertEquals(expectedKeyCount to emptySet(), keyCount to client.state.missing)
        }
    }

    @Test
    fun `a refused enrolment code is reported, and retried rarely`() {
        redeemStatus = 404
        val client = Surefix.createEnrolledClient(application, link)
        val _ = client.startLocating()
        advanceClock(30.0)
        assertEquals(setOf(Requirement.AUTHORIZATION), client.state.missing)
        assertTrue(server.requestCount <= 2)
    }
}
