package org.surefix.core

import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.CoroutineStart
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.MutableStateFlow
import kotlinx.coroutines.flow.asStateFlow
import kotlinx.coroutines.flow.emptyFlow
import kotlinx.coroutines.launch
import kotlinx.coroutines.withContext
import kotlinx.serialization.SerialName
import kotlinx.serialization.Serializable
import org.surefix.core.motion.MotionUpdate
import org.surefix.core.radio.Radio
import org.surefix.core.radio.Receiver
import org.surefix.core.server.Address
import org.surefix.core.server.Api
import org.surefix.core.server.NewKey
import org.surefix.core.server.OkHttpTransport
import org.surefix.core.server.PairingLink
import org.surefix.core.server.Site
import org.surefix.core.server.SiteApi
import org.surefix.core.server.Transport
import org.surefix.core.survey.SurveyStore
import org.surefix.core.survey.UploadStatus
import java.io.File
import java.io.IOException
import kotlin.coroutines.CoroutineContext

/** What the core needs from the platform. [device] is the phone's model, by which the server learns its offsets. */
class Phone(
    val radio: Radio,
    val device: String,
    val directory: File,
    val io: CoroutineContext = Dispatchers.IO,
    val motion: Flow<MotionUpdate> = emptyFlow(),
    val createTransport: (Address) -> Transport = { OkHttpTransport(it) },
)

/** [site] is null until one is selected. The simulated radio is used if and only if [isSimulated]. */
@Serializable
data class Account(
    val server: Address,
    val key: NewKey,
    val site: String? = null,
    @SerialName("simulated") val isSimulated: Boolean = false,
)

/** [sites] are those to choose from, if the key may use several. */
data class PairingState(
    val isBusy: Boolean = false,
    val errorMessage: String? = null,
    val sites: List<Site> = emptyList(),
)

/** The app's state and logic, for the lifetime of the process. Use it from the one thread of [scope]. */
class Surefix(val phone: Phone, private val scope: CoroutineScope) {
    private val accountFile = File(phone.directory, "account.json")
    private val siteDirectory = File(phone.directory, "site")
    private val phoneReceiver = Receiver(phone.radio, scope)
    private val mutablePairing = MutableStateFlow(PairingState())

    val store = SurveyStore(File(phone.directory, "surveys"), phone.io)

    init {
        // Undispatched, so that it is first in the queue for the disk.
        scope.launch(start = CoroutineStart.UNDISPATCHED) { store.load() }
    }

    var account = accountFile.readStoredOrNull<Account>()
        private set

    private val mutableSession = MutableStateFlow(account?.let(::openSession))

    /** Null until the phone is paired and has a site. */
    val session = mutableSession.asStateFlow()
    val pairing = mutablePairing.asStateFlow()
    val receiver get() = mutableSession.value?.receiver ?: phoneReceiver

    /** Whether batches for the paired site are pending, or held for undo. */
    fun hasUnsentBatches() =
        store.batches.value.any { it.status <= UploadStatus.PENDING && session.value?.ownsSurvey(it.survey) == true }

    /** Redeems the code of [link] for a key. If that fails, the previous pairing is kept. */
    fun pair(link: PairingLink, phoneName: String) = runPairingStep {
        val name = phoneName.filterNot(Char::isISOControl).trim().take(MAX_NAME_LENGTH).ifEmpty { phone.device }
        val key = Api(phone.createTransport(link.address), null, phone.io).redeemCode(link.code, name)
        // The code works once, so the key is saved before anything else can fail.
        switchAccount(Account(link.address, key))
        findSite()
    }

    /** Resumes a pairing that has a key but no site, or lists the key's other sites. */
    fun loadSites() = runPairingStep { findSite() }

    fun selectSite(site: Site) = runPairingStep { openSite(site.id) }

    /** Deletes the key and the cached site. Surveys stay on the phone. */
    fun unpair() = runPairingStep {
        switchAccount(null)
        emptyList()
    }

    private suspend fun findSite(): List<Site> {
        val account = account ?: return emptyList()
        account.key.site?.let { return openSite(it) }
        val sites = createApi(account).listSites().ifEmpty { throw IOException("The server has no site yet.") }
        if (sites.size == 1) return openSite(sites.single().id)
        switchAccount(account.copy(site = null))
        return sites
    }

    private suspend fun openSite(site: String): List<Site> {
        account?.let { switchAccount(it.copy(site = site, isSimulated = SiteApi(createApi(it), site).isSimulated())) }
        return emptyList()
    }

    private suspend fun switchAccount(next: Account?) {
        if (next == account) return
        withContext(phone.io) { if (next == null) accountFile.delete() else accountFile.writeStored(next) }
        mutableSession.value?.close()
        withContext(phone.io) { siteDirectory.deleteRecursively() }
        account = next
        mutableSession.value = next?.let(::openSession)
    }

    private fun openSession(account: Account) = account.site?.let {
        Session(account, SiteApi(createApi(account), it), phone, phoneReceiver, store, siteDirectory, scope)
    }

    private fun createApi(account: Account) = Api(phone.createTransport(account.server), account.key.key, phone.io)

    private fun runPairingStep(step: suspend () -> List<Site>) = scope.launch {
        val before = mutablePairing.value
        if (before.isBusy) return@launch
        mutablePairing.value = PairingState(isBusy = true, sites = before.sites)
        mutablePairing.value = try {
            PairingState(sites = step())
        } catch (error: IOException) {
            PairingState(errorMessage = error.message)
        }
    }

    private companion object {
        const val MAX_NAME_LENGTH = 60
    }
}
