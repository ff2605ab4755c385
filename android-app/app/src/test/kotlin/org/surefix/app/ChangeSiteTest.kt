package org.surefix.app

import com.sun.net.httpserver.HttpServer
import org.junit.runner.RunWith
import org.robolectric.RobolectricTestRunner
import org.robolectric.annotation.Config
import org.robolectric.shadows.ShadowToast
import org.surefix.core.json
import org.surefix.core.server.Floor
import org.surefix.core.server.Site
import org.surefix.sdk.testing.findClosedPort
import java.net.InetAddress
import java.net.InetSocketAddress
import kotlin.test.AfterTest
import kotlin.test.Test
import kotlin.test.assertContains

/** The app with a key that may use every site. */
@RunWith(RobolectricTestRunner::class)
@Config(sdk = [37])
class ChangeSiteTest {
    private val sites = listOf(
        Site("hq", "Head office", listOf(Floor(0, "Lobby"), Floor(7, "Penthouse"))),
        Site("depot", "Depot", listOf(Floor(0, "Yard"))),
    )
    private val server = HttpServer.create(InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0).apply {
        createContext("/") { exchange ->
            val body = when (val segment = exchange.requestURI.path.substringAfterLast('/')) {
                "sites" -> json.encodeToString(sites)
                "coverage" -> """{"places": 0, "points": [], "needed_for_90": 9, "needed_for_95": 19}"""
                else -> sites.find { it.id == segment }?.let { json.encodeToString(it) }
            }
            exchange.sendResponseHeaders(if (body == null) 404 else 200, 0)
            exchange.responseBody.use { it.write(body.orEmpty().toByteArray()) }
        }
        start()
    }

    @AfterTest
    fun stopServer() = server.stop(0)

    @Test
    fun `the floor selected on one site is not kept for the next`() {
        storePairing(server.address.port, keySite = null)
        with(AppDriver()) {
            clickButton("Lobby")
            selectDialogItem("Penthouse")
            assertText("Penthouse")
            clickButton("Site")
            clickButton("Change site")
            clickButton("Depot")
            assertText("Depot.*Yard")
        }
    }

    @Test
    fun `a failure to list the sites is reported on the Site tab`() {
        storePairing(findClosedPort(), keySite = null)
        with(AppDriver()) {
            clickButton("Site")
            clickButton("Change site")
            assertText("Surveys on this phone")
            assertContains(ShadowToast.getTextOfLatestToast(), "No connection")
        }
    }
}
