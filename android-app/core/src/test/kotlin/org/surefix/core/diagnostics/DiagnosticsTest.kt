package org.surefix.core.diagnostics

import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.take
import kotlinx.coroutines.flow.toList
import kotlinx.coroutines.launch
import kotlinx.coroutines.test.TestScope
import kotlinx.coroutines.test.currentTime
import kotlinx.coroutines.test.runTest
import org.surefix.core.FAR
import org.surefix.core.FakeRadio
import org.surefix.core.NEAR
import org.surefix.core.json
import org.surefix.core.radio.HardwareStatus
import org.surefix.core.radio.Radio
import org.surefix.core.radio.RadioState
import org.surefix.core.radio.Range
import org.surefix.core.radio.Receiver
import org.surefix.core.radio.checkHardware
import org.surefix.core.server.Reading
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertFalse
import kotlin.test.assertTrue

class DiagnosticsTest {
    /** Returns what the Hardware screen shows in each of [reportCount] reports. */
    private suspend fun TestScope.checkHardware(radio: Radio, reportCount: Int) =
        Receiver(radio, backgroundScope).checkHardware().take(reportCount).toList().map { report ->
            report.status to report.aps.map { it.beacon.ap to (it.record.lastResult as? Range)?.distanceM }
        }

    @Test
    fun `a replayed report reproduces the recorded session, with its failures`() = runTest {
        val radio = FakeRadio({ 5_000_000 + currentTime }) {
            listOf(Reading(NEAR, -50.0, rttM = currentTime / 1000.0), Reading(FAR, -70.0, rttM = 9.0))
        }
        radio.editBeacon = { it.copy(ssid = if (it.ap == FAR) "Home_nomap" else "Office") }
        val log = DiagnosticsLog(radio::nowMs)
        log.addMessage("test", "start")
        val faults = listOf(
            { radio.failsRequest = { true } },
            { radio.isHanging = true },
            { radio.state = RadioState(locationOn = false) },
        )
        launch {
            for (addFault in faults) {
                delay(9_500)
                addFault()
            }
        }
        val expected = checkHardware(RecordingRadio(radio, log), 25)
        val statuses = expected.map { it.first }.toSet()
        assertEquals(setOf(HardwareStatus.SEARCHING, HardwareStatus.READY, HardwareStatus.LOCATION_OFF), statuses)

        val text = json.encodeToString(log.createReport(mapOf("model" to "Pixel"), radio.state))
        assertFalse(listOf("Office", "Home", FAR).any { it in text })
        assertEquals(expected, checkHardware(ReplayRadio(json.decodeFromString(text)) { currentTime }, 25))
    }

    @Test
    fun `the log keeps the newest events, and the state that held before them`() {
        val log = DiagnosticsLog { 0 }
        log.updateState(RadioState(wifiOn = false))
        log.updateState(RadioState())
        repeat(10_000) { log.addMessage("test", "$it".padEnd(1_000)) }
        val report = log.createReport(emptyMap(), RadioState())
        assertTrue(json.encodeToString(report).length in 1_500_000..2_000_000)
        assertEquals("9999", (report.events.last() as DiagnosticEvent.Message).text.trim())
        assertEquals(RadioState(), report.initialState)
    }
}
