package org.surefix.core.live

import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.first
import org.surefix.core.Position
import org.surefix.core.TestPhone
import org.surefix.core.server.Address
import org.surefix.core.server.OkHttpTransport
import org.surefix.core.server.PairingLink
import org.surefix.core.server.Reading
import org.surefix.core.server.Request
import org.surefix.core.server.Transport
import org.surefix.core.survey.UploadStatus
import org.surefix.core.survey.writeCsv
import org.surefix.core.withPhone
import java.io.File
import java.io.IOException
import java.util.zip.GZIPInputStream
import kotlin.test.Test
import kotlin.test.assertContains
import kotlin.test.assertEquals
import kotlin.test.assertTrue
import kotlin.time.Duration.Companion.minutes

/** The core against the real server, over pinned TLS. tests/android starts the server and sets the variables. */
class RealSurveyTest {
    private val link = System.getenv("SUREFIX_TEST_LINK")
    private var uploadCount = 0
    private var isDisconnected = false

    @Test
    fun `pair, survey through a lost connection, train and locate`() {
        withPhone(paired = false, timeout = 8.minutes) {
            createTransport = ::createUnreliableTransport
            pairOnlyWithThePinnedServer()
            recordSurvey()
            trainModel()
            locateTestPoints()
            val csv = File(System.getenv("SUREFIX_TEST_CSV"))
            csv.bufferedWriter().use { out ->
                batches.map { it.survey }.distinct().forEach { app.store.writeCsv(it, out) }
            }
        }
    }

    /** The thirtieth upload is stored, but its response is lost and the network stays down. */
    private fun createUnreliableTransport(address: Address): Transport {
        val http = OkHttpTransport(address)
        return Transport { request ->
            if (isDisconnected) throw IOException("disconnected")
            http.send(request).also {
                isDisconnected = request.method == "PUT" && ++uploadCount == 30
                if (isDisconnected) throw IOException("disconnected")
            }
        }
    }

    private suspend fun TestPhone.pairOnlyWithThePinnedServer() {
        pair(link.replace(Regex("fp=\\w+"), "fp=${"0".repeat(64)}"))
        assertContains(app.pairing.value.errorMessage!!, "not the one in the pairing link")
        pair(link.replace(Regex("&fp=\\w+"), ""))
        assertContains(app.pairing.value.errorMessage!!, "does not trust")
        pair(link)
        val paired = session
        pair(link)
        assertEquals(paired, session)
        assertContains(app.pairing.value.errorMessage!!, "code")
    }

    private suspend fun TestPhone.recordSurvey() {
        val recording = readRecording("survey")
        for ((point, scans) in recording) {
            replayScans(scans)
            recordPoint(point.xM, point.yM)
        }
        assertEquals(29, batches.count { it.status == UploadStatus.SENT })
        assertEquals(recording.size, session.surveyProgress.first().placeCount)
        isDisconnected = false
        killAndRestart()
        assertTrue(batches.all { it.status == UploadStatus.SENT })
        assertEquals(recording.size, session.surveyProgress.first().placeCount)
    }

    private suspend fun TestPhone.trainModel() {
        val http = OkHttpTransport(PairingLink.parse(link).address)
        suspend fun sendAsAdmin(method: String, path: String, body: String? = null) =
            http.send(Request(method, path, System.getenv("SUREFIX_TEST_ADMIN_KEY"), body)).body.decodeToString()
        var job = sendAsAdmin("POST", "/v1/sites/${session.account.site}/train", "{}")
        val id = Regex("\"id\":\\s*\"?([\\w-]+)").find(job)!!.groupValues[1]
        while ("\"queued\"" in job || "\"running\"" in job) {
            Thread.sleep(200)
            job = sendAsAdmin("GET", "/v1/jobs/$id")
        }
        assertContains(job, "\"succeeded\"")
    }

    private suspend fun TestPhone.locateTestPoints() {
        radio.requests.clear()
        val results = readRecording("test").map { (point, scans) ->
            delay(31_000) // walking there, and the scan throttle
            replayScans(scans)
            session.locator.start()
            delay(8_000)
            session.locator.stop()
            val fix = checkNotNull(session.locator.state.value.fix)
            checkNotNull(fix.point) { "$fix at $point" }.distanceTo(point) to fix.circle!!.radiusM
        }
        val meanErrorM = results.map { it.first }.average()
        val coverage = results.count { (errorM, radiusM) -> errorM <= radiusM }.toDouble() / results.size
        println("${results.size} points: mean error $meanErrorM m, coverage $coverage")
        assertTrue(meanErrorM < 1.0, "mean error $meanErrorM m")
        assertTrue(coverage >= 0.75, "coverage $coverage") // 90% is promised; this allows for so few points
        assertTrue(radio.requests.size > 3 * results.size && radio.requests.all { it.size <= 3 })
    }

    private fun TestPhone.replayScans(scans: List<List<Reading>>) {
        var next = 0
        signals = { scans[next++ % scans.size] }
    }

    /** The scans at each point of a data set. */
    private fun readRecording(name: String): Map<Position, List<List<Reading>>> {
        val file = File(System.getenv("SUREFIX_TEST_SITE"), "$name.csv.gz")
        val lines = GZIPInputStream(file.inputStream()).reader().readLines().map { it.split(',') }
        val rows = lines.drop(1).map { lines[0].zip(it).toMap() }
        fun Map<String, String>.getNumber(column: String) = getValue(column).toDoubleOrNull()
        return rows.groupBy { Position(0, it.getNumber("x_m")!!, it.getNumber("y_m")!!) }.mapValues { (_, pointRows) ->
            pointRows.groupBy({
                it["scan_id"]
            }) { Reading(it.getValue("ap"), it.getNumber("rssi_dbm"), rttM = it.getNumber("rtt_m")) }
                .values.toList()
        }
    }
}
