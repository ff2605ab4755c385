package org.surefix.core

import kotlinx.coroutines.delay
import org.surefix.core.radio.Range
import org.surefix.core.server.ApLocation
import org.surefix.core.server.Response
import org.surefix.core.server.Wgs84
import org.surefix.core.survey.UploadStatus
import org.surefix.core.survey.writeCsv
import java.io.File
import kotlin.random.Random
import kotlin.test.Test
import kotlin.test.assertContains
import kotlin.test.assertEquals
import kotlin.test.assertTrue

class UploadTest {
    private val TestPhone.statuses get() = batches.map { it.status }

    private suspend fun TestPhone.recordThreePoints() {
        repeat(3) { recordPoint(it.toDouble()) }
        finish()
    }

    @Test
    fun `under random faults every saved scan arrives once`() = repeat(8) { seed ->
        withPhone {
            val random = Random(seed)
            var savedScanCount = 0
            repeat(20) { index ->
                server.isOnline = random.nextInt(3) > 0
                server.dropsResponses = random.nextInt(3) == 0
                val status = listOf(null, null, 401, 429, 500, 503).random(random)
                server.intercept = { status?.let { Response(it, ByteArray(0)) } }
                recordPoint(index.toDouble())
                savedScanCount += batches.last().summary.scanCount
                if (random.nextInt(4) == 0) killAndRestart()
            }
            server.isOnline = true
            server.dropsResponses = false
            server.intercept = { null }
            finish()
            delay(61_000)
            assertEquals(savedScanCount, server.scans.size, "seed $seed")
            assertEquals(List(20) { UploadStatus.SENT }, statuses, "seed $seed")
        }
    }

    @Test
    fun `a rejected batch is kept with its reason, and blocks nothing`() = withPhone {
        val rejection = Response(422, """{"detail": "x_m is too large"}""".toByteArray())
        server.intercept = { request -> rejection.takeIf { request.path.endsWith("/b1") } }
        recordThreePoints()
        killAndRestart()
        assertEquals(listOf(UploadStatus.REJECTED, UploadStatus.SENT, UploadStatus.SENT), statuses)
        assertContains(batches[0].rejectionReason!!, "is too large")
        server.intercept = { null }
        app.store.retryRejected(batches[0].survey)
        delay(1)
        assertEquals(3, server.batches.size)
    }

    @Test
    fun `the location that an AP reports is kept with its batch`() = withPhone {
        radio.editOutcome = { if (it is Range && it.ap == NEAR) it.copy(apLocation = Wgs84(51.5, -0.1)) else it }
        server.isOnline = false
        recordPoint(0.0)
        server.isOnline = true
        killAndRestart()
        assertEquals(listOf(ApLocation(NEAR, 51.5, -0.1)), server.batches.values.single().apLocations)
    }

    @Test
    fun `a batch that crashes the server blocks nothing`() = withPhone {
        server.intercept = { request -> Response(500, ByteArray(0)).takeIf { request.path.endsWith("/b1") } }
        recordThreePoints()
        assertEquals(listOf(UploadStatus.PENDING, UploadStatus.SENT, UploadStatus.SENT), statuses)
    }

    @Test
    fun `a captive portal's page is not accepted as a receipt`() = withPhone {
        server.intercept = { Response(200, "<html>Sign in</html>".toByteArray()) }
        recordThreePoints()
        assertEquals(List(3) { UploadStatus.PENDING }, statuses)
        assertContains(session.uploader.errorMessage.value!!, "sign-in")
    }

    @Test
    fun `damaged and half-written files do not affect other batches`() = withPhone {
        server.isOnline = false
        recordThreePoints()
        val survey = File(directory, "surveys").listFiles()!!.single()
        File(survey, "1.batch").writeText("")
        File(survey, "2.batch").apply { writeText(readText().dropLast(100)) }
        File(survey, "4.batch.tmp").writeText("{")
        server.isOnline = true
        killAndRestart()
        assertEquals(listOf(UploadStatus.REJECTED, UploadStatus.REJECTED, UploadStatus.SENT), statuses)
        val csv = StringBuilder()
        assertEquals(2, app.store.writeCsv(batches[0].survey, csv))
        assertContains(csv, ",\"'=Pixel, \"\"8\"\"\",0,2.0,0.0,$NEAR,2.0,0.1,")
    }

    @Test
    fun `a survey goes only to its own server, and outlives the pairing`() = withPhone {
        server.isOnline = false
        recordThreePoints()
        app.unpair().join()
        server.isOnline = true
        pair("surefix://pair?url=https://other.example&code=1")
        assertTrue(server.batches.isEmpty())
        pair()
        assertEquals(3, server.batches.size)
    }
}
