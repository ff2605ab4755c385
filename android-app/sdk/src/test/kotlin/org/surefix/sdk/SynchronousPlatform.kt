package org.surefix.sdk

import android.os.Handler
import android.os.Looper
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.android.asCoroutineDispatcher
import org.surefix.sdk.platform.AndroidPlatform
import org.surefix.sdk.testing.application
import kotlin.coroutines.EmptyCoroutineContext

/** Makes clients do their disk and network work on the main thread, so that the paused clock waits for it. */
internal fun installSynchronousPlatform() {
    Surefix.platform = AndroidPlatform(application, application.noBackupFilesDir, EmptyCoroutineContext)
}

internal fun createMainScope() = CoroutineScope(Handler(Looper.getMainLooper()).asCoroutineDispatcher())
