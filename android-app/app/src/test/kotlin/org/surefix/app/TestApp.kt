package org.surefix.app

import androidx.camera.view.PreviewView
import androidx.lifecycle.LifecycleOwner
import androidx.work.testing.WorkManagerTestInitHelper
import kotlinx.coroutines.channels.Channel
import kotlinx.coroutines.flow.receiveAsFlow
import org.robolectric.RuntimeEnvironment
import org.surefix.core.Account
import org.surefix.core.SiteSnapshot
import org.surefix.core.server.Address
import org.surefix.core.server.Coverage
import org.surefix.core.server.NewKey
import org.surefix.core.server.Site
import org.surefix.core.writeStored
import java.io.File
import kotlin.coroutines.EmptyCoroutineContext

/** Does its disk and network work on the main thread, so that the paused clock waits for it. */
class TestApp : SurefixApp() {
    override val io get() = EmptyCoroutineContext

    /** Replaces the camera. */
    val qrCodes = Channel<String>(Channel.UNLIMITED)

    override fun onCreate() {
        super.onCreate()
        WorkManagerTestInitHelper.initializeTestWorkManager(this)
    }

    override fun onTerminate() {
        WorkManagerTestInitHelper.closeWorkDatabase()
        super.onTerminate()
    }

    override fun observeQrCodes(owner: LifecycleOwner, view: PreviewView) = qrCodes.receiveAsFlow()
}

val context get() = RuntimeEnvironment.getApplication() as TestApp

/** Writes the files of a phone that has loaded a site with no plan from a server on [port]. */
fun storePairing(port: Int, historyDays: Int? = null, keySite: String? = "hq") {
    val account = Account(Address("http://127.0.0.1:$port"), NewKey("secret-key", "surveyor", keySite, "Ada"), "hq")
    val site = Site("hq", "Head office", emptyList(), historyDays = historyDays)
    File(context.noBackupFilesDir, "account.json").writeStored(account)
    val snapshot = SiteSnapshot(site, Coverage(0, emptyList(), 9, 19), emptySet())
    File(context.noBackupFilesDir, "site/site.json").writeStored(snapshot)
}
