package org.surefix.core

import kotlinx.coroutines.awaitCancellation
import kotlinx.coroutines.flow.map
import kotlinx.coroutines.flow.onCompletion
import kotlinx.coroutines.flow.onStart
import org.surefix.core.demo.SimulatedRadio
import org.surefix.core.radio.Beacon
import org.surefix.core.radio.RadioState
import org.surefix.core.radio.Range
import org.surefix.core.radio.RangingFailure
import org.surefix.core.radio.RangingOutcome
import org.surefix.core.radio.RttMode
import org.surefix.core.server.Reading

/** The simulated radio, with a record of its calls and with fault injection. */
class FakeRadio(clockMs: () -> Long, signals: () -> List<Reading>) : SimulatedRadio(clockMs, { signals() }) {
    var state = RadioState()
    var isHanging = false
    var failsRequest = { _: List<String> -> false }
    var azOnlyAps = emptySet<String>()
    var subscriberCount = 0
    var editBeacon = { beacon: Beacon -> beacon }
    var editOutcome = { outcome: RangingOutcome -> outcome }
    val requests = ArrayList<List<String>>()
    val scanResults = ArrayList<Boolean>()
    private var isBusy = false

    override fun readState() = state

    override suspend fun startScan() = super.startScan().also(scanResults::add)

    override fun observeScans() = super.observeScans()
        .onStart { subscriberCount++ }
        .onCompletion { subscriberCount-- }
        .map { it?.let(::editBeacons) }

    override suspend fun readCachedBeacons() = editBeacons(super.readCachedBeacons())

    private fun editBeacons(beacons: List<Beacon>) = beacons.map { editBeacon(it.copy(isAzOnly = it.ap in azOnlyAps)) }

    /** Android uses 802.11az if both ends have it. Otherwise it ranges one-sided, unless it is told to use 802.11mc. */
    private fun applyProtocol(outcome: RangingOutcome) = when {
        outcome !is Range || outcome.ap !in azOnlyAps -> outcome
        state.supportsAz == true -> outcome.copy(mode = RttMode.AZ)
        state.canProbe -> RangingFailure(outcome.ap, status = 1)
        else -> outcome.copy(mode = RttMode.ONE_SIDED, distanceM = outcome.distanceM + 2_400)
    }

    override suspend fun range(aps: List<String>): List<RangingOutcome>? {
        check(!isBusy) { "two requests in flight" }
        isBusy = true
        requests += aps
        try {
            if (isHanging) awaitCancellation()
            if (failsRequest(aps)) return null
            // The platform promises no order.
            return super.range(aps)?.map(::applyProtocol)?.map(editOutcome)?.asReversed()
        } finally {
            isBusy = false
        }
    }
}
