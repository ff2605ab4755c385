package org.surefix.core.survey

import org.surefix.core.server.SurveyScan
import java.io.IOException

private const val HEADER = "scan_id,walk_id,t_s,device,floor,x_m,y_m,ap,rtt_m,rtt_std_m,rssi_dbm," +
    "age_s,rtt_rssi_dbm,rtt_failed,frequency_mhz,rtt_mode,rtt_successes,rtt_attempts,east_m,north_m,steps\n"

/** Writes [survey] as a scan file, rejected batches included. Returns how many batches were too damaged to read. */
suspend fun SurveyStore.writeCsv(survey: SurveyInfo, out: Appendable): Int {
    out.append(HEADER)
    var damagedCount = 0
    for (batch in batches.value.filter { it.survey == survey }) {
        val scans = try {
            readBatch(batch).scans
        } catch (_: IOException) {
            damagedCount++
            continue
        }
        scans.forEach { writeRows(it, survey.device, out) }
    }
    return damagedCount
}

private fun writeRows(scan: SurveyScan, device: String, out: Appendable) {
    val scanFields = with(scan) { listOf(scanId, walkId, tS, device, floor, xM, yM) }
    val movement = with(scan) { listOf(eastM, northM, steps) }
    for (reading in scan.readings) {
        val signals = with(reading) { listOf(ap, rttM, rttStdM, rssiDbm, ageS, rttRssiDbm, rttFailed, frequencyMhz) }
        val burst = with(reading) { listOf(rttMode?.name?.lowercase(), rttSuccesses, rttAttempts) }
        (scanFields + signals + burst + movement).joinTo(out, ",", postfix = "\n", transform = ::formatCell)
    }
}

/** A leading apostrophe keeps a spreadsheet from running text as a formula. The server's reader removes it. */
private fun formatCell(value: Any?): String {
    if (value !is String) return value?.toString().orEmpty()
    val text = if (FORMULA.containsMatchIn(value)) "'$value" else value
    return if (text.any { it in "\",;\t\r\n" }) "\"${text.replace("\"", "\"\"")}\"" else text
}

private val FORMULA = Regex("""^'*[=+\-@\s]""")
