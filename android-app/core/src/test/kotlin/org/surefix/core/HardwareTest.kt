package org.surefix.core

import kotlinx.coroutines.flow.last
import kotlinx.coroutines.flow.take
import org.surefix.core.radio.HardwareStatus
import org.surefix.core.radio.RadioState
import org.surefix.core.radio.checkHardware
import org.surefix.core.server.Reading
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertTrue

class HardwareTest {
    private suspend fun TestPhone.getLastReport() = app.receiver.checkHardware().take(12).last()

    @Test
    fun `each unmet requirement has its status`() = mapOf(
        RadioState(locationPermitted = false, locationOn = false) to HardwareStatus.LOCATION_PERMISSION,
        RadioState(locationOn = false, rttAvailable = false) to HardwareStatus.LOCATION_OFF,
        RadioState(wifiOn = false) to HardwareStatus.WIFI_OFF,
        RadioState(hasRtt = false) to HardwareStatus.NO_RTT_HARDWARE,
        RadioState(rttAvailable = false) to HardwareStatus.RTT_UNAVAILABLE,
        RadioState(nearbyPermitted = false) to HardwareStatus.NEARBY_PERMISSION,
        RadioState() to HardwareStatus.NO_RESPONDERS,
    ).forEach { (state, status) ->
        withPhone(paired = false) {
            radio.state = state
            signals = { listOf(Reading(NON_RESPONDER, -50.0)) }
            assertEquals(status, getLastReport().status)
        }
    }

    @Test
    fun `an empty scan is reported as no APs`() = withPhone(paired = false) {
        signals = { emptyList() }
        assertEquals(HardwareStatus.NO_APS, getLastReport().status)
    }

    @Test
    fun `APs that respond without advertising are found, and the others back off`() = withPhone(paired = false) {
        radio.editBeacon = { it.copy(advertisesRtt = false) }
        val report = getLastReport()
        assertEquals(HardwareStatus.READY, report.status)
        assertEquals(listOf(NEAR, FAR, NON_RESPONDER), report.aps.map { it.beacon.ap })
        assertEquals(2, report.responderCount)
        assertEquals(2, radio.requests.count { NON_RESPONDER in it })
    }

    @Test
    fun `a phone that could only range them one-sided does not try`() = withPhone(paired = false) {
        radio.editBeacon = { it.copy(advertisesRtt = false) }
        radio.state = RadioState(canProbe = false)
        assertEquals(HardwareStatus.NO_RESPONDERS, getLastReport().status)
        assertTrue(radio.requests.isEmpty())
    }

    @Test
    fun `an AP that advertises but never responds is ranged less often`() = withPhone {
        radio.editBeacon = { it.copy(advertisesRtt = true) }
        repeat(5) { recordPoint(0.0) }
        assertTrue(radio.requests.count { NON_RESPONDER in it } in 4..radio.requests.count { NEAR in it } / 4)
    }
}
