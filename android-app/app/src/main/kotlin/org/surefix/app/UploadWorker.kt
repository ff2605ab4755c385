package org.surefix.app

import android.content.BroadcastReceiver
import android.content.Context
import android.content.Intent
import android.net.NetworkCapabilities.NET_CAPABILITY_NOT_VPN
import android.net.NetworkRequest
import androidx.work.BackoffPolicy
import androidx.work.Constraints
import androidx.work.CoroutineWorker
import androidx.work.ExistingWorkPolicy
import androidx.work.NetworkType
import androidx.work.OneTimeWorkRequestBuilder
import androidx.work.Operation
import androidx.work.WorkManager
import androidx.work.WorkerParameters
import kotlinx.coroutines.withContext
import java.time.Duration

/** Finishes uploads after the process has been killed or the phone restarted, without the app being opened. */
class UploadWorker(context: Context, parameters: WorkerParameters) : CoroutineWorker(context, parameters) {
    override suspend fun doWork() = withContext(applicationContext.app.platform.dispatcher) {
        val surefix = applicationContext.app.surefix
        surefix.store.awaitLoaded()
        val _ = surefix.session.value?.uploader?.uploadPending()
        if (surefix.hasUnsentBatches()) Result.retry() else Result.success()
    }

    companion object {
        const val WORK_NAME = "upload"

        /** While the process lives, the session's own uploader comes first. */
        private val DELAY = Duration.ofMinutes(1)

        /** Any network will do. `NetworkType.CONNECTED` would wait for internet, which the site's Wi-Fi may lack. */
        fun enqueueWork(context: Context): Operation {
            val anyNetwork = NetworkRequest.Builder().removeCapability(NET_CAPABILITY_NOT_VPN).build()
            val constraints = Constraints.Builder().setRequiredNetworkRequest(anyNetwork, NetworkType.CONNECTED)
            val request = OneTimeWorkRequestBuilder<UploadWorker>()
                .setConstraints(constraints.build())
                .setInitialDelay(DELAY)
                .setBackoffCriteria(BackoffPolicy.LINEAR, DELAY)
                .build()
            return WorkManager.getInstance(context).enqueueUniqueWork(WORK_NAME, ExistingWorkPolicy.KEEP, request)
        }
    }
}

/** Release 0.1.0 scheduled its uploads with JobScheduler, so its queue has no work request after an update. */
class AppUpdateReceiver : BroadcastReceiver() {
    override fun onReceive(context: Context, intent: Intent) {
        if (intent.action != Intent.ACTION_MY_PACKAGE_REPLACED) return
        val pendingResult = goAsync()
        UploadWorker.enqueueWork(context).result.addListener({ pendingResult.finish() }, context.mainExecutor)
    }
}
