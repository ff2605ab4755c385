package org.surefix.core.survey

import kotlinx.coroutines.NonCancellable
import kotlinx.coroutines.flow.MutableStateFlow
import kotlinx.coroutines.flow.asStateFlow
import kotlinx.coroutines.flow.update
import kotlinx.coroutines.sync.Mutex
import kotlinx.coroutines.sync.withLock
import kotlinx.coroutines.withContext
import kotlinx.serialization.SerialName
import kotlinx.serialization.Serializable
import org.surefix.core.Position
import org.surefix.core.decodeStored
import org.surefix.core.encodeStored
import org.surefix.core.readStoredOrNull
import org.surefix.core.server.Address
import org.surefix.core.server.ApLocation
import org.surefix.core.server.BatchUpload
import org.surefix.core.server.SurveyScan
import org.surefix.core.writeDurably
import org.surefix.core.writeStored
import java.io.File
import java.io.IOException
import java.nio.file.Files
import kotlin.coroutines.CoroutineContext

@Serializable
data class SurveyInfo(
    val id: String,
    val name: String,
    val device: String,
    val server: Address,
    val site: String,
    val startedAtMs: Long,
)

/** What a batch covers: one point, or the two ends of a leg of a walk. */
@Serializable
data class BatchSummary(val path: List<Position>, @SerialName("scans") val scanCount: Int)

enum class UploadStatus {
    /** Not uploaded yet, so that it can be undone. This is not stored: after a restart the batch is pending. */
    HELD,
    PENDING,
    REJECTED,
    SENT,
}

data class Batch(
    val survey: SurveyInfo,
    val number: Int,
    val summary: BatchSummary,
    val status: UploadStatus,
    val rejectionReason: String? = null,
) {
    val key get() = "${survey.id}/$number"
}

/**
 * Every survey taken on this phone, kept until the user deletes it.
 *
 * A survey is a directory. `N.batch` is written once and has a line each for its [BatchSummary], its scans and
 * the locations that its APs reported. Release 0.1.0 wrote only the first two.
 * `N.sent` or `N.refused` appears beside it when the server has responded.
 */
class SurveyStore(private val root: File, private val io: CoroutineContext) {
    private val lock = Mutex()
    private val mutableBatches = MutableStateFlow(emptyList<Batch>())

    /** Oldest first. A batch appears here only once it is on disk. */
    val batches = mutableBatches.asStateFlow()

    suspend fun load() = runSerialized {
        mutableBatches.value = root.listFiles().orEmpty().flatMap(::loadSurvey)
            .sortedWith(compareBy({ it.survey.startedAtMs }, { it.number }))
    }

    suspend fun awaitLoaded() = runSerialized {}

    suspend fun addBatch(
        survey: SurveyInfo,
        number: Int,
        path: List<Position>,
        scans: List<SurveyScan>,
        apLocations: List<ApLocation>,
    ) = runSerialized {
        val batch = Batch(survey, number, BatchSummary(path, scans.size), UploadStatus.HELD)
        File(root, "${survey.id}/$INFO_FILE_NAME").takeUnless { it.exists() }?.writeStored(survey)
        val lines = listOf(encodeStored(batch.summary), encodeStored(scans), encodeStored(apLocations))
        getFile(batch).writeDurably(lines.joinToString("\n", postfix = "\n").toByteArray())
        mutableBatches.update { it + batch }
    }

    suspend fun readBatch(batch: Batch): BatchUpload = withContext(io) {
        val lines = getFile(batch).readLines()
        val scans = decodeStored<List<SurveyScan>>(lines.getOrElse(1) { "" })
        val apLocations = lines.getOrNull(2)?.let { decodeStored<List<ApLocation>>(it) }.orEmpty()
        BatchUpload(batch.survey.name, batch.survey.device, scans, apLocations)
    }

    /** Deletes the newest batch that is still held. */
    suspend fun deleteLastHeldBatch() = runSerialized {
        mutableBatches.value.lastOrNull { it.status == UploadStatus.HELD }?.let { batch ->
            Files.delete(getFile(batch).toPath())
            mutableBatches.update { it - batch }
        }
    }

    /** Makes the held batches pending, except the newest [keepCount]. */
    suspend fun releaseHeldBatches(keepCount: Int = 0) = runSerialized {
        val heldBatches = mutableBatches.value.filter { it.status == UploadStatus.HELD }
        heldBatches.dropLast(keepCount).forEach { setStatus(it, UploadStatus.PENDING) }
    }

    suspend fun markSent(batch: Batch) = writeMarker(batch, UploadStatus.SENT, SENT_EXTENSION, null)

    suspend fun markRejected(batch: Batch, reason: String) =
        writeMarker(batch, UploadStatus.REJECTED, REJECTED_EXTENSION, reason)

    suspend fun retryRejected(survey: SurveyInfo) = runSerialized {
        for (batch in mutableBatches.value.filter { it.survey == survey && it.status == UploadStatus.REJECTED }) {
            getFile(batch, REJECTED_EXTENSION).delete()
            setStatus(batch, UploadStatus.PENDING)
        }
    }

    suspend fun deleteSurvey(survey: SurveyInfo) = runSerialized {
        File(root, survey.id).deleteRecursively()
        mutableBatches.update { all -> all.filter { it.survey != survey } }
    }

    private suspend fun writeMarker(batch: Batch, status: UploadStatus, extension: String, reason: String?) =
        runSerialized {
            if (getFile(batch).exists()) getFile(batch, extension).writeDurably(reason.orEmpty().toByteArray())
            setStatus(batch, status, reason)
        }

    private fun setStatus(batch: Batch, status: UploadStatus, reason: String? = null) = mutableBatches.update { all ->
        val changed = batch.copy(status = status, rejectionReason = reason)
        all.map { if (it.number == batch.number && it.survey.id == batch.survey.id) changed else it }
    }

    private fun loadSurvey(directory: File): List<Batch> {
        // Without its description a survey can't be uploaded, but it can still be shared as a file.
        val survey = File(directory, INFO_FILE_NAME).readStoredOrNull<SurveyInfo>()
            ?: SurveyInfo(directory.name, directory.name, "", Address(""), "", directory.lastModified())
        val numbers = directory.list().orEmpty().mapNotNull { it.removeSuffix(".batch").toIntOrNull() }
        return numbers.map { loadBatch(Batch(survey, it, BatchSummary(emptyList(), 0), UploadStatus.REJECTED)) }
    }

    private fun loadBatch(placeholder: Batch): Batch = try {
        val summary = decodeStored<BatchSummary>(getFile(placeholder).useLines { it.firstOrNull().orEmpty() })
        val batch = placeholder.copy(summary = summary)
        val rejectionFile = getFile(batch, REJECTED_EXTENSION)
        when {
            getFile(batch, SENT_EXTENSION).exists() -> batch.copy(status = UploadStatus.SENT)
            rejectionFile.exists() -> batch.copy(rejectionReason = rejectionFile.readText())
            else -> batch.copy(status = UploadStatus.PENDING)
        }
    } catch (error: IOException) {
        placeholder.copy(rejectionReason = error.message)
    }

    private fun getFile(batch: Batch, extension: String = "batch") = File(root, "${batch.key}.$extension")

    /** Runs each [change] in call order, and to completion even if the caller is cancelled. */
    private suspend fun runSerialized(change: () -> Unit) = withContext(NonCancellable) {
        lock.withLock { withContext(io) { change() } }
    }

    private companion object {
        const val INFO_FILE_NAME = "survey.json"
        const val SENT_EXTENSION = "sent"
        const val REJECTED_EXTENSION = "refused"
    }
}
