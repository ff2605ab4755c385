package org.surefix.app.screens

import android.content.Context
import android.media.AudioAttributes
import android.os.Build.VERSION.SDK_INT
import android.os.VibrationAttributes
import android.os.VibrationEffect
import android.os.Vibrator

/** Long enough to feel while walking, and too short for the step detector's filter to pass. */
private const val VIBRATION_MS = 80L

/**
 * Vibrates once, also in silent mode and with the battery saver on. Android classifies a short vibration without
 * attributes as touch feedback, which those settings can suppress. They do not suppress an alarm.
 */
fun Context.vibrateAsAlarm() {
    val vibrator = getSystemService(Vibrator::class.java)
    val effect = VibrationEffect.createOneShot(VIBRATION_MS, VibrationEffect.DEFAULT_AMPLITUDE)
    if (SDK_INT >= 33) {
        vibrator.vibrate(effect, VibrationAttributes.createForUsage(VibrationAttributes.USAGE_ALARM))
    } else {
        @Suppress("DEPRECATION")
        vibrator.vibrate(effect, AudioAttributes.Builder().setUsage(AudioAttributes.USAGE_ALARM).build())
    }
}
