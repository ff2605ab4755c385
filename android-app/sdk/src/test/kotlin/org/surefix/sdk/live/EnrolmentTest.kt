package org.surefix.sdk.live

import org.junit.runner.RunWith
import org.robolectric.RobolectricTestRunner
import org.robolectric.annotation.Config
import org.surefix.sdk.Fix
import org.surefix.sdk.FixStatus
import org.surefix.sdk.Requirement
import org.surefix.sdk.Surefix
import org.surefix.sdk.installSynchronousPlatform
import org.surefix.sdk.testing.advanceClock
import org.surefix.sdk.testing.application
import org.surefix.sdk.testing.setRttSupported
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertTrue

/** The SDK against `surefix demo`. tests/android starts the demo, and passes an enrolment link for two uses. */
@RunWith(RobolectricTestRunner::class)
@Config(sdk = [37])
class EnrolmentTest {
    @Test
    fun `two installations enrol and locate, and a third is refused`() {
        setRttSupported(false)
        installSynchronousPlatform()
        for (installation in 1..3) {
            application.noBackupFilesDir.deleteRecursively()
            val client = Surefix.createEnrolledClient(application, System.getenv("SUREFIX_TEST_LINK")!!)
            val fixes = ArrayList<Fix>()
            client.addListener { fixes += it }.use {
                advanceClock(8.0)
                if (installation == 3) {
                    assertTrue(Requirement.AUTHORIZATION in client.state.missing && fixes.isEmpty())
                } else {
                    assertEquals(emptySet(), client.state.missing, client.state.error)
                    assertEquals(FixStatus.OK, fixes.last().status)
                    assertTrue(fixes.last().run { radiusM!! < 10 && ageMs < 5_000 && point!!.floor == floors[0] })
                }
            }
            advanceClock(2.0)
        }
    }
}
