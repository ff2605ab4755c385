package org.surefix.core

import org.surefix.core.server.Address
import org.surefix.core.server.PairingLink
import org.surefix.core.server.Response
import kotlin.test.Test
import kotlin.test.assertContains
import kotlin.test.assertEquals
import kotlin.test.assertFailsWith
import kotlin.test.assertNull

class PairingTest {
    private val pin = "ab".repeat(32)

    @Test
    fun `a link is found in pasted text`() = assertEquals(
        PairingLink(Address("https://hq.example:8443", pin), "c0de"),
        PairingLink.parse(
            "Here: <surefix://pair?url=https%3A%2F%2Fhq.example%3A8443%2F&code=c0de&fp=${pin.uppercase()}>\n",
        ),
    )

    @Test
    fun `an invalid link is rejected with its reason`() = mapOf(
        "https://hq.example" to "starts with",
        "surefix://pair?url=https://hq.example" to "\"code\"",
        "surefix://pair?code=1&url=https%3" to "damaged",
        "surefix://pair?code=1&url=https://hq.example&fp=abab" to "fingerprint",
        "surefix://pair?code=1&url=https://hq.example:99999" to "not valid",
        "surefix://pair?code=1&url=https://hq.example@other.example" to "not valid",
        "surefix://pair?code=1&url=http://hq.example" to "unencrypted",
        "x".repeat(100_000) to "too long",
    ).forEach { (link, reason) ->
        assertContains(assertFailsWith<IllegalArgumentException> { PairingLink.parse(link) }.message!!, reason)
    }

    @Test
    fun `a failed pairing keeps the previous one`() = withPhone {
        val before = session
        server.isOnline = false
        pair("surefix://pair?url=https://other.example&code=1")
        assertEquals(before to "No connection.", session to app.pairing.value.errorMessage)
    }

    @Test
    fun `the key survives a failure just after the code is redeemed`() = withPhone(paired = false) {
        server.intercept = { request -> Response(503, ByteArray(0)).takeUnless { request.path.endsWith("redeem") } }
        pair()
        assertNull(app.session.value)
        server.intercept = { null }
        killAndRestart()
        app.loadSites().join()
        assertEquals(session.account.key.site, session.account.site)
    }

    @Test
    fun `only surveyors and admins can survey, and the site loads for every role`() {
        for ((role, canSurvey) in mapOf("viewer" to false, "locator" to false, "surveyor" to true, "admin" to true)) {
            withPhone(paired = false) {
                val key = """{"key": "k", "role": "$role", "site": "office", "name": "Ada"}"""
                server.intercept = { request ->
                    when (request.path.substringAfterLast('/')) {
                        "redeem" -> Response(200, key.toByteArray())
                        "coverage" if !canSurvey -> Response(403, ByteArray(0))
                        else -> null
                    }
                }
                pair()
                assertEquals(canSurvey to true, session.canSurvey to (session.site.snapshot.value != null), role)
            }
        }
    }

    @Test
    fun `with a key for several sites the user chooses`() = withPhone(paired = false) {
        val bodiesByPath = mapOf(
            "/v1/pairings/redeem" to """{"key": "k", "role": "locator", "site": null, "name": "Ada"}""",
            "/v1/sites" to """[{"id": "a", "name": "A", "floors": []}, {"id": "b", "name": "B", "floors": []}]""",
        )
        server.intercept = { request -> bodiesByPath[request.path]?.let { Response(200, it.toByteArray()) } }
        pair()
        assertNull(app.session.value)
        app.selectSite(app.pairing.value.sites.last()).join()
        assertEquals("b" to false, session.account.site to session.canSurvey)
    }
}
