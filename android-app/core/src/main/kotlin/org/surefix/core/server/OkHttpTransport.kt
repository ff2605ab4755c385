package org.surefix.core.server

import kotlinx.coroutines.suspendCancellableCoroutine
import okhttp3.Dns
import okhttp3.HttpUrl.Companion.toHttpUrlOrNull
import okhttp3.MediaType.Companion.toMediaType
import okhttp3.OkHttpClient
import okhttp3.RequestBody.Companion.toRequestBody
import okio.ByteString.Companion.toByteString
import java.io.IOException
import java.security.cert.CertificateException
import java.security.cert.X509Certificate
import java.time.Duration
import javax.net.SocketFactory
import javax.net.ssl.SSLContext
import javax.net.ssl.SSLPeerUnverifiedException
import javax.net.ssl.X509TrustManager

/** A network over which to resolve and reach the server. Routes over the same network have equal [dns]. */
class NetworkRoute(val dns: Dns = Dns.SYSTEM, val socketFactory: SocketFactory = SocketFactory.getDefault())

/** HTTP to [address], over the first of [listRoutes] that connects. The route that worked last is tried first. */
class OkHttpTransport(
    private val address: Address,
    private val listRoutes: () -> List<NetworkRoute> = { listOf(NetworkRoute()) },
) : Transport {
    @Volatile
    private var lastWorkingDns: Dns? = null

    private val client by lazy {
        val builder = OkHttpClient.Builder()
            .connectTimeout(CONNECT_TIMEOUT)
            .readTimeout(IO_TIMEOUT)
            .writeTimeout(IO_TIMEOUT)
            .followRedirects(false)
        address.fingerprint?.let(::PinnedTrustManager)?.let { trustManager ->
            val context = SSLContext.getInstance("TLS").apply { init(null, arrayOf(trustManager), null) }
            // The fingerprint identifies the server under any host name.
            builder.sslSocketFactory(context.socketFactory, trustManager).hostnameVerifier { _, _ -> true }
        }
        builder.build()
    }

    override suspend fun send(request: Request): Response {
        val errors = ArrayList<IOException>()
        for (route in listRoutes().sortedBy { it.dns != lastWorkingDns }) {
            var isConnected = false
            val routeClient = client.newBuilder().dns(route.dns).socketFactory(route.socketFactory)
                .addNetworkInterceptor { chain ->
                    isConnected = true
                    chain.proceed(chain.request())
                }
            try {
                return executeCall(routeClient.build(), request).also { lastWorkingDns = route.dns }
            } catch (error: IOException) {
                errors += error
                if (isConnected) break // The server may have acted on the request.
            }
        }
        throw translateErrors(errors)
    }

    /** Blocks the calling thread. Cancelling the coroutine closes the socket. */
    private suspend fun executeCall(client: OkHttpClient, request: Request): Response {
        val url = (address.url + request.path).toHttpUrlOrNull() ?: throw IOException("The URL is not valid.")
        val builder = okhttp3.Request.Builder().url(url).method(request.method, request.body?.toRequestBody(JSON))
        request.key?.let { builder.header("Authorization", "Bearer $it") }
        val call = client.newCall(builder.build())
        return suspendCancellableCoroutine { continuation ->
            continuation.invokeOnCancellation { call.cancel() }
            continuation.resumeWith(runCatching { call.execute().use { Response(it.code, it.body.bytes()) } })
        }
    }

    private fun translateErrors(errors: List<IOException>): IOException {
        val certificateError = errors.find { error ->
            generateSequence<Throwable>(error) { it.cause }
                .any { it is CertificateException || it is SSLPeerUnverifiedException }
        } ?: return ConnectionException("No connection to ${address.url}.", errors.firstOrNull())
        val message = when (address.fingerprint) {
            null -> "This phone does not trust the server's certificate."
            else -> "The server's certificate is not the one in the pairing link. Pair again."
        }
        return IOException(message, certificateError)
    }

    private companion object {
        val JSON = "application/json".toMediaType()

        /** Allows two retransmissions of a SYN. */
        val CONNECT_TIMEOUT: Duration = Duration.ofSeconds(5)

        /** Applies to each read and write, so a large batch on a slow network is not cut off. */
        val IO_TIMEOUT: Duration = Duration.ofSeconds(15)
    }
}

/** Trusts only the certificate whose SHA-256 is [fingerprint]. OkHttp's pinner would also require a trusted issuer. */
private class PinnedTrustManager(private val fingerprint: String) : X509TrustManager {
    override fun checkServerTrusted(chain: Array<X509Certificate>, authType: String) {
        if (chain.first().encoded.toByteString().sha256().hex() != fingerprint) {
            throw CertificateException("The certificate does not have the pinned fingerprint.")
        }
    }

    override fun checkClientTrusted(chain: Array<X509Certificate>, authType: String) =
        throw CertificateException("Client certificates are not accepted.")

    override fun getAcceptedIssuers() = emptyArray<X509Certificate>()
}
