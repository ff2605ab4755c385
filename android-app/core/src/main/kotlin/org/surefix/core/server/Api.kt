package org.surefix.core.server

import kotlinx.coroutines.withContext
import org.surefix.core.Position
import org.surefix.core.json
import java.io.IOException
import java.net.URLEncoder
import kotlin.coroutines.CoroutineContext

class ServerError(val status: Int, override val message: String) : IOException(message) {
    /** Whether the request itself is invalid, so that a retry would fail too. */
    val isInvalidRequest get() = status in setOf(400, 409, 413, 422)
}

/** The server's calls. Each throws [IOException] with a message for the user. */
class Api(private val transport: Transport, private val key: String?, private val io: CoroutineContext) {
    suspend fun redeemCode(code: String, name: String): NewKey =
        call("POST", "/v1/pairings/redeem", json.encodeToString(Redemption(code, name)))

    suspend fun listSites(): List<Site> = call("GET", "/v1/sites")

    internal suspend inline fun <reified T> call(method: String, path: String, body: String? = null): T =
        send(method, path, body) {
            try {
                json.decodeFromString<T>(it.decodeToString())
            } catch (error: IllegalArgumentException) {
                throw IOException("Something other than Surefix answered. Does this network need a sign-in?", error)
            }
        }

    internal suspend fun <T> send(method: String, path: String, body: String?, decode: (ByteArray) -> T): T =
        withContext(io) {
            val response = transport.send(Request(method, path, key, body))
            if (response.status !in 200..299) throw ServerError(response.status, describeError(response))
            decode(response.body)
        }

    private fun describeError(response: Response): String {
        if (response.status == 401 && key != null) return "The server no longer accepts this phone's key. Pair again."
        return try {
            json.decodeFromString<Problem>(response.body.decodeToString()).detail.replaceFirstChar { it.uppercase() }
        } catch (_: IllegalArgumentException) {
            "The server answered with HTTP ${response.status}."
        }
    }
}

/** The calls about one site. */
class SiteApi(private val api: Api, site: String) {
    private val base = "/v1/sites/${URLEncoder.encode(site, "UTF-8")}"

    suspend fun getSite(): Site = api.call("GET", base)

    suspend fun getPlanImage(floor: Int): ByteArray = api.send("GET", "$base/floors/$floor/plan", null) { it }

    suspend fun getCoverage(): Coverage = api.call("GET", "$base/coverage")

    suspend fun uploadBatch(survey: String, batch: String, upload: BatchUpload): BatchReceipt =
        api.call("PUT", "$base/surveys/$survey/batches/$batch", json.encodeToString(upload))

    suspend fun locate(request: LocateRequest): Fix = api.call("POST", "$base/locate", json.encodeToString(request))

    /** Only `surefix demo` serves this. */
    suspend fun getSimulatedScan(at: Position): SimulatedScan =
        api.call("GET", "$base/simulated-scan?floor=${at.floor}&x_m=${at.xM}&y_m=${at.yM}")

    suspend fun isSimulated() = try {
        getSimulatedScan(Position(0, 0.0, 0.0))
        true
    } catch (error: ServerError) {
        if (error.status != 404) throw error
        false
    }
}
