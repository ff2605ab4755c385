package org.surefix.app.screens

import androidx.activity.addCallback
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.job
import kotlinx.coroutines.launch
import org.surefix.app.MainActivity
import org.surefix.app.R
import org.surefix.app.app
import org.surefix.core.server.PairingLink

/** Reads a pairing link with the camera, and hands it to [PairScreen] for the user's consent. */
class ScanCodeScreen(activity: MainActivity) : Screen(activity, R.layout.scan_code) {
    override fun CoroutineScope.start() {
        view.setOnClick(R.id.cancel, ::closeScreen)
        val backCallback = activity.onBackPressedDispatcher.addCallback { closeScreen() }
        coroutineContext.job.invokeOnCompletion { backCallback.remove() }
        launch {
            activity.app.observeQrCodes(activity, view.requireViewById(R.id.camera)).collect(::acceptCode)
            view.bindText(R.id.instruction, getString(R.string.no_camera))
        }
    }

    private fun acceptCode(code: String) {
        try {
            val _ = PairingLink.parse(code)
        } catch (error: IllegalArgumentException) {
            view.bindText(R.id.instruction, error.message)
            return
        }
        uiState.link.value = code
        closeScreen()
    }

    private fun closeScreen() {
        uiState.isScanningCode.value = false
    }
}
