package org.surefix.app

import android.Manifest
import android.app.NotificationManager
import android.content.Intent
import android.content.pm.PackageManager.GET_META_DATA
import android.net.NetworkCapabilities
import android.net.Uri
import android.os.Build.VERSION.SDK_INT
import android.os.Vibrator
import android.provider.Settings
import androidx.work.ListenableWorker
import androidx.work.WorkManager
import androidx.work.testing.TestListenableWorkerBuilder
import kotlinx.coroutines.launch
import org.junit.runner.RunWith
import org.robolectric.Robolectric
import org.robolectric.RobolectricTestRunner
import org.robolectric.Shadows.shadowOf
import org.robolectric.shadows.ShadowPowerManager
import org.surefix.app.screens.formatHeadline
import org.surefix.app.screens.formatUncertainty
import org.surefix.core.Position
import org.surefix.core.diagnostics.DiagnosticEvent
import org.surefix.core.diagnostics.DiagnosticsReport
import org.surefix.core.json
import org.surefix.core.locate.LocateState
import org.surefix.core.server.Fix
import org.surefix.sdk.platform.getService
import org.surefix.sdk.testing.advanceClock
import org.surefix.sdk.testing.deliverOfficeScan
import org.surefix.sdk.testing.findClosedPort
import org.surefix.sdk.testing.grantLocation
import org.surefix.sdk.testing.setLocationEnabled
import org.surefix.sdk.testing.setRttSupported
import java.io.FileInputStream
import kotlin.test.BeforeTest
import kotlin.test.Test
import kotlin.test.assertContains
import kotlin.test.assertEquals
import kotlin.test.assertFailsWith
import kotlin.test.assertFalse
import kotlin.test.assertTrue

/** The screens on the real radio adapter, with an unreachable server. */
@RunWith(RobolectricTestRunner::class)
class ScreensTest {
    /** Attaching it clears FileProvider's static paths, which are those of the previous test. */
    private val provider = Robolectric.buildContentProvider(SharedFiles::class.java)
        .create(context.packageManager.resolveContentProvider("org.surefix.app.files", GET_META_DATA)).get()

    @BeforeTest
    fun removeRtt() = setRttSupported(false)

    private fun openAppOffline(): AppDriver {
        storePairing(findClosedPort())
        grantLocation()
        return AppDriver()
    }

    private fun getUploadWork() = WorkManager.getInstance(
        context,
    ).getWorkInfosForUniqueWork(UploadWorker.WORK_NAME).get()

    private fun runUploadWorker(): ListenableWorker.Result? {
        var result: ListenableWorker.Result? = null
        context.scope.launch { result = TestListenableWorkerBuilder<UploadWorker>(context).build().doWork() }
        advanceClock(0.1)
        return result
    }

    @Test
    fun `an update schedules the upload of any queue, on any network`() {
        context.sendBroadcast(Intent(Intent.ACTION_MY_PACKAGE_REPLACED).setPackage(context.packageName))
        advanceClock(0.1)
        val network = getUploadWork().single().constraints.requiredNetworkRequest!!
        assertFalse(network.hasCapability(NetworkCapabilities.NET_CAPABILITY_INTERNET))
        assertEquals(ListenableWorker.Result.success(), runUploadWorker())
    }

    @Test
    fun `shared diagnostics hold the scans, and neither the key nor a network name`() {
        val driver = openAppOffline()
        driver.clickButton("Hardware")
        deliverOfficeScan()
        driver.clickButton("Share diagnostics")
        val text = readSharedFile(driver)
        val report = json.decodeFromString<DiagnosticsReport>(text)
        val scan = report.events.filterIsInstance<DiagnosticEvent.Scan>().single()
        assertEquals(listOf("58:cb:52:d7:b4:d9"), scan.beacons!!.map { it.ap })
        assertEquals("$SDK_INT" to false, report.device["api_level"] to report.initialState.hasRtt)
        assertFalse(listOf("secret-key", "Office", "127.0.0.1").any { it in text })
    }

    @Test
    fun `a fix without a region or a point says why`() {
        val fix = Fix("ok", confidence = 0.9, maxConfidence = 0.8, model = 1, Position(2, 1.0, 1.0), zone = "Lab")
        assertEquals("Lab · Floor 2", context.formatHeadline(LocateState(fix = fix), null))
        assertContains(context.formatUncertainty(fix, null), "only enough places for 80%")
        val headlines = listOf("no_known_ap", "from_the_future").map {
            context.formatHeadline(LocateState(fix = fix.copy(status = it, point = null)), null)
        }
        assertEquals(listOf("No known access point", "No fix (from_the_future)"), headlines)
    }

    @Test
    fun `the hardware screen offers the action for each status`() {
        setLocationEnabled(false)
        val driver = AppDriver()
        driver.clickButton("Hardware")
        driver.renderConfigurations("permission")
        driver.clickButton("Allow")
        val requested = shadowOf(driver.activity).lastRequestedPermission.requestedPermissions
        assertContains(requested, Manifest.permission.ACCESS_FINE_LOCATION)
        grantLocation()
        advanceClock(1.0)
        shadowOf(driver.activity).clearNextStartedActivities()
        driver.clickButton("Turn on Location")
        assertEquals(Settings.ACTION_LOCATION_SOURCE_SETTINGS, shadowOf(driver.activity).nextStartedActivity.action)
        setLocationEnabled(true)
        deliverOfficeScan()
        advanceClock(2.0)
        driver.assertText("no Wi-Fi RTT.*0 of 1 answer.*Office")
    }

    @Test
    fun `an offline survey on the grid survives rotation, and can be shared`() {
        val driver = openAppOffline()
        driver.clickButton("Survey")
        driver.tapPlan(4.0, 6.0)
        driver.controller.recreate()
        deliverOfficeScan()
        assertEquals(0, shadowOf(context.getService<Vibrator>()).milliseconds)
        advanceClock(4.0)
        assertTrue(shadowOf(context.getService<Vibrator>()).milliseconds > 0)
        driver.assertText("1 place surveyed.*8 more for 90% regions, 18 more for 95%")
        driver.saveScreenshot("grid")
        assertEquals(1, getUploadWork().size)

        driver.clickButton("Finish")
        driver.assertText("1 scan waiting to upload. No connection")
        driver.renderConfigurations("site-offline")
        assertEquals(ListenableWorker.Result.retry(), runUploadWorker())
        driver.clickButton("Share CSV")
        assertContains(readSharedFile(driver), Regex(""",0,4.0\d*,6.0\d*,58:cb:52:d7:b4:d9,,,-55.0,"""))
    }

    @Suppress("DEPRECATION")
    private fun readSharedFile(driver: AppDriver): String {
        val send = shadowOf(driver.activity).nextStartedActivity.getParcelableExtra<Intent>(Intent.EXTRA_INTENT)!!
        val outside = Uri.parse("content://org.surefix.app.files/shared/..%2F..%2Fno_backup%2Faccount.json")
        assertFailsWith<SecurityException> { provider.openFile(outside, "r") }
        val file = provider.openFile(send.getParcelableExtra(Intent.EXTRA_STREAM)!!, "r")!!
        return file.use { FileInputStream(it.fileDescriptor).reader().readText() }
    }

    @Test
    fun `the service outlasts the screen, until its stop button is pressed`() {
        val driver = openAppOffline()
        driver.clickButton("Start locating")
        val service = Robolectric.buildService(LocateService::class.java, shadowOf(context).nextStartedService).create()
        service.startCommand(0, 1)
        driver.controller.pause().stop().destroy()
        deliverOfficeScan()
        advanceClock(3.0)
        val locator = context.surefix.session.value!!.locator
        val notification = shadowOf(context.getService<NotificationManager>()).allNotifications.single()
        assertTrue(locator.state.value.isRunning && ShadowPowerManager.getLatestWakeLock().isHeld)
        assertContains(shadowOf(notification).contentText, "No connection")

        service.get().onStartCommand(shadowOf(notification.actions.single().actionIntent).savedIntent, 0, 2)
        assertTrue(shadowOf(service.get()).isStoppedBySelf)
        service.destroy()
        assertFalse(locator.state.value.isRunning || ShadowPowerManager.getLatestWakeLock().isHeld)
    }
}
