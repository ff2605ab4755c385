package org.surefix.app

import android.graphics.Rect
import android.os.Build.VERSION.SDK_INT
import android.os.VibrationAttributes
import android.os.Vibrator
import com.sun.net.httpserver.HttpServer
import org.junit.runner.RunWith
import org.robolectric.RobolectricTestRunner
import org.robolectric.Shadows.shadowOf
import org.robolectric.annotation.Config
import org.surefix.core.Position
import org.surefix.core.json
import org.surefix.core.server.Circle
import org.surefix.core.server.Fix
import org.surefix.core.survey.SurveyState
import org.surefix.sdk.testing.FakeSensors
import org.surefix.sdk.testing.advanceClock
import org.surefix.sdk.testing.deliverOfficeScan
import org.surefix.sdk.testing.grantLocation
import org.surefix.sdk.testing.setRttSupported
import java.net.InetAddress
import java.net.InetSocketAddress
import kotlin.test.AfterTest
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertFalse
import kotlin.test.assertIs
import kotlin.test.assertTrue

/** The survey and locate screens, on the real radio and sensor adapters. The server serves only fixes. */
@RunWith(RobolectricTestRunner::class)
class MapScreensTest {
    private val sensors = FakeSensors()
    private var fix: Fix? = null
    private val server = HttpServer.create(InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0).apply {
        createContext("/") { exchange ->
            val response = fix?.takeIf { exchange.requestURI.path.endsWith("/locate") }
            exchange.requestBody.close()
            exchange.sendResponseHeaders(if (response == null) 503 else 200, 0)
            exchange.responseBody.use { it.write(json.encodeToString(response).toByteArray()) }
        }
        start()
    }
    private val session get() = context.surefix.session.value!!

    @AfterTest
    fun stopServer() = server.stop(0)

    private fun openApp(): AppDriver {
        storePairing(server.address.port, historyDays = 30)
        setRttSupported(false)
        grantLocation()
        return AppDriver()
    }

    /** Renders both orientations at two font scales, and checks that the map keeps a usable height. */
    private fun AppDriver.renderMap(name: String, isWalking: Boolean = false) = renderConfigurations(name) {
        sensors.sendEvents(durationS = 1, headingDeg = 270.0, isWalking)
        assertTrue(plan.height / plan.resources.displayMetrics.density >= 200)
    }

    @Test
    @Config(sdk = [37])
    fun `the locate screen shows heading, floors, calibration and dead reckoning`() {
        fix = Fix("ok", 0.9, 0.99, 1, Position(0, 4.0, 6.0), Circle(1.5), track = "token", northDeg = 45.0)
            .copy(floors = listOf(0, 1), calibration = "model")
        val driver = openApp()
        session.locator.start()
        advanceClock(0.1)
        deliverOfficeScan()
        sensors.sendEvents(durationS = 3, headingDeg = 270.0, isWalking = false)
        driver.assertText("(?s)within 1.5 m.*noise model and is not guaranteed.*Also possible: Floor 1.*Facing east")
        driver.assertText("Share my position.*kept for 30 days")
        driver.renderMap("locate")
        fix = null
        sensors.sendEvents(durationS = 4, headingDeg = 270.0)
        sensors.sendEvents(durationS = 4, headingDeg = 0.0, isWalking = false)
        driver.assertText("(?s)within 3.. m, estimated from the last fix.*Facing north")
        driver.saveScreenshot("dead-reckoning")
        assertTrue(session.locator.getCurrentFix()!!.point!!.distanceTo(Position(0, 7.5, 9.5)) < 1)
    }

    @Test
    @Config(sdk = [37])
    fun `just walk records without taps`() {
        val driver = openApp()
        driver.clickButton("Survey")
        driver.clickButton("Just walk")
        driver.clickButton("Start")
        deliverOfficeScan()
        driver.renderMap("just-walk", isWalking = true)
        driver.clickButton("Pause")
        driver.assertText("(?s)press Start.*0 places surveyed.*1 scan saved")
    }

    @Test
    fun `Back does not discard the leg in progress`() {
        val driver = openApp()
        driver.clickButton("Survey")
        driver.clickButton("Walking")
        driver.tapPlan(4.0, 6.0)
        sensors.sendEvents(durationS = 1, headingDeg = 0.0)
        driver.assertText("Walk straight. Tap")
        if (SDK_INT >= 29) {
            with(driver.plan) { assertEquals(listOf(Rect(0, 0, width, height)), systemGestureExclusionRects) }
            driver.renderMap("walking", isWalking = true)
        }
        driver.activity.onBackPressedDispatcher.onBackPressed()
        assertFalse(driver.activity.isFinishing)
        assertIs<SurveyState.Walking>(session.surveyor.state.value)
        driver.clickButton("Pause")
        assertFalse(driver.activity.onBackPressedDispatcher.hasEnabledCallbacks())
    }

    @Test
    @Config(sdk = [37])
    fun `a point ends with a vibration that silent mode does not suppress`() {
        val driver = openApp()
        driver.clickButton("Survey")
        driver.tapPlan(4.0, 6.0)
        deliverOfficeScan()
        advanceClock(4.0)
        val attributes = shadowOf(context.getSystemService(Vibrator::class.java)).vibrationAttributesFromLastVibration
        assertEquals(VibrationAttributes.USAGE_ALARM, (attributes as VibrationAttributes).usage)
    }
}
