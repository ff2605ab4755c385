package org.surefix.app.screens

import kotlinx.coroutines.flow.MutableStateFlow
import org.surefix.app.R
import org.surefix.core.Session
import org.surefix.core.Viewport
import org.surefix.core.survey.SurveyMode

enum class Tab(val button: Int) {
    LOCATE(R.id.tab_locate),
    SURVEY(R.id.tab_survey),
    HARDWARE(R.id.tab_hardware),
    SITE(R.id.tab_site),
}

/** The selected [floor] of one site, and the viewport of each floor that the user has panned or zoomed. */
class MapState(val session: Session) {
    var floor: Int? = null
    val viewportsByFloor = HashMap<Int, Viewport>()
}

/** The navigation and input state, which outlives the activity. */
class UiState {
    val tab = MutableStateFlow(Tab.LOCATE)

    /** Set while the pairing screen is open over a tab. */
    val link = MutableStateFlow<String?>(null)
    val isScanningCode = MutableStateFlow(false)
    var afterLocalNetworkRequest: (() -> Unit)? = null
    var typedLink: String? = null
    var typedName: String? = null
    var surveyMode = SurveyMode.STANDING
    private var mapState: MapState? = null

    /** Returns the state of the map for [session]. A new session starts with a new one. */
    fun getMapState(session: Session) =
        mapState?.takeIf { it.session === session } ?: MapState(session).also { mapState = it }

    fun openTab(tab: Tab) {
        link.value = null
        isScanningCode.value = false
        this.tab.value = tab
    }
}
