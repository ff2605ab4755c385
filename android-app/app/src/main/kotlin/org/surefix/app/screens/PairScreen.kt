package org.surefix.app.screens

import android.content.ClipboardManager
import android.graphics.Rect
import android.widget.EditText
import androidx.core.view.doOnPreDraw
import androidx.core.view.isVisible
import androidx.core.widget.doAfterTextChanged
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.launch
import org.surefix.app.MainActivity
import org.surefix.app.R
import org.surefix.app.app
import org.surefix.core.server.PairingLink
import org.surefix.sdk.platform.getService

/** Any web page can open a link, so the user sees where it leads and has to agree. */
class PairScreen(activity: MainActivity, private val initialLink: String) : Screen(activity, R.layout.pair) {
    private val link = view.requireViewById<EditText>(R.id.link)
    private val name = view.requireViewById<EditText>(R.id.phone_name)

    override fun CoroutineScope.start() {
        link.setText(initialLink.ifEmpty { uiState.typedLink })
        name.setText(uiState.typedName ?: surefix.phone.device)
        link.doAfterTextChanged {
            uiState.typedLink = it.toString()
            draw()
        }
        name.doAfterTextChanged { uiState.typedName = it.toString() }
        view.setOnClick(R.id.paste) {
            val clip = activity.getService<ClipboardManager>().primaryClip
            link.setText(clip?.takeIf { it.itemCount > 0 }?.getItemAt(0)?.coerceToText(activity))
        }
        view.setOnClick(R.id.scan_code, activity::scanCode)
        view.setOnClick(R.id.pair) { activity.requestLocalNetwork(::pair) }
        view.setOnClick(R.id.retry) { surefix.loadSites() }
        redrawOn(surefix.pairing, draw = ::draw)
        // In landscape or with large text, the next step after a scan would be below the edge of the screen.
        val pairButton = view.findChild(R.id.pair)
        if (initialLink.isNotEmpty()) {
            view.doOnPreDraw { with(pairButton) { requestRectangleOnScreen(Rect(0, 0, width, height), true) } }
        }
    }

    private fun parseLink() = runCatching { PairingLink.parse(link.text.toString()) }

    private fun pair() {
        val before = surefix.account?.key
        val pairing = surefix.pair(parseLink().getOrNull() ?: return, name.text.toString())
        activity.app.scope.launch {
            pairing.join()
            if (surefix.account?.key == before) return@launch
            uiState.typedLink = null
            link.text.clear()
            uiState.openTab(if (surefix.session.value == null) Tab.LOCATE else Tab.HARDWARE)
        }
    }

    private fun draw() {
        val state = surefix.pairing.value
        val parsed = parseLink()
        val server = parsed.getOrNull()?.address?.let {
            val textId = if (it.fingerprint == null) R.string.pair_with else R.string.pair_with_pinned
            val description = getString(textId, it.url)
            if (surefix.session.value == null) description else "$description ${getString(R.string.pair_replaces)}"
        }
        view.bindText(R.id.server, server)
        val linkError = parsed.exceptionOrNull()?.message?.takeIf { link.text.isNotBlank() }
        view.bindText(R.id.error, linkError ?: state.errorMessage)
        view.bindText(R.id.pair, getString(if (state.isBusy) R.string.pairing else R.string.pair)).isEnabled =
            parsed.isSuccess && !state.isBusy
        val lacksSite = surefix.account != null && surefix.account?.site == null && !state.isBusy
        view.findChild(R.id.site_chooser).isVisible = lacksSite
        view.findChild(R.id.retry).isVisible = state.sites.isEmpty()
        bindList(R.id.sites, R.layout.row_site, state.sites) { site ->
            bindText(R.id.name, site.name).setOnClickListener { surefix.selectSite(site) }
        }
    }
}
