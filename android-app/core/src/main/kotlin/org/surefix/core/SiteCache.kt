package org.surefix.core

import kotlinx.coroutines.flow.MutableStateFlow
import kotlinx.coroutines.flow.asStateFlow
import kotlinx.coroutines.sync.Mutex
import kotlinx.coroutines.sync.withLock
import kotlinx.coroutines.withContext
import kotlinx.serialization.SerialName
import kotlinx.serialization.Serializable
import org.surefix.core.server.Coverage
import org.surefix.core.server.Plan
import org.surefix.core.server.Site
import org.surefix.core.server.SiteApi
import java.io.File
import java.io.IOException
import kotlin.coroutines.CoroutineContext

/** [countedBatchKeys] holds the keys of this phone's batches that the server had when it gave [coverage]. */
@Serializable
data class SiteSnapshot(
    val site: Site,
    val coverage: Coverage,
    @SerialName("counted") val countedBatchKeys: Set<String>,
)

/** The site with its plans, kept on disk so that it can be surveyed offline. */
class SiteCache(
    private val directory: File,
    private val api: SiteApi,
    private val io: CoroutineContext,
    private val canSurvey: Boolean,
    private val getSentBatchKeys: () -> Set<String>,
) {
    private val lock = Mutex()
    private val file = File(directory, "site.json")
    private val mutableSnapshot = MutableStateFlow(file.readStoredOrNull<SiteSnapshot>())
    private val mutableErrorMessage = MutableStateFlow<String?>(null)

    /** Null until the site has been loaded once. Every plan that it names is on disk. */
    val snapshot = mutableSnapshot.asStateFlow()

    /** Why the last refresh failed. */
    val errorMessage = mutableErrorMessage.asStateFlow()

    fun getPlanFile(plan: Plan) = File(directory, "plan-${plan.sha256.filter(Char::isLetterOrDigit)}")

    suspend fun refresh() = lock.withLock {
        mutableErrorMessage.value = try {
            mutableSnapshot.value = downloadSnapshot()
            null
        } catch (error: IOException) {
            error.message
        }
    }

    private suspend fun downloadSnapshot(): SiteSnapshot {
        val countedBatchKeys = getSentBatchKeys()
        val site = api.getSite()
        val coverage = if (canSurvey) api.getCoverage() else Coverage(0, emptyList(), 0, 0)
        val snapshot = SiteSnapshot(site, coverage, countedBatchKeys)
        val planFiles = site.floors.mapNotNull { floor -> floor.plan?.let { floor.floor to getPlanFile(it) } }.toMap()
        withContext(io) {
            for ((floor, planFile) in planFiles) {
                if (!planFile.exists()) planFile.writeDurably(api.getPlanImage(floor))
            }
            file.writeStored(snapshot)
            directory.listFiles().orEmpty().filter { it != file && it !in planFiles.values }.forEach(File::delete)
        }
        return snapshot
    }
}
