package org.surefix.sdk

import android.annotation.SuppressLint
import android.app.Notification
import android.app.NotificationManager
import android.app.PendingIntent
import android.app.Service
import android.content.Intent
import android.content.pm.ServiceInfo
import android.os.Build.VERSION.SDK_INT
import android.os.IBinder
import android.os.PowerManager
import org.surefix.sdk.platform.getService

/**
 * A foreground service that keeps positioning going while the app is not visible. Without one, Android allows a
 * background app one scan and one ranging request in 30 minutes.
 *
 * Declare the subclass with `android:foregroundServiceType="location"`, and the permissions `FOREGROUND_SERVICE`,
 * `FOREGROUND_SERVICE_LOCATION` and `WAKE_LOCK`. Start it with `startForegroundService` from a visible activity, once
 * location is allowed and switched on.
 *
 * @param notificationId The id of the service's notification.
 */
public abstract class LocatingService @JvmOverloads constructor(private val notificationId: Int = 1) : Service() {
    private val wakeLock by lazy {
        getService<PowerManager>().newWakeLock(PowerManager.PARTIAL_WAKE_LOCK, "surefix:locate")
            .apply { setReferenceCounted(false) }
    }
    private var subscription: Subscription? = null

    /** Starts positioning, usually with [SurefixClient.addListener]. The service closes the result when it stops. */
    protected abstract fun startLocating(): Subscription

    /** Returns the notification as it should be now. Its channel must exist. */
    protected abstract fun createNotification(): Notification

    /** Shows the result of [createNotification] again. */
    protected fun updateNotification() {
        getService<NotificationManager>().notify(notificationId, createNotification())
    }

    /** Returns the intent for a stop button in the notification. */
    protected fun createStopIntent(): PendingIntent =
        PendingIntent.getService(this, 0, Intent(this, javaClass).setAction(ACTION_STOP), PendingIntent.FLAG_IMMUTABLE)

    override fun onBind(intent: Intent): IBinder? = null

    @SuppressLint("WakelockTimeout") // It is held until the user stops the service.
    override fun onStartCommand(intent: Intent?, flags: Int, startId: Int): Int {
        if (intent?.action == ACTION_STOP) {
            stopLocating()
            stopSelf()
            return START_NOT_STICKY
        }
        if (SDK_INT >= 29) {
            startForeground(notificationId, createNotification(), ServiceInfo.FOREGROUND_SERVICE_TYPE_LOCATION)
        } else {
            startForeground(notificationId, createNotification())
        }
        wakeLock.acquire()
        stopLocating()
        subscription = startLocating()
        return START_NOT_STICKY
    }

    override fun onDestroy() {
        stopLocating()
        wakeLock.release()
        stopForeground(STOP_FOREGROUND_REMOVE)
    }

    private fun stopLocating() {
        subscription?.close()
        subscription = null
    }
}

private const val ACTION_STOP = "org.surefix.sdk.STOP"
