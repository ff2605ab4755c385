package org.surefix.core

import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.Job
import kotlinx.coroutines.SupervisorJob
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.channels.Channel
import kotlinx.coroutines.channels.consumeEach
import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.combine
import kotlinx.coroutines.flow.filterNotNull
import kotlinx.coroutines.flow.first
import kotlinx.coroutines.job
import kotlinx.coroutines.launch
import kotlinx.coroutines.plus
import org.surefix.core.locate.Positioning
import org.surefix.core.radio.Receiver
import org.surefix.core.server.SiteApi
import org.surefix.core.survey.SurveyInfo
import org.surefix.core.survey.SurveyProgress
import org.surefix.core.survey.SurveyState
import org.surefix.core.survey.SurveyStore
import org.surefix.core.survey.Surveyor
import org.surefix.core.survey.UploadStatus
import org.surefix.core.survey.Uploader
import java.io.File
import java.time.LocalDateTime
import java.time.format.DateTimeFormatter
import java.util.UUID

/** The locator, surveyor, uploader and cache for one site on one server. */
class Session(
    val account: Account,
    api: SiteApi,
    private val phone: Phone,
    phoneReceiver: Receiver,
    private val store: SurveyStore,
    directory: File,
    parent: CoroutineScope,
) {
    private val scope = parent + SupervisorJob(parent.coroutineContext.job)
    private val coverageChanges = Channel<Unit>(Channel.CONFLATED)
    private var simulatedWalkJob: Job? = null

    val canSurvey = account.key.role in SURVEY_ROLES

    private val positioning = Positioning(api, phone, phoneReceiver, account.isSimulated, account.key.name, scope)
    val walker = positioning.walker
    val receiver = positioning.receiver
    val odometer = positioning.odometer
    val locator = positioning.locator
    val site = SiteCache(directory, api, phone.io, canSurvey) {
        store.batches.value.filter { it.status == UploadStatus.SENT }.mapTo(HashSet()) { it.key }
    }
    val surveyor = Surveyor(receiver, odometer, store, scope, ::createSurvey)
    val uploader = Uploader(store, api, ::ownsSurvey) { coverageChanges.trySend(Unit) }

    val surveyProgress = combine(site.snapshot.filterNotNull(), store.batches) { snapshot, batches ->
        val uncountedBatches = batches.filter {
            ownsSurvey(it.survey) && it.status != UploadStatus.REJECTED && it.key !in snapshot.countedBatchKeys
        }
        SurveyProgress(snapshot.coverage, uncountedBatches.map { it.summary })
    }

    init {
        scope.launch { uploader.run() }
        scope.launch {
            coverageChanges.consumeEach {
                site.refresh()
                delay(COVERAGE_REFRESH_INTERVAL_MS)
            }
        }
        if (walker != null) scope.launch { positioning.centreWalker(site.snapshot.filterNotNull().first().site) }
        refresh()
    }

    /** A survey is uploaded only to the site that it was made for. */
    fun ownsSurvey(survey: SurveyInfo) = survey.site == account.site && survey.server.isSameServer(account.server)

    fun refresh() = scope.launch {
        uploader.retryNow()
        store.awaitLoaded()
        site.refresh()
    }

    fun recordPoint(point: Position) {
        simulatedWalkJob?.cancel()
        walker?.setPosition(point)
        surveyor.recordPoint(point)
    }

    /** A user taps a waypoint on reaching it. The simulated user first has to walk to [point]. */
    fun addWaypoint(point: Position) {
        if (walker == null || surveyor.state.value !is SurveyState.Walking) {
            simulatedWalkJob?.cancel()
            walker?.setPosition(point)
            return surveyor.addWaypoint(point)
        }
        if (simulatedWalkJob?.isActive == true) return
        simulatedWalkJob = scope.launch {
            delay(walker.walkTo(point))
            if (surveyor.state.value is SurveyState.Walking) surveyor.addWaypoint(point)
        }
    }

    internal suspend fun close() {
        locator.stop()
        scope.coroutineContext.job.cancelAndJoin()
        store.releaseHeldBatches()
    }

    private fun createSurvey(): SurveyInfo {
        val name = "${account.key.name.take(60)}, ${LocalDateTime.now().format(SURVEY_TIME_FORMAT)}"
        val id = UUID.randomUUID().toString()
        return SurveyInfo(id, name, phone.device, account.server, account.site.orEmpty(), System.currentTimeMillis())
    }

    private companion object {
        /** Each refresh makes the server count the whole site. [SurveyProgress] estimates the count in between. */
        const val COVERAGE_REFRESH_INTERVAL_MS = 30_000L
        val SURVEY_ROLES = setOf("surveyor", "admin")
        val SURVEY_TIME_FORMAT: DateTimeFormatter = DateTimeFormatter.ofPattern("d MMM HH:mm")
    }
}
