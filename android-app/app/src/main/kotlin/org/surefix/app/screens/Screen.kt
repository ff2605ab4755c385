package org.surefix.app.screens

import android.app.AlertDialog
import android.app.Dialog
import android.view.View
import android.view.ViewGroup
import android.widget.TextView
import androidx.core.view.isVisible
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.awaitCancellation
import kotlinx.coroutines.coroutineScope
import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.flow.merge
import kotlinx.coroutines.launch
import org.surefix.app.MainActivity
import org.surefix.app.R
import org.surefix.app.app
import org.surefix.core.radio.Radio
import org.surefix.core.radio.blockingStatus

/** One page of the app. It draws the core's state and passes on taps, and has no state of its own. */
abstract class Screen(val activity: MainActivity, layout: Int) {
    val view: View = activity.layoutInflater.inflate(layout, null)
    protected val surefix = activity.app.surefix
    protected val uiState = activity.app.uiState
    private var dialog: Dialog? = null

    /** Runs until the caller is cancelled. */
    suspend fun show(): Nothing = coroutineScope {
        start()
        try {
            awaitCancellation()
        } finally {
            dialog?.dismiss()
        }
    }

    /** Coroutines launched here are cancelled with the screen. */
    protected abstract fun CoroutineScope.start()

    fun showDialog(build: AlertDialog.Builder.() -> Unit) {
        dialog = AlertDialog.Builder(activity).setNegativeButton(android.R.string.cancel, null).apply(build).show()
    }

    protected fun getString(id: Int, vararg values: Any?) = activity.getString(id, *values)

    protected fun getQuantityString(id: Int, count: Int) = activity.resources.getQuantityString(id, count, count)

    /** Shows why [radio] cannot scan, or else [errorMessage]. */
    protected fun bindError(radio: Radio, errorMessage: String?) {
        view.bindText(R.id.error, radio.readState().blockingStatus?.let { getString(it.message.title) } ?: errorMessage)
    }

    protected fun CoroutineScope.redrawOn(vararg changes: Flow<*>, draw: () -> Unit) {
        draw()
        launch { merge(*changes).collect { draw() } }
    }

    protected fun createTicker(periodMs: Long) = flow {
        while (true) {
            delay(periodMs)
            emit(Unit)
        }
    }

    /** Makes the children of the group [id] one [layout] for each of [items], reusing those it has. */
    protected fun <T> bindList(id: Int, layout: Int, items: List<T>, draw: View.(T) -> Unit) {
        val group = view.requireViewById<ViewGroup>(id)
        while (group.childCount < items.size) activity.layoutInflater.inflate(layout, group)
        group.removeViews(items.size, group.childCount - items.size)
        items.forEachIndexed { index, item -> group.getChildAt(index).draw(item) }
    }
}

fun View.findChild(id: Int): View = requireViewById(id)

fun View.setOnClick(id: Int, action: () -> Unit) = findChild(id).setOnClickListener { action() }

/** Null hides the view. Unchanged [text] is not set again, or a screen reader would repeat it. */
fun View.bindText(id: Int, text: String?, colour: Int? = null): TextView = requireViewById<TextView>(id).also {
    it.isVisible = text != null
    if (it.text.toString() != text.orEmpty()) it.text = text
    if (colour != null) it.setTextColor(context.getColor(colour))
}
