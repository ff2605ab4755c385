package org.surefix.app

import android.app.Notification
import android.app.NotificationChannel
import android.app.NotificationManager
import android.app.PendingIntent
import android.content.Context
import android.content.Intent
import kotlinx.coroutines.flow.distinctUntilChangedBy
import kotlinx.coroutines.flow.takeWhile
import kotlinx.coroutines.launch
import org.surefix.app.screens.formatHeadline
import org.surefix.core.locate.LocateState
import org.surefix.sdk.LocatingService
import org.surefix.sdk.Subscription
import org.surefix.sdk.platform.getService

/** Keeps the locator going while the app is not visible. Its notification has the stop button. */
class LocateService : LocatingService() {
    private val session get() = app.surefix.session.value

    override fun onCreate() {
        super.onCreate()
        val channel = NotificationChannel(CHANNEL_ID, getString(R.string.locating), NotificationManager.IMPORTANCE_LOW)
        getService<NotificationManager>().createNotificationChannel(channel)
    }

    override fun startLocating(): Subscription {
        val locator = session?.locator
        locator?.start()
        val job = app.scope.launch {
            locator?.state?.takeWhile { it.isRunning }?.distinctUntilChangedBy { formatStatus(it) to it.isSharing }
                ?.collect { updateNotification() }
            stopSelf()
        }
        return Subscription {
            job.cancel()
            locator?.stop()
        }
    }

    override fun createNotification(): Notification {
        val state = session?.locator?.state?.value ?: LocateState()
        val openApp = Intent(this, MainActivity::class.java)
        return Notification.Builder(this, CHANNEL_ID)
            .setSmallIcon(R.drawable.ic_locate)
            .setContentTitle(getString(if (state.isSharing) R.string.locating_shared else R.string.locating))
            .setContentText(if (state.isRunning) formatStatus(state) else getString(R.string.finding))
            .setContentIntent(PendingIntent.getActivity(this, 0, openApp, PendingIntent.FLAG_IMMUTABLE))
            .addAction(Notification.Action.Builder(null, getString(R.string.stop), createStopIntent()).build())
            .setOngoing(true)
            .setOnlyAlertOnce(true)
            .build()
    }

    private fun formatStatus(state: LocateState) =
        state.errorMessage ?: formatHeadline(state, session?.site?.snapshot?.value?.site)

    companion object {
        private const val CHANNEL_ID = "locate"

        /** Call it from a visible screen, with the location permission granted and Location on. */
        fun start(context: Context) {
            context.startForegroundService(Intent(context, LocateService::class.java))
        }
    }
}
