package org.surefix.core

import kotlinx.serialization.json.JsonArray
import kotlinx.serialization.json.JsonElement
import kotlinx.serialization.json.JsonObject
import kotlinx.serialization.json.JsonPrimitive
import kotlinx.serialization.json.encodeToJsonElement
import org.surefix.core.server.BatchReceipt
import org.surefix.core.server.BatchUpload
import org.surefix.core.server.Coverage
import org.surefix.core.server.Fix
import org.surefix.core.server.LocateRequest
import org.surefix.core.server.NewKey
import org.surefix.core.server.Problem
import org.surefix.core.server.Redemption
import org.surefix.core.server.Site
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertTrue

/** The Python tests read the same files. */
class ExamplesTest {
    private inline fun <reified T> decodeExample(name: String) = json.decodeFromString<T>(readExample(name))

    private inline fun <reified T> assertRoundTrip(name: String) = assertEquals(
        normalizeJson(json.parseToJsonElement(readExample(name))),
        normalizeJson(json.encodeToJsonElement(decodeExample<T>(name))),
    )

    /** Numbers compare by value, whatever their notation. */
    private fun normalizeJson(element: JsonElement): Any = when (element) {
        is JsonObject -> element.mapValues { normalizeJson(it.value) }
        is JsonArray -> element.map(::normalizeJson)
        is JsonPrimitive -> element.takeUnless { it.isString }?.content?.toDoubleOrNull() ?: element
    }

    @Test
    fun `requests are written as in the examples`() {
        assertRoundTrip<BatchUpload>("BatchUpload.walk")
        assertRoundTrip<LocateRequest>("LocateRequest.ranged")
        assertRoundTrip<Redemption>("Redemption.phone")
    }

    @Test
    fun `fixes are read with and without a point or a region`() {
        val shapes = listOf("ok", "no_region", "no_known_ap").map { name ->
            with(decodeExample<Fix>("Fix.$name")) { listOfNotNull(point, circle, rectangle).size }
        }
        assertEquals(listOf(3, 1, 0), shapes)
    }

    @Test
    fun `the other responses are decoded`() {
        assertRoundTrip<Coverage>("Coverage.begun")
        assertEquals(2, decodeExample<Site>("SitePublic.two_floors").floors.size)
        assertEquals("surveyor", decodeExample<NewKey>("NewKey.paired").role)
        assertTrue(decodeExample<BatchReceipt>("BatchReceipt.stored").scans > 0)
        assertTrue(decodeExample<Problem>("Problem.bad_batch").detail.isNotEmpty())
    }
}
