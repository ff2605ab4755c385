package org.surefix.app

import android.Manifest
import android.content.Intent
import android.content.pm.PackageManager
import android.os.Build.VERSION.SDK_INT
import android.os.Bundle
import android.view.View
import android.view.ViewGroup
import android.view.WindowInsets
import android.widget.TextView
import android.widget.Toast
import androidx.activity.ComponentActivity
import androidx.activity.result.contract.ActivityResultContracts.RequestPermission
import androidx.core.view.isVisible
import kotlinx.coroutines.cancelChildren
import kotlinx.coroutines.flow.collectLatest
import kotlinx.coroutines.flow.combine
import kotlinx.coroutines.flow.distinctUntilChanged
import kotlinx.coroutines.flow.flowOf
import kotlinx.coroutines.flow.map
import kotlinx.coroutines.launch
import org.surefix.app.screens.HardwareScreen
import org.surefix.app.screens.LocateScreen
import org.surefix.app.screens.PairScreen
import org.surefix.app.screens.ScanCodeScreen
import org.surefix.app.screens.Screen
import org.surefix.app.screens.SiteScreen
import org.surefix.app.screens.SurveyScreen
import org.surefix.app.screens.Tab
import org.surefix.app.screens.openAppSettings
import org.surefix.core.Session
import org.surefix.sdk.platform.isLocalNetworkBlocked

/** The frame around the screens: the title, the tabs, and the pairing link that may have opened the app. */
class MainActivity : ComponentActivity() {
    private data class Destination(val session: Session?, val tab: Tab, val link: String?, val isScanningCode: Boolean)

    private val startedScope by lazy { app.createScope() }
    private val frame get() = requireViewById<View>(R.id.frame)
    private val cameraPermission = registerForActivityResult(RequestPermission()) { isGranted ->
        app.uiState.isScanningCode.value = isGranted
        if (!isGranted) Toast.makeText(this, R.string.camera_denied, Toast.LENGTH_LONG).show()
    }

    /** If it is refused, a server on the internet still works, and the error for any other names the permission. */
    private val localNetworkPermission = registerForActivityResult(RequestPermission()) {
        app.uiState.afterLocalNetworkRequest?.invoke()
        app.uiState.afterLocalNetworkRequest = null
    }

    override fun onCreate(savedInstanceState: Bundle?) {
        super.onCreate(savedInstanceState)
        setContentView(R.layout.main)
        if (SDK_INT >= 30) applyWindowInsets()
        for (tab in Tab.entries) requireViewById<View>(tab.button).setOnClickListener { app.uiState.openTab(tab) }
        // Coming back from the list of recent apps repeats the link, whose code is already redeemed.
        val isFromHistory = intent.flags and Intent.FLAG_ACTIVITY_LAUNCHED_FROM_HISTORY != 0
        if (savedInstanceState == null && !isFromHistory) onNewIntent(intent)
        // A phone that was paired before Android 17, or by release 0.1.0, has never been asked.
        if (savedInstanceState == null && app.surefix.account != null) {
            requestLocalNetwork { app.surefix.session.value?.refresh() }
        }
    }

    /** Opens the QR scanner, after asking for the camera if necessary. */
    fun scanCode() = cameraPermission.launch(Manifest.permission.CAMERA)

    /** Runs [action], after asking for access to the local network if Android blocks it. */
    fun requestLocalNetwork(action: () -> Unit) {
        if (!isLocalNetworkBlocked) return action()
        app.uiState.afterLocalNetworkRequest = action
        localNetworkPermission.launch(Manifest.permission.ACCESS_LOCAL_NETWORK)
    }

    override fun onNewIntent(intent: Intent) {
        super.onNewIntent(intent)
        app.uiState.link.value = intent.dataString ?: return
        app.uiState.isScanningCode.value = false
    }

    override fun onStart() {
        super.onStart()
        val uiState = app.uiState
        app.surefix.session.value?.refresh()
        startedScope.launch { app.surefix.session.collectLatest(::showTitle) }
        startedScope.launch {
            combine(
                app.surefix.session,
                uiState.tab,
                uiState.link,
                uiState.isScanningCode,
                ::Destination,
            ).collectLatest {
                val (session, tab, link) = it
                Tab.entries.forEach { entry -> requireViewById<View>(entry.button).isSelected = entry == tab }
                requireViewById<View>(Tab.SURVEY.button).isVisible = session?.canSurvey != false
                if (tab != Tab.SURVEY || link != null) session?.surveyor?.stop()
                showScreen(createScreen(it))
            }
        }
    }

    override fun onStop() {
        startedScope.coroutineContext.cancelChildren()
        if (!isChangingConfigurations) app.surefix.session.value?.surveyor?.stop()
        super.onStop()
    }

    /** After two refusals Android stops asking, and only the app's settings page can grant a permission. */
    @Suppress("OVERRIDE_DEPRECATION", "DEPRECATION")
    override fun onRequestPermissionsResult(requestCode: Int, permissions: Array<String>, grantResults: IntArray) {
        super.onRequestPermissionsResult(requestCode, permissions, grantResults)
        val isDenied = grantResults.firstOrNull() == PackageManager.PERMISSION_DENIED
        if (requestCode == REQUIRED_REQUEST && isDenied && !shouldShowRequestPermissionRationale(permissions[0])) {
            openAppSettings()
        }
    }

    private fun createScreen(destination: Destination): Screen {
        val (session, tab, link, isScanningCode) = destination
        return when {
            isScanningCode -> ScanCodeScreen(this)
            link != null -> PairScreen(this, link)
            tab == Tab.HARDWARE -> HardwareScreen(this)
            tab == Tab.SITE -> SiteScreen(this, session)
            session == null -> PairScreen(this, "")
            tab == Tab.SURVEY && session.canSurvey -> SurveyScreen(this, session)
            else -> LocateScreen(this, session)
        }
    }

    private suspend fun showScreen(screen: Screen) {
        requireViewById<ViewGroup>(R.id.screen).apply {
            removeAllViews()
            addView(screen.view)
        }
        screen.show()
    }

    private suspend fun showTitle(session: Session?) {
        requireViewById<View>(R.id.demo).isVisible = session?.account?.isSimulated == true
        val names = session?.site?.snapshot?.map { it?.site?.name ?: session.account.site }
        (names ?: flowOf(getString(R.string.app_name))).distinctUntilChanged().collect {
            requireViewById<TextView>(R.id.title).text = it
        }
    }

    /** Android 15 draws every app edge to edge. */
    private fun applyWindowInsets() = frame.setOnApplyWindowInsetsListener { view, insets ->
        val types = WindowInsets.Type.systemBars() or WindowInsets.Type.displayCutout() or WindowInsets.Type.ime()
        with(insets.getInsets(types)) { view.setPadding(left, top, right, bottom) }
        WindowInsets.CONSUMED
    }

    companion object {
        /** Request codes for permissions. Only a denied required permission opens the settings. */
        const val REQUIRED_REQUEST = 1
        const val OPTIONAL_REQUEST = 2
    }
}
