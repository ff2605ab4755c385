package org.surefix.core.server

import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.withTimeout
import mockwebserver3.MockResponse
import mockwebserver3.MockWebServer
import mockwebserver3.SocketEffect
import okhttp3.Dns
import okhttp3.tls.HandshakeCertificates
import okhttp3.tls.HeldCertificate
import okio.ByteString.Companion.toByteString
import java.io.IOException
import java.net.InetAddress
import java.net.UnknownHostException
import kotlin.test.AfterTest
import kotlin.test.Test
import kotlin.test.assertContains
import kotlin.test.assertEquals
import kotlin.test.assertFailsWith

class OkHttpTransportTest {
    private val certificate = HeldCertificate.Builder().commonName("another name").build()
    private val fingerprint = certificate.certificate.encoded.toByteString().sha256().hex()
    private val server = MockWebServer().apply {
        useHttps(HandshakeCertificates.Builder().heldCertificate(certificate).build().sslSocketFactory())
        start(InetAddress.getLoopbackAddress(), 0)
    }
    private val lookups = ArrayList<String>()
    private val request = Request("POST", "/v1/x", "key", "{}")

    @AfterTest
    fun stopServer() = server.close()

    private fun createRoute(name: String, resolves: Boolean = true) = NetworkRoute(
        Dns { host ->
            lookups += name
            if (resolves) listOf(InetAddress.getLoopbackAddress()) else throw UnknownHostException(host)
        },
    )

    private fun createTransport(pin: String?, routes: List<NetworkRoute> = listOf(createRoute("wifi"))) =
        OkHttpTransport(Address("https://hq.test:${server.port}", pin)) { routes }

    @Test
    fun `the pinned certificate is trusted under any name, and its connection is reused`() = runBlocking {
        val transport = createTransport(fingerprint)
        repeat(2) { index ->
            server.enqueue(MockResponse(body = "ok"))
            assertEquals("ok", transport.send(request).body.decodeToString())
            with(server.takeRequest()) {
                assertEquals("Bearer key" to index, headers["Authorization"] to exchangeIndex)
            }
        }
    }

    @Test
    fun `no request reaches a server with another certificate`() = runBlocking {
        for ((pin, reason) in mapOf("0".repeat(64) to "not the one in the pairing link", null to "does not trust")) {
            assertContains(assertFailsWith<IOException> { createTransport(pin).send(request) }.message!!, reason)
        }
        assertEquals(0, server.requestCount)
    }

    @Test
    fun `a redirect is not followed`() = runBlocking {
        server.enqueue(MockResponse.Builder().code(307).addHeader("Location", "/elsewhere").build())
        assertEquals(307, createTransport(fingerprint).send(request).status)
    }

    @Test
    fun `the next route is tried if one cannot resolve the server, and is then preferred`() = runBlocking {
        val transport =
            createTransport(fingerprint, listOf(createRoute("wifi", resolves = false), createRoute("mobile")))
        repeat(2) {
            server.enqueue(MockResponse())
            assertEquals(200, transport.send(request).status)
        }
        assertEquals(listOf("wifi", "mobile"), lookups)
    }

    @Test
    fun `a request that was sent is not repeated over the next route`() = runBlocking {
        server.enqueue(MockResponse.Builder().onResponseStart(SocketEffect.ShutdownConnection).build())
        val transport = createTransport(fingerprint, listOf(createRoute("wifi"), createRoute("mobile")))
        assertFailsWith<ConnectionException> { transport.send(request) }
        assertEquals(listOf("wifi") to 1, lookups to server.requestCount)
    }

    @Test
    fun `cancelling does not wait for the response`() = runBlocking {
        server.enqueue(MockResponse.Builder().onResponseStart(SocketEffect.Stall).build())
        val job = launch(Dispatchers.IO) { createTransport(fingerprint).send(request) }
        assertEquals("/v1/x", server.takeRequest().target)
        withTimeout(10_000) { job.cancelAndJoin() }
    }
}
