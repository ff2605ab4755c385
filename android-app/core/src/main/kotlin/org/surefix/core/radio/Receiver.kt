package org.surefix.core.radio

import kotlinx.coroutines.CoroutineScope

/** A radio with the one scanner and ranger that all its users share, as the platform's limits are per app. */
class Receiver(val radio: Radio, scope: CoroutineScope) {
    val scanner = Scanner(radio, scope)
    val ranger = Ranger(radio)

    /** Returns the APs of the latest scan, strongest first, and then those that it missed but that still respond. */
    fun getApsInRange(): List<Beacon> {
        val responding = ranger.getRespondingAps().mapNotNull(scanner::findBeacon)
        val scanned = if (scanner.hasScan) scanner.getLatestScan() else scanner.getRecentBeacons()
        return (scanned + responding).distinctBy { it.ap }
    }
}
