package org.surefix.core

import org.surefix.core.server.BatchUpload
import org.surefix.core.server.LocateRequest
import org.surefix.core.server.Request
import org.surefix.core.server.Response
import org.surefix.core.server.Transport
import java.io.File
import java.io.IOException

fun readExample(name: String) = File(System.getProperty("surefix.examples"), "$name.json").readText()

/** Responds with the shared examples, and records the requests. */
class FakeServer : Transport {
    val batches = LinkedHashMap<String, BatchUpload>()
    val locateRequests = ArrayList<LocateRequest>()
    var isOnline = true
    var dropsResponses = false
    var intercept: (Request) -> Response? = { null }
    var fix = readExample("Fix.ok")

    val scans get() = batches.values.flatMap { it.scans }

    override suspend fun send(request: Request): Response {
        if (!isOnline) throw IOException("No connection.")
        val response = intercept(request) ?: createResponse(request)
        if (dropsResponses) throw IOException("No connection.")
        return response
    }

    private fun createResponse(request: Request): Response {
        val path = request.path
        val content = request.body.orEmpty()
        val body = when {
            "simulated-scan" in path -> return Response(404, ByteArray(0))
            "/batches/" in path -> storeBatch(path, json.decodeFromString(content))
            path.endsWith("/locate") -> fix.also { locateRequests += json.decodeFromString<LocateRequest>(content) }
            path.endsWith("/redeem") -> readExample("NewKey.paired")
            path.endsWith("/coverage") -> readExample("Coverage.begun")
            path.endsWith("/plan") -> "a picture"
            else -> readExample("SitePublic.two_floors")
        }
        return Response(200, body.toByteArray())
    }

    private fun storeBatch(path: String, upload: BatchUpload): String {
        check(batches.getOrPut(path) { upload } == upload) { "$path was used for two different batches" }
        return readExample("BatchReceipt.stored")
    }
}
