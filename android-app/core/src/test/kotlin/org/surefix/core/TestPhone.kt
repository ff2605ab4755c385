package org.surefix.core

import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.SupervisorJob
import kotlinx.coroutines.cancel
import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.first
import kotlinx.coroutines.job
import kotlinx.coroutines.plus
import kotlinx.coroutines.test.TestScope
import kotlinx.coroutines.test.currentTime
import kotlinx.coroutines.test.runTest
import org.surefix.core.motion.FakeMotion
import org.surefix.core.server.Address
import org.surefix.core.server.PairingLink
import org.surefix.core.server.Reading
import org.surefix.core.server.Transport
import org.surefix.core.survey.SurveyState
import java.io.File
import java.nio.file.Files
import kotlin.coroutines.EmptyCoroutineContext
import kotlin.time.Duration
import kotlin.time.Duration.Companion.minutes

const val NEAR = "58:cb:52:d7:b4:d9"
const val FAR = "58:cb:52:d7:b5:31"
const val NON_RESPONDER = "30:23:03:87:1a:02"

/** A phone on virtual time, whose process can be killed and started again. */
class TestPhone(private val test: TestScope, val directory: File) {
    val server = FakeServer()
    var createTransport: (Address) -> Transport = { server }
    var signals = {
        listOf(
            Reading(NEAR, -50.0, rttM = 2.0, rttStdM = 0.1),
            Reading(FAR, -70.0, rttM = 9.0),
            Reading(NON_RESPONDER, -60.0),
        )
    }
    val radio = FakeRadio({ UPTIME_MS + test.currentTime }, { signals() })
    val motion = FakeMotion()
    private lateinit var process: CoroutineScope
    var app = startProcess()

    val session get() = checkNotNull(app.session.value) { "not paired: ${app.pairing.value}" }
    val surveyor get() = session.surveyor
    val batches get() = app.store.batches.value

    suspend fun pair(link: String = "surefix://pair?url=https://hq.example&code=1") {
        app.pair(PairingLink.parse(link), "Ada's phone").join()
        delay(1)
    }

    suspend fun recordPoint(xM: Double, yM: Double = 0.0): SurveyState {
        session.recordPoint(Position(0, xM, yM))
        return surveyor.state.first { it is SurveyState.Idle }
    }

    suspend fun finish() {
        surveyor.finish()
        delay(1)
    }

    suspend fun killAndRestart() {
        process.cancel()
        app = startProcess()
        delay(1)
    }

    private fun startProcess(): Surefix {
        process = test.backgroundScope + SupervisorJob(test.backgroundScope.coroutineContext.job)
        val phone = Phone(radio, DEVICE, directory, EmptyCoroutineContext, motion.updates) { createTransport(it) }
        return Surefix(phone, process)
    }

    private companion object {
        /** Needs both quoting and formula escaping in a CSV file. */
        const val DEVICE = "=Pixel, \"8\""
        const val UPTIME_MS = 1_000_000L
    }
}

fun withPhone(paired: Boolean = true, timeout: Duration = 1.minutes, body: suspend TestPhone.() -> Unit) = runTest(
    timeout = timeout,
) {
    val directory = Files.createTempDirectory("surefix").toFile()
    try {
        TestPhone(this, directory).apply { if (paired) pair() }.body()
    } finally {
        directory.deleteRecursively()
    }
}
