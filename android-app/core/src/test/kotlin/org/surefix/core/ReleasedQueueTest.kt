package org.surefix.core

import kotlinx.serialization.json.JsonObject
import kotlinx.serialization.json.buildJsonObject
import kotlinx.serialization.json.put
import org.surefix.core.survey.UploadStatus.PENDING
import org.surefix.core.survey.UploadStatus.REJECTED
import org.surefix.core.survey.UploadStatus.SENT
import java.io.File
import kotlin.test.Test
import kotlin.test.assertEquals

/** `files` is the data directory that release 0.1.0 wrote, and `uploads.jsonl` is what 0.1.0 then uploaded from it. */
class ReleasedQueueTest {
    private val fixture = File(javaClass.getResource("/release-0.1.0")!!.toURI())

    @Test
    fun `the queue of release 0_1_0 opens whole and uploads the same content`() = withPhone(paired = false) {
        fixture.resolve("files").copyRecursively(directory)
        server.isOnline = false
        killAndRestart()
        assertEquals(listOf(SENT, REJECTED, PENDING, PENDING), batches.map { it.status })
        assertEquals("X_m is too large", batches[1].rejectionReason)
        assertEquals("ab".repeat(32), session.account.server.fingerprint)
        assertEquals(2, session.site.snapshot.value!!.site.floors.size)

        val uploads = ArrayList<JsonObject>()
        server.intercept = { request ->
            if (request.method == "PUT") {
                uploads += buildJsonObject {
                    put("path", request.path)
                    put("key", request.key)
                    put("body", json.parseToJsonElement(request.body!!))
                }
            }
            null
        }
        server.isOnline = true
        killAndRestart()
        assertEquals(fixture.resolve("uploads.jsonl").readLines().map(json::parseToJsonElement), uploads)
        assertEquals(listOf(SENT, REJECTED, SENT, SENT), batches.map { it.status })
    }
}
