package org.surefix.app

import android.app.Application
import android.content.Context
import androidx.camera.view.PreviewView
import androidx.lifecycle.LifecycleOwner
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.SupervisorJob
import kotlinx.coroutines.flow.combine
import kotlinx.coroutines.flow.distinctUntilChanged
import kotlinx.coroutines.launch
import org.surefix.app.screens.UiState
import org.surefix.core.Surefix
import org.surefix.sdk.platform.AndroidPlatform
import kotlin.coroutines.CoroutineContext

/** Holds all state, so that rotating or closing a screen interrupts nothing. */
open class SurefixApp : Application() {
    open val io: CoroutineContext get() = Dispatchers.IO
    val platform by lazy { AndroidPlatform(this, noBackupFilesDir, io) }
    val scope by lazy { createScope() }
    val uiState = UiState()

    val surefix: Surefix by lazy { Surefix(platform.phone, scope).also { scope.launch { scheduleUploads(it) } } }

    open fun observeQrCodes(owner: LifecycleOwner, view: PreviewView) = observeCameraQrCodes(owner, view)

    fun createScope() = CoroutineScope(SupervisorJob() + platform.dispatcher)

    private suspend fun scheduleUploads(surefix: Surefix) {
        combine(surefix.session, surefix.store.batches) { _, _ -> surefix.hasUnsentBatches() }
            .distinctUntilChanged()
            .collect { hasUnsent -> if (hasUnsent) UploadWorker.enqueueWork(this) }
    }
}

val Context.app get() = applicationContext as SurefixApp
