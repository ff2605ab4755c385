package org.surefix.app.live

import android.Manifest
import android.widget.SeekBar
import android.widget.Switch
import org.junit.runner.RunWith
import org.robolectric.Robolectric
import org.robolectric.RobolectricTestRunner
import org.robolectric.Shadows.shadowOf
import org.robolectric.annotation.Config
import org.robolectric.shadows.ShadowBuild
import org.surefix.app.AppDriver
import org.surefix.app.LocateService
import org.surefix.app.R
import org.surefix.app.context
import org.surefix.core.Position
import org.surefix.sdk.testing.advanceClock
import org.surefix.sdk.testing.grantLocation
import org.surefix.sdk.testing.setRttSupported
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertTrue

/** Every screen against `surefix demo`, on a phone with no RTT. tests/android starts the demo and passes its link. */
@RunWith(RobolectricTestRunner::class)
@Config(sdk = [37])
class DemoTest {
    private val link = System.getenv("SUREFIX_TEST_LINK")
    private val session get() = context.surefix.session.value!!

    @Test
    fun `pair, check, survey and locate`() {
        shadowOf(context).grantPermissions(Manifest.permission.ACCESS_LOCAL_NETWORK)
        setRttSupported(false)
        ShadowBuild.setManufacturer("Google")
        ShadowBuild.setModel("Pixel 8")
        with(AppDriver(link)) {
            saveScreenshot("pair")
            clickButton("Pair")
            advanceClock(8.0)
            assertText("Simulated building.*Demo.*Ready to range.*Advertises RTT · answers")
            saveScreenshot("hardware")
            renderConfigurations("hardware")
            recordSurvey()
            checkLocating()
            checkOutsideStatus()
        }
    }

    private fun AppDriver.recordSurvey() {
        clickButton("Survey")
        for (xM in listOf(3.3, 6.3, 30.3)) {
            tapPlan(xM, 4.4)
            advanceClock(6.0)
            assertText("Saved")
        }
        clickButton("Undo")
        clickButton("Walking")
        for (xM in listOf(4.0, 12.0, 20.0)) {
            tapPlan(xM, 9.0)
            advanceClock(7.5)
        }
        saveScreenshot("survey")
        clickButton("Finish")
        assertText("Uploaded")
        saveScreenshot("site")
        assertEquals(listOf(1, 1, 2, 2), context.surefix.store.batches.value.map { it.summary.path.size })
    }

    private fun AppDriver.checkLocating() {
        clickButton("Locate")
        grantLocation()
        clickButton("Start locating")
        Robolectric.buildService(
            LocateService::class.java,
            shadowOf(context).nextStartedService,
        ).create().startCommand(0, 1)
        tapPlan(15.0, 13.0)
        advanceClock(35.0)
        assertText("(?s)Ground floor.*[0-4] s ago.*Within .* m, 90% of the time.*Ranging")
        assertTrue(session.locator.state.value.fix!!.point!!.distanceTo(Position(0, 15.0, 13.0)) < 3)
        saveScreenshot("locate")
        val radiusM = session.locator.state.value.fix!!.circle!!.radiusM
        activity.requireViewById<SeekBar>(R.id.confidence).progress = 0
        advanceClock(5.0)
        assertText("50% of the time")
        assertTrue(session.locator.state.value.fix!!.circle!!.radiusM < radiusM)

        val before = plan.viewport
        dragPlan(300.0 to 300.0, 200.0 to 300.0)
        assertTrue(plan.viewport.centreXM > before.centreXM)
        clickButton("Fit")
        assertEquals(before, plan.viewport)

        renderConfigurations("demo-locate")
        assertText("(?s)[0-4] s ago.*kept for 1 day")

        activity.requireViewById<Switch>(R.id.share).performClick()
        session.walker!!.setPosition(Position(1, 25.0, 5.0))
        repeat(120) { if (session.locator.state.value.fix!!.point?.floor != 1) advanceClock(1.0) }
        advanceClock(5.0)
        assertText("^[^|]*\\|[^|]*\\| First floor")
    }

    private fun AppDriver.checkOutsideStatus() {
        session.walker!!.setPosition(Position(0, 70.0, 9.0))
        // This checks what the screen says of a refusal, not how often the engine refuses.
        repeat(120) { if (session.locator.state.value.fix!!.point != null) advanceClock(1.0) }
        assertText("Outside the surveyed area|No known access point")
        saveScreenshot("outside")
        clickButton("Stop")
        assertText("Start locating")
    }
}
