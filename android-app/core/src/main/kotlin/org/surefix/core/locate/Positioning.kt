package org.surefix.core.locate

import kotlinx.coroutines.CoroutineScope
import org.surefix.core.Phone
import org.surefix.core.Position
import org.surefix.core.demo.SimulatedRadio
import org.surefix.core.demo.Walker
import org.surefix.core.motion.Odometer
import org.surefix.core.radio.Receiver
import org.surefix.core.server.Site
import org.surefix.core.server.SiteApi

/** The radio, the odometer and the locator for one site: the phone's own, or simulated ones on the demo's site. */
class Positioning(
    api: SiteApi,
    phone: Phone,
    phoneReceiver: Receiver,
    isSimulated: Boolean,
    shareName: String,
    scope: CoroutineScope,
) {
    /** Null unless the site is simulated. */
    val walker = Walker(Position(0, 0.0, 0.0), phone.radio::nowMs).takeIf { isSimulated }
    val receiver = when (walker) {
        null -> phoneReceiver
        else -> Receiver(SimulatedRadio(phone.radio::nowMs) { api.getSimulatedScan(walker.position).readings }, scope)
    }
    val odometer = Odometer(walker?.observeMotion() ?: phone.motion, phone.radio::nowMs, scope)
    val locator = Locator(receiver, odometer, api, scope, phone.device, shareName)

    /** Puts the simulated user, if there is one, in the middle of the first floor plan of [site]. */
    fun centreWalker(site: Site) {
        val floor = site.floors.firstOrNull()
        val plan = floor?.plan?.bounds ?: return
        walker?.setPosition(Position(floor.floor, (plan.xMinM + plan.xMaxM) / 2, (plan.yMinM + plan.yMaxM) / 2))
    }
}
