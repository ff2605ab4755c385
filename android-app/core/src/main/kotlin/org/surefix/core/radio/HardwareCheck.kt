package org.surefix.core.radio

import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.collect
import kotlinx.coroutines.flow.flow

/** The first unmet requirement for ranging, in the order in which a user can resolve them, or [READY]. */
enum class HardwareStatus {
    LOCATION_PERMISSION,
    LOCATION_OFF,
    WIFI_OFF,
    NO_RTT_HARDWARE,
    RTT_UNAVAILABLE,
    SEARCHING,
    NO_APS,
    NEARBY_PERMISSION,
    NO_RESPONDERS,
    READY,
}

/** The status that prevents both scanning and ranging, or null. */
val RadioState.blockingStatus: HardwareStatus?
    get() = when {
        !locationPermitted -> HardwareStatus.LOCATION_PERMISSION
        !locationOn -> HardwareStatus.LOCATION_OFF
        !wifiOn -> HardwareStatus.WIFI_OFF
        else -> null
    }

data class ApRow(val beacon: Beacon, val ageMs: Long, val record: ApRecord)

data class HardwareReport(val status: HardwareStatus, val radio: RadioState, val aps: List<ApRow>) {
    val responderCount get() = aps.count { it.record.successCount > 0 }
}

/** Scans, ranges and probes for as long as it is collected, and reports every second. */
fun Receiver.checkHardware(): Flow<HardwareReport> = flow {
    var hasRanged = false
    while (true) {
        scanner.scanIfDue(eager = false)
        val beacons = if (radio.readState().canScan) getApsInRange() else emptyList()
        emit(createReport(beacons, hasRanged))
        ranger.rangeResponders(beacons).collect()
        hasRanged = beacons.isNotEmpty()
        delay(1_000)
    }
}

private fun Receiver.createReport(beacons: List<Beacon>, hasRanged: Boolean): HardwareReport {
    val state = radio.readState()
    val rows = beacons.map { ApRow(it, radio.nowMs() - it.seenAtMs, ranger.getRecord(it.ap)) }
        .sortedWith(compareBy({ it.record.successCount == 0 }, { !it.beacon.advertisesRtt }))
    val status = state.blockingStatus ?: when {
        !state.hasRtt -> HardwareStatus.NO_RTT_HARDWARE
        !state.rttAvailable -> HardwareStatus.RTT_UNAVAILABLE
        rows.any { it.record.successCount > 0 } -> HardwareStatus.READY
        rows.isEmpty() -> if (scanner.isScanning) HardwareStatus.SEARCHING else HardwareStatus.NO_APS
        !hasRanged -> HardwareStatus.SEARCHING
        !state.nearbyPermitted -> HardwareStatus.NEARBY_PERMISSION
        else -> HardwareStatus.NO_RESPONDERS
    }
    return HardwareReport(status, state, rows)
}
