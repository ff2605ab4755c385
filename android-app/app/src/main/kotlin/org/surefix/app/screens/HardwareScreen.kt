package org.surefix.app.screens

import android.view.View
import androidx.core.view.isVisible
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.launch
import org.surefix.app.MainActivity
import org.surefix.app.R
import org.surefix.app.app
import org.surefix.app.shareFile
import org.surefix.core.radio.ApRow
import org.surefix.core.radio.HardwareReport
import org.surefix.core.radio.Range
import org.surefix.core.radio.RangingFailure
import org.surefix.core.radio.RttMode
import org.surefix.core.radio.checkHardware

/** Shows whether the phone, a permission, a setting or the APs prevent ranging. */
class HardwareScreen(activity: MainActivity) : Screen(activity, R.layout.hardware) {
    private class Property(val name: Int, val value: String, val isOk: Boolean)

    override fun CoroutineScope.start() {
        launch { surefix.receiver.checkHardware().collect(::draw) }
        view.setOnClick(R.id.share_diagnostics) {
            launch {
                activity.shareFile("surefix-diagnostics.json", "application/json") {
                    it.write(activity.app.platform.createDiagnostics())
                }
            }
        }
    }

    private fun draw(report: HardwareReport) {
        val message = report.status.message
        view.bindText(R.id.status_title, getString(message.title), message.colour)
        view.bindText(R.id.detail, getString(message.detail))
        view.bindText(R.id.action, message.button?.let { getString(it) })
        view.setOnClick(R.id.action) { message.action(activity) }
        bindList(R.id.properties, R.layout.row_property, listProperties(report)) {
            bindText(R.id.name, getString(it.name))
            bindText(R.id.value, it.value, if (it.isOk) R.color.success else R.color.warning)
        }
        view.bindText(R.id.aps_title, getString(R.string.aps_title, report.responderCount, report.aps.size))
        view.findChild(R.id.aps_section).isVisible = report.aps.isNotEmpty()
        bindList(R.id.aps, R.layout.row_ap, report.aps.take(MAX_ROWS)) { drawAp(it) }
    }

    private fun listProperties(report: HardwareReport) = with(report.radio) {
        fun createProperty(name: Int, isOk: Boolean, okTextId: Int, otherTextId: Int) =
            Property(name, getString(if (isOk) okTextId else otherTextId), isOk)
        val protocols = if (supportsAz == true) R.string.mc_and_az else R.string.mc
        listOf(
            createProperty(R.string.label_rtt, hasRtt, protocols, R.string.absent),
            createProperty(R.string.label_permission, locationPermitted, R.string.granted, R.string.not_granted),
            createProperty(R.string.label_location, locationOn, R.string.on, R.string.off),
            createProperty(R.string.label_wifi, wifiOn, R.string.on, R.string.off),
            createProperty(R.string.label_probe, canProbe && hasRtt, R.string.probed, R.string.not_probed),
            createProperty(R.string.label_scans, !scansThrottled, R.string.unthrottled, R.string.throttled),
        )
    }

    private fun View.drawAp(row: ApRow) {
        val (beacon, ageMs, record) = row
        bindText(R.id.name, beacon.ssid)
        bindText(R.id.detail, getString(R.string.ap_detail, beacon.ap, beacon.rssiDbm, ageMs / 1000))
        val advertisementText = when {
            beacon.isAzOnly -> getString(R.string.advertises_az)
            beacon.advertisesRtt -> getString(R.string.advertises)
            else -> getString(R.string.does_not_advertise)
        }
        val responseText = when {
            record.successCount > 0 -> getString(R.string.answers, 100 * record.successCount / record.attemptCount)
            record.attemptCount > 0 -> getString(R.string.does_not_answer)
            else -> getString(R.string.not_asked)
        }
        val colour = if (record.successCount > 0) R.color.success else R.color.text_muted
        bindText(R.id.status, "$advertisementText · $responseText", colour)
        val (value, method) = when (val lastResult = record.lastResult) {
            is Range if lastResult.mode == RttMode.ONE_SIDED -> null to getString(R.string.one_sided)
            is Range -> getString(R.string.metres, lastResult.distanceM) to "802.11${lastResult.mode.name.lowercase()}"
            is RangingFailure if beacon.advertisesRtt -> null to getString(R.string.failure_code, lastResult.status)
            else -> null to null
        }
        bindText(R.id.value, value)
        bindText(R.id.method, method)
    }

    private companion object {
        /** Responders come first, and a scan can list hundreds of other APs. */
        const val MAX_ROWS = 60
    }
}
