package org.surefix.core.survey

import kotlinx.coroutines.channels.Channel
import kotlinx.coroutines.flow.MutableStateFlow
import kotlinx.coroutines.flow.asStateFlow
import kotlinx.coroutines.flow.first
import kotlinx.coroutines.sync.Mutex
import kotlinx.coroutines.sync.withLock
import kotlinx.coroutines.withTimeoutOrNull
import org.surefix.core.radio.Backoff
import org.surefix.core.server.ServerError
import org.surefix.core.server.SiteApi
import java.io.IOException

/** Uploads pending batches. The phone assigns their ids, so a repeated upload is idempotent. */
class Uploader(
    private val store: SurveyStore,
    private val api: SiteApi,
    private val ownsSurvey: (SurveyInfo) -> Boolean,
    private val onUploaded: () -> Unit,
) {
    private val lock = Mutex()
    private val retryRequests = Channel<Unit>(Channel.CONFLATED)
    private val mutableErrorMessage = MutableStateFlow<String?>(null)

    /** Why batches are still pending. */
    val errorMessage = mutableErrorMessage.asStateFlow()

    fun isPending(batch: Batch) = batch.status == UploadStatus.PENDING && ownsSurvey(batch.survey)

    /** Uploads whenever a batch is pending, with exponential back-off after failures. */
    suspend fun run(): Nothing {
        var failureCount = 0
        while (true) {
            store.batches.first { it.any(::isPending) }
            if (uploadPending()) {
                failureCount = 0
            } else {
                withTimeoutOrNull(RETRY_BACKOFF.getDelayMs(failureCount++)) { retryRequests.receive() }
            }
        }
    }

    /** Ends the current back-off. */
    fun retryNow() {
        retryRequests.trySend(Unit)
    }

    /** Tries each pending batch once. Returns false if any needs a retry. */
    suspend fun uploadPending(): Boolean = lock.withLock {
        var failure: IOException? = null
        var hasUploaded = false
        for (batch in store.batches.value.filter(::isPending)) {
            try {
                hasUploaded = uploadBatch(batch) || hasUploaded
            } catch (error: IOException) {
                failure = error
                // Status 500 may be specific to this batch. Any other failure would affect the rest too.
                if ((error as? ServerError)?.status != 500) break
            }
        }
        mutableErrorMessage.value = failure?.message
        if (hasUploaded) onUploaded()
        failure == null
    }

    private suspend fun uploadBatch(batch: Batch): Boolean {
        val upload = try {
            store.readBatch(batch)
        } catch (error: IOException) {
            store.markRejected(batch, error.message.orEmpty())
            return false
        }
        try {
            api.uploadBatch(batch.survey.id, "b${batch.number}", upload)
        } catch (error: ServerError) {
            if (!error.isInvalidRequest) throw error
            store.markRejected(batch, error.message)
            return false
        }
        store.markSent(batch)
        return true
    }

    private companion object {
        /** The maximum bounds how long an upload waits after the connection has returned. */
        val RETRY_BACKOFF = Backoff(initialMs = 2_000, maxMs = 60_000)
    }
}
