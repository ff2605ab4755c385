package org.surefix.app.screens

import android.Manifest
import android.app.Activity
import android.content.Intent
import android.net.Uri
import android.provider.Settings
import org.surefix.app.MainActivity
import org.surefix.app.R
import org.surefix.app.app
import org.surefix.core.radio.HardwareStatus
import org.surefix.sdk.Surefix

/** The text for a [HardwareStatus], and the [button] whose [action] resolves it. */
class StatusMessage(
    val title: Int,
    val detail: Int,
    val colour: Int,
    val button: Int? = null,
    val action: Activity.() -> Unit = {},
)

val HardwareStatus.message
    get() = when (this) {
        HardwareStatus.LOCATION_PERMISSION -> StatusMessage(
            R.string.no_permission,
            R.string.no_permission_detail,
            R.color.error,
            R.string.allow,
        ) { requestPermissions(Surefix.getRequiredPermissions(this), MainActivity.REQUIRED_REQUEST) }

        HardwareStatus.LOCATION_OFF -> StatusMessage(
            R.string.location_off,
            R.string.location_off_detail,
            R.color.error,
            R.string.turn_on_location,
        ) { startActivity(Intent(Settings.ACTION_LOCATION_SOURCE_SETTINGS)) }

        HardwareStatus.WIFI_OFF -> StatusMessage(
            R.string.wifi_off,
            R.string.wifi_off_detail,
            R.color.error,
            R.string.wifi_settings,
        ) { startActivity(Intent(Settings.ACTION_WIFI_SETTINGS)) }

        HardwareStatus.NO_RTT_HARDWARE -> StatusMessage(R.string.no_rtt, R.string.no_rtt_detail, R.color.warning)

        HardwareStatus.RTT_UNAVAILABLE -> StatusMessage(
            R.string.rtt_unavailable,
            R.string.rtt_unavailable_detail,
            R.color.warning,
            R.string.network_settings,
        ) { startActivity(Intent(Settings.ACTION_WIRELESS_SETTINGS)) }

        HardwareStatus.SEARCHING -> StatusMessage(R.string.searching, R.string.searching_detail, R.color.text_primary)

        HardwareStatus.NO_APS -> StatusMessage(R.string.no_aps, R.string.no_aps_detail, R.color.error)

        HardwareStatus.NEARBY_PERMISSION -> StatusMessage(
            R.string.no_nearby,
            R.string.no_nearby_detail,
            R.color.warning,
            R.string.allow,
        ) { requestPermissions(arrayOf(Manifest.permission.NEARBY_WIFI_DEVICES), MainActivity.REQUIRED_REQUEST) }

        HardwareStatus.NO_RESPONDERS -> StatusMessage(
            R.string.no_responders,
            R.string.no_responders_detail,
            R.color.warning,
            R.string.probe_again,
        ) { app.surefix.receiver.ranger.resetBackoff() }

        HardwareStatus.READY -> StatusMessage(R.string.ready, R.string.ready_detail, R.color.success)
    }

fun Activity.openAppSettings() =
    startActivity(Intent(Settings.ACTION_APPLICATION_DETAILS_SETTINGS, Uri.fromParts("package", packageName, null)))
