package org.surefix.sdk

import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.SupervisorJob
import kotlinx.coroutines.coroutineScope
import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.SharingStarted
import kotlinx.coroutines.flow.distinctUntilChanged
import kotlinx.coroutines.flow.filterNotNull
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.flow.map
import kotlinx.coroutines.flow.merge
import kotlinx.coroutines.flow.shareIn
import kotlinx.coroutines.launch
import org.surefix.core.locate.Positioning
import org.surefix.core.motion.toSiteHeadingDeg
import org.surefix.core.server.Address
import org.surefix.core.server.Api
import org.surefix.core.server.ConnectionException
import org.surefix.core.server.ServerError
import org.surefix.core.server.Site
import org.surefix.core.server.SiteApi
import org.surefix.sdk.platform.AndroidPlatform
import org.surefix.sdk.platform.isLocalNetworkBlocked
import java.io.IOException

/** [getKey] is given the key that the server rejected last, if any. */
internal class DefaultSurefixClient(
    private val platform: AndroidPlatform,
    address: Address,
    private val siteId: String?,
    private val getKey: suspend (rejectedKey: String?) -> String,
) : SurefixClient {
    private class AuthorizationException(cause: ServerError) : IOException(cause.message, cause)

    private val phone = platform.phone
    private val transport = phone.createTransport(address)
    private val scope = CoroutineScope(SupervisorJob() + platform.dispatcher)

    @Volatile private var positioning: Positioning? = null

    @Volatile private var site: Site? = null

    @Volatile private var connectionError: IOException? = null

    @Volatile override var confidence = 0.9
        set(value) {
            checkConfidence(value)
            field = value
            applyOptions()
        }

    @Volatile override var shareAs: String? = null
        set(value) {
            checkShareName(value)
            field = value
            applyOptions()
        }

    override val fixes = flow { runSessions { emit(it) } }
        .shareIn(scope, SharingStarted.WhileSubscribed(RECREATION_TIMEOUT_MS))

    override val state: ClientState
        get() {
            val session = positioning
            val radio = (session?.receiver?.radio ?: phone.radio).readState()
            val error = if (session == null) connectionError else session.locator.state.value.error
            val missing = setOfNotNull(
                Requirement.LOCATION_PERMISSION.takeUnless { radio.locationPermitted },
                Requirement.LOCATION_ENABLED.takeUnless { radio.locationOn },
                Requirement.WIFI.takeUnless { radio.wifiOn },
                Requirement.LOCAL_NETWORK_PERMISSION
                    .takeIf { error is ConnectionException && platform.context.isLocalNetworkBlocked },
                error?.let(::classifyError),
            )
            return ClientState(missing, error?.message, radio.canRange, site?.historyDays)
        }

    /** Polled, because Android has no callback for a granted permission. */
    override val states = createTicker(STATE_PERIOD_MS).map { state }.distinctUntilChanged()

    override fun addListener(listener: SurefixListener): Subscription {
        val job = scope.launch {
            launch { states.collect(listener::onStateChanged) }
            fixes.collect(listener::onFix)
        }
        return Subscription { job.cancel() }
    }

    override fun createDiagnostics() = platform.createDiagnostics()

    private suspend fun runSessions(onFix: suspend (Fix) -> Unit): Nothing {
        var rejectedKey: String? = null
        try {
            while (true) {
                var key: String? = null
                try {
                    key = fetchKey(rejectedKey)
                    runSession(key, onFix)
                } catch (error: IOException) {
                    connectionError = error
                    when {
                        classifyError(error) != Requirement.AUTHORIZATION -> delay(RETRY_MS)
                        key == null || key == rejectedKey -> delay(REJECTED_RETRY_MS)
                        else -> rejectedKey = key // Retried at once, as an expired key can be replaced.
                    }
                }
            }
        } finally {
            connectionError = null
        }
    }

    /** The server responds to a wrong, used or expired enrolment code with 404. */
    private suspend fun fetchKey(rejectedKey: String?) = try {
        getKey(rejectedKey)
    } catch (error: ServerError) {
        throw if (error.status == 404) AuthorizationException(error) else error
    }

    /** Locates until the server rejects [key]. The locator retries after any other error. */
    private suspend fun runSession(key: String, onFix: suspend (Fix) -> Unit) = coroutineScope {
        val api = Api(transport, key, phone.io)
        val currentSite = findSite(api).also { site = it }
        val siteApi = SiteApi(api, currentSite.id)
        val session = Positioning(siteApi, phone, platform.receiver, siteApi.isSimulated(), "", this)
        session.centreWalker(currentSite)
        positioning = session
        try {
            applyOptions()
            session.locator.start()
            observeFixes(session).collect(onFix)
        } finally {
            positioning = null
        }
    }

    private suspend fun findSite(api: Api): Site {
        if (siteId != null) return SiteApi(api, siteId).getSite()
        val sites = api.listSites().ifEmpty { throw IOException("The server has no site for this key.") }
        return sites.singleOrNull()
            ?: throw IOException("The key may use ${sites.size} sites. Pass `site`, such as \"${sites[0].id}\".")
    }

    /** Emits each fix of the server as it came, and between them its extrapolation. */
    private fun observeFixes(session: Positioning) = with(session) {
        val serverFixes = locator.state.map { state ->
            state.error?.let { if (classifyError(it) == Requirement.AUTHORIZATION) throw it }
            state.fix to state.fixAtMs
        }.distinctUntilChanged().map { (fix, _) -> fix }
        merge(serverFixes, createTicker(EXTRAPOLATION_PERIOD_MS).map { locator.getCurrentFix() })
            .filterNotNull()
            .map { fix ->
                val state = locator.state.value
                val ageMs = phone.radio.nowMs() - state.fixAtMs
                state.fixAtMs to fix.toPublicFix(fix.toSiteHeadingDeg(odometer.headingDeg), ageMs, fix != state.fix)
            }
            .distinctUntilChanged { (lastAtMs, last), (atMs, fix) ->
                atMs == lastAtMs && fix.copy(ageMs = last.ageMs) == last && fix.ageMs - last.ageMs < REPEAT_PERIOD_MS
            }
            .map { (_, fix) -> fix }
    }

    @Synchronized
    private fun applyOptions() {
        val locator = positioning?.locator ?: return
        locator.setConfidence(confidence)
        shareAs?.let { locator.shareName = it }
        locator.setSharing(shareAs != null)
    }

    private fun classifyError(error: IOException) = when (error) {
        is ConnectionException -> Requirement.NETWORK
        is AuthorizationException -> Requirement.AUTHORIZATION
        is ServerError if error.status == 401 || error.status == 403 -> Requirement.AUTHORIZATION
        else -> Requirement.SERVER
    }

    private fun createTicker(periodMs: Long) = flow {
        while (true) {
            emit(Unit)
            delay(periodMs)
        }
    }

    private companion object {
        /** Keeps the track while an activity is recreated, as on rotation. */
        const val RECREATION_TIMEOUT_MS = 1_000L

        /** Soon enough after the user returns from a permission dialog. */
        const val STATE_PERIOD_MS = 500L

        /** Half the duration of a step. */
        const val EXTRAPOLATION_PERIOD_MS = 250L

        /** An unchanged fix is repeated after this long, so that its age stays current. */
        const val REPEAT_PERIOD_MS = 1_000L

        /** The same as the locator's. */
        const val RETRY_MS = 3_000L

        /** Only an admin can fix a rejected key, and the server limits failed attempts. */
        const val REJECTED_RETRY_MS = 60_000L
    }
}
