package org.surefix.app

import android.Manifest
import android.content.pm.PackageManager
import android.widget.EditText
import org.junit.runner.RunWith
import org.robolectric.RobolectricTestRunner
import org.robolectric.Shadows.shadowOf
import org.robolectric.annotation.Config
import org.surefix.sdk.testing.advanceClock
import org.surefix.sdk.testing.findClosedPort
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertFalse
import kotlin.test.assertNull

@RunWith(RobolectricTestRunner::class)
class PairScreenTest {
    @Test
    fun `a link shows where it leads and waits for consent`() {
        val driver = AppDriver("surefix://pair?url=https://hq.example&code=1")
        driver.assertText("Scans will go to https://hq.example")
        assertNull(context.surefix.pairing.value.errorMessage)
        driver.activity.requireViewById<EditText>(R.id.link).setText("surefix://pair?url=http://hq.example&code=1")
        driver.assertText("unencrypted")
    }

    @Test
    fun `a scanned link waits for consent, and any other code is explained`() {
        shadowOf(context).grantPermissions(Manifest.permission.CAMERA)
        val driver = AppDriver()
        driver.clickButton("Scan QR code")
        driver.assertText("Point the camera")
        driver.renderConfigurations("scan")
        context.qrCodes.trySend("WIFI:S:Guest;;").getOrThrow()
        advanceClock(0.1)
        driver.assertText("A pairing link starts with")
        context.qrCodes.trySend("surefix://pair?url=https://hq.example&code=1").getOrThrow()
        advanceClock(0.3)
        driver.assertText("Scans will go to https://hq.example")
        driver.renderConfigurations("pair")
        assertEquals(null to null, context.surefix.account to context.surefix.pairing.value.errorMessage)
    }

    @Test
    fun `the scanner asks for the camera, says if there is none, and closes on Back`() {
        val driver = AppDriver()
        driver.clickButton("Scan QR code")
        context.qrCodes.close()
        driver.answerPermissionRequest(Manifest.permission.CAMERA, PackageManager.PERMISSION_GRANTED)
        driver.assertText("No camera can be used")
        driver.activity.onBackPressedDispatcher.onBackPressed()
        advanceClock(0.3)
        driver.assertText("Pair this phone")
        assertFalse(driver.activity.onBackPressedDispatcher.hasEnabledCallbacks())
    }

    @Test
    @Config(sdk = [37])
    fun `pairing asks for the local network, and names it if the server is then unreachable`() {
        val driver = AppDriver("surefix://pair?url=http://127.0.0.1:${findClosedPort()}&code=1")
        driver.clickButton("Pair")
        assertNull(context.surefix.pairing.value.errorMessage)
        driver.answerPermissionRequest(Manifest.permission.ACCESS_LOCAL_NETWORK, PackageManager.PERMISSION_DENIED)
        driver.assertText("No connection.*Nearby devices permission")
    }
}
