package org.surefix.app.plan

import android.graphics.BitmapFactory
import android.text.InputType
import android.widget.EditText
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.flow.MutableStateFlow
import kotlinx.coroutines.flow.collectLatest
import kotlinx.coroutines.launch
import kotlinx.coroutines.withContext
import org.surefix.app.R
import org.surefix.app.app
import org.surefix.app.screens.Screen
import org.surefix.app.screens.bindText
import org.surefix.app.screens.formatFloorName
import org.surefix.app.screens.setOnClick
import org.surefix.core.Position
import org.surefix.core.Session
import org.surefix.core.Viewport
import org.surefix.core.server.Plan

/** The map that two screens share: a [PlanView], the choice of floor, and a line of instruction. */
class FloorMap(private val screen: Screen, private val session: Session, onTap: (Position) -> Unit) {
    private val activity = screen.activity
    private val state = activity.app.uiState.getMapState(session)
    private val view = screen.view.requireViewById<PlanView>(R.id.plan)
    private val plan = MutableStateFlow<Plan?>(null)
    private val snapshot get() = session.site.snapshot.value

    var floor: Int
        get() = state.floor ?: getFloors().minByOrNull { kotlin.math.abs(it) } ?: 0
        set(value) {
            state.floor = value
        }

    init {
        view.onTap = onTap
        view.onViewportChange = { state.viewportsByFloor[floor] = it }
        screen.view.setOnClick(R.id.floor, ::chooseFloor)
        screen.view.setOnClick(R.id.fit) { state.viewportsByFloor.remove(floor) }
    }

    fun start(scope: CoroutineScope) = scope.launch {
        plan.collectLatest { plan ->
            view.image = null
            if (plan == null) return@collectLatest
            val bitmap = withContext(activity.app.io) { BitmapFactory.decodeFile(session.site.getPlanFile(plan).path) }
            bitmap?.setHasMipMap(true) // or thin walls vanish when the plan is zoomed out
            view.image = bitmap?.let { PlanImage(it, plan.bounds) }
        }
    }

    fun show(overlay: Overlay, instruction: String?) {
        val floor = floor
        plan.value = snapshot?.site?.floors?.find { it.floor == floor }?.plan
        val bounds = plan.value?.bounds ?: run {
            val uncountedPoints = overlay.surveyProgress?.uncountedBatches.orEmpty().flatMap { it.path }
            val points = snapshot?.coverage?.points.orEmpty() + uncountedPoints
            Viewport.computeBounds(points.ifEmpty { listOfNotNull(overlay.fix?.point) }.filter { it.floor == floor })
        }
        view.show(floor, bounds, state.viewportsByFloor[floor], overlay.copy(walker = session.walker?.position))
        screen.view.bindText(R.id.floor, activity.formatFloorName(snapshot?.site, floor))
        screen.view.bindText(R.id.instruction, instruction)
    }

    private fun getFloors(): List<Int> {
        val snapshot = snapshot ?: return emptyList()
        return (snapshot.site.floors.map { it.floor } + snapshot.coverage.points.map { it.floor }).distinct()
    }

    private fun chooseFloor() = screen.showDialog {
        val floors = (getFloors() + floor).distinct().sortedDescending()
        val names = floors.map { activity.formatFloorName(snapshot?.site, it) }
        setItems(names.toTypedArray()) { _, index -> switchFloor(floors[index]) }
        if (session.canSurvey && session.walker == null) {
            setNeutralButton(R.string.other_floor) { _, _ -> promptForFloorNumber() }
        }
    }

    private fun promptForFloorNumber() = screen.showDialog {
        val number = EditText(activity).apply {
            inputType = InputType.TYPE_CLASS_NUMBER or InputType.TYPE_NUMBER_FLAG_SIGNED
            setHint(R.string.floor_number)
        }
        setView(number)
        setPositiveButton(android.R.string.ok) { _, _ ->
            number.text.toString().toIntOrNull()?.takeIf { it in FLOORS }?.let(::switchFloor)
        }
    }

    private fun switchFloor(other: Int) {
        if (other != floor) session.surveyor.pause()
        floor = other
    }

    private companion object {
        val FLOORS = -999..999
    }
}
