package org.surefix.app.screens

import android.view.View
import android.widget.Toast
import androidx.core.view.isVisible
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.launch
import org.surefix.app.MainActivity
import org.surefix.app.R
import org.surefix.app.app
import org.surefix.app.shareFile
import org.surefix.core.Session
import org.surefix.core.survey.Batch
import org.surefix.core.survey.SurveyInfo
import org.surefix.core.survey.UploadStatus
import org.surefix.core.survey.writeCsv

/** The pairing, and every survey on this phone with its upload status. */
class SiteScreen(activity: MainActivity, private val session: Session?) : Screen(activity, R.layout.site) {
    private val store = surefix.store

    override fun CoroutineScope.start() {
        view.setOnClick(R.id.pair) { uiState.link.value = "" }
        view.setOnClick(R.id.refresh) { session?.refresh() }
        view.setOnClick(R.id.change_site, ::changeSite)
        view.setOnClick(R.id.unpair) {
            showDialog {
                setMessage(R.string.unpair_confirmation)
                setPositiveButton(R.string.unpair) { _, _ -> surefix.unpair() }
            }
        }
        val changes = session?.run { listOf(site.snapshot, site.errorMessage, uploader.errorMessage) }.orEmpty()
        redrawOn(store.batches, *changes.toTypedArray()) {
            drawPairing()
            val surveys = store.batches.value.groupBy { it.survey }.toList().asReversed()
            view.findChild(R.id.no_surveys).isVisible = surveys.isEmpty()
            bindList(R.id.surveys, R.layout.row_survey, surveys) { (survey, batches) -> drawSurvey(survey, batches) }
        }
    }

    /** Runs in the app's scope, because listing the sites closes the session and with it this screen. */
    private fun changeSite() {
        activity.app.scope.launch {
            surefix.loadSites().join()
            val errorMessage = surefix.pairing.value.errorMessage
            if (errorMessage == null) uiState.openTab(Tab.LOCATE) else showToast(errorMessage)
        }
    }

    private fun drawPairing() {
        val account = session?.account
        val site = session?.site?.snapshot?.value?.site
        view.bindText(R.id.site_name, site?.name ?: account?.site ?: getString(R.string.not_paired))
        view.bindText(R.id.error, session?.site?.errorMessage?.value)
        val model = site?.activeModel?.let { getString(R.string.model, it) } ?: getString(R.string.no_model)
        val properties = account?.let {
            listOf(
                R.string.label_server to it.server.url.substringAfter("://"),
                R.string.label_phone to it.key.name,
                R.string.label_role to it.key.role.replaceFirstChar(Char::uppercase),
                R.string.label_model to model,
            )
        }
        bindList(R.id.properties, R.layout.row_property, properties.orEmpty()) { (name, value) ->
            bindText(R.id.name, getString(name))
            bindText(R.id.value, value)
        }
        view.bindText(R.id.pair, getString(if (account == null) R.string.pair else R.string.pair_again))
        listOf(R.id.refresh, R.id.unpair).forEach { view.findChild(it).isVisible = account != null }
        view.findChild(R.id.change_site).isVisible = account != null && account.key.site == null
    }

    private fun View.drawSurvey(survey: SurveyInfo, batches: List<Batch>) {
        val rejected = batches.filter { it.status == UploadStatus.REJECTED }
        val pending = batches.filter { it.status <= UploadStatus.PENDING }
        bindText(R.id.name, survey.name)
        bindText(R.id.detail, formatScanCount(batches))
        val isOwned = session?.ownsSurvey(survey) == true
        val pendingText = formatScanCount(pending)
        val status = when {
            pending.isEmpty() -> getString(R.string.uploaded).takeIf { rejected.isEmpty() }
            session == null || !isOwned -> getString(R.string.other_site, pendingText, survey.site, survey.server.url)
            else -> getString(R.string.pending, pendingText, session.uploader.errorMessage.value.orEmpty()).trim()
        }
        bindText(R.id.status, status, if (pending.isEmpty()) R.color.success else R.color.warning)
        val reasons = rejected.mapNotNull { it.rejectionReason }.distinct().take(MAX_REASONS).joinToString("\n")
        val rejectedText = getString(R.string.rejected, formatScanCount(rejected), reasons)
        bindText(R.id.error, rejectedText.takeIf { rejected.isNotEmpty() })
        findChild(R.id.retry).isVisible = (rejected + pending).isNotEmpty() && isOwned
        setOnClick(R.id.retry) {
            activity.app.scope.launch { store.retryRejected(survey) }
            session?.uploader?.retryNow()
        }
        setOnClick(R.id.share) { activity.app.scope.launch { shareSurvey(survey) } }
        setOnClick(R.id.delete) {
            val unsent = rejected + pending
            showDialog {
                val textId = if (unsent.isEmpty()) R.string.delete_confirmation else R.string.delete_unsent
                setMessage(getString(textId, formatScanCount(unsent)))
                setPositiveButton(R.string.delete) { _, _ -> activity.app.scope.launch { store.deleteSurvey(survey) } }
            }
        }
    }

    private fun formatScanCount(batches: List<Batch>) =
        getQuantityString(R.plurals.scans, batches.sumOf { it.summary.scanCount })

    private suspend fun shareSurvey(survey: SurveyInfo) {
        var damagedCount = 0
        activity.shareFile("survey-${survey.id.take(8)}.csv", "text/csv") { damagedCount = store.writeCsv(survey, it) }
        if (damagedCount > 0) showToast(getQuantityString(R.plurals.batches_damaged, damagedCount))
    }

    private fun showToast(text: String) = Toast.makeText(activity, text, Toast.LENGTH_LONG).show()

    private companion object {
        const val MAX_REASONS = 3
    }
}
