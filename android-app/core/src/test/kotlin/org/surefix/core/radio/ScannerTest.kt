package org.surefix.core.radio

import kotlinx.coroutines.delay
import org.surefix.core.FAR
import org.surefix.core.NEAR
import org.surefix.core.NON_RESPONDER
import org.surefix.core.server.Reading
import org.surefix.core.withPhone
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertNull

class ScannerTest {
    @Test
    fun `scans by other apps are received while the scanner is in use`() = withPhone {
        val scanner = app.receiver.scanner
        scanner.scanIfDue(eager = false)
        delay(3_000)
        signals = { listOf(Reading(FAR, -40.0)) }
        radio.runScan()
        delay(1)
        assertEquals(listOf(FAR), scanner.getLatestScan().map { it.ap })
        delay(30_000)
        assertEquals(0, radio.subscriberCount)
    }

    @Test
    fun `after a restart the platform's cache gives APs to range, but no scan`() = withPhone {
        repeat(4) { radio.startScan() }
        killAndRestart()
        app.receiver.scanner.scanIfDue(eager = false)
        delay(3_000)
        assertEquals(listOf(NEAR, NON_RESPONDER, FAR), app.receiver.getApsInRange().map { it.ap })
        assertEquals(emptyList(), app.receiver.scanner.getLatestScan())
    }

    @Test
    fun `a hidden network stays out when a later scan shows its name`() = withPhone {
        val scanner = app.receiver.scanner
        radio.editBeacon = { if (it.ap == NEAR) it.copy(ssid = "") else it }
        scanner.scanIfDue(eager = false)
        delay(3_000)
        radio.editBeacon = { it }
        radio.runScan()
        delay(1)
        assertEquals(listOf(NON_RESPONDER, FAR), scanner.getLatestScan().map { it.ap })
        assertNull(scanner.findBeacon(NEAR))
    }

    @Test
    fun `a scan is sent whole up to the server's limit, and beyond it loses its weakest readings`() {
        for ((apCount, expectedCount) in mapOf(586 to 586, 5_000 to MAX_READINGS_PER_SCAN)) {
            withPhone {
                signals = { List(apCount) { Reading("ap$it", -30.0 - it / 100) } }
                session.locator.start()
                delay(4_000)
                assertEquals(List(expectedCount) { "ap$it" }, server.locateRequests.last().readings.map { it.ap })
            }
        }
    }
}
