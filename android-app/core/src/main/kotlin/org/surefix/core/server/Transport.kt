package org.surefix.core.server

import java.io.IOException

class Request(val method: String, val path: String, val key: String?, val body: String?)

class Response(val status: Int, val body: ByteArray)

/** No response came: the server is unreachable, or the connection broke. */
class ConnectionException(message: String, cause: Throwable? = null) : IOException(message, cause)

/** Sends one request to one server. It may block its thread, and throws [IOException] if no response comes. */
fun interface Transport {
    suspend fun send(request: Request): Response
}
