package org.surefix.app

import android.content.Intent
import android.graphics.Bitmap
import android.graphics.Canvas
import android.net.Uri
import android.os.SystemClock
import android.view.MotionEvent
import android.view.View
import android.view.ViewGroup
import android.widget.EditText
import android.widget.TextView
import org.robolectric.Robolectric
import org.robolectric.RuntimeEnvironment
import org.robolectric.Shadows.shadowOf
import org.robolectric.shadows.ShadowAlertDialog
import org.surefix.app.plan.PlanView
import org.surefix.sdk.testing.advanceClock
import java.io.File
import kotlin.test.assertEquals
import kotlin.test.assertTrue

/** Opens the app, by [link] if there is one, and operates it through its visible views. */
class AppDriver(link: String? = null) {
    val controller = Robolectric.buildActivity(
        MainActivity::class.java,
        Intent(Intent.ACTION_VIEW, link?.let(Uri::parse)),
    ).setup()
    val activity: MainActivity get() = controller.get()
    val plan: PlanView get() = activity.requireViewById(R.id.plan)

    init {
        advanceClock(0.3)
    }

    private fun findLabels(view: View = activity.window.decorView): List<TextView> = when {
        view.visibility != View.VISIBLE -> emptyList()
        view is ViewGroup -> (0 until view.childCount).flatMap { findLabels(view.getChildAt(it)) }
        else -> listOfNotNull(view as? TextView)
    }

    fun assertText(pattern: String) {
        val text = findLabels().joinToString(" | ") { it.text }
        assertTrue(Regex(pattern).containsMatchIn(text), "no \"$pattern\" in: $text")
    }

    fun clickButton(label: String) {
        assertText(Regex.escape(label))
        val button = findLabels().first { it.text.toString() == label && it.isClickable }
        assertTrue(button.isEnabled, "$label is disabled")
        button.performClick()
        advanceClock(0.3)
    }

    fun selectDialogItem(label: String) {
        val dialog = shadowOf(ShadowAlertDialog.getLatestAlertDialog())
        dialog.clickOnItem(dialog.items.indexOf(label))
        advanceClock(0.3)
    }

    fun tapPlan(xM: Double, yM: Double) {
        val point = with(plan) { width / 2 + viewport.toXPx(xM) to height / 2 + viewport.toYPx(yM) }
        dragPlan(point, point)
    }

    fun dragPlan(from: Pair<Double, Double>, to: Pair<Double, Double>) {
        val nowMs = SystemClock.uptimeMillis()
        val events = listOf(MotionEvent.ACTION_DOWN to from, MotionEvent.ACTION_MOVE to to, MotionEvent.ACTION_UP to to)
        for ((action, at) in events) {
            plan.dispatchTouchEvent(
                MotionEvent.obtain(nowMs, nowMs, action, at.first.toFloat(), at.second.toFloat(), 0),
            )
        }
        advanceClock(0.3)
    }

    fun answerPermissionRequest(permission: String, result: Int) {
        val request = shadowOf(activity).lastRequestedPermission
        assertEquals(listOf(permission), request.requestedPermissions.toList())
        activity.onRequestPermissionsResult(request.requestCode, arrayOf(permission), intArrayOf(result))
        advanceClock(0.3)
    }

    /** Renders both orientations at two font scales, each after [prepare], and checks that no label breaks a word. */
    fun renderConfigurations(name: String, prepare: () -> Unit = { advanceClock(0.3) }) {
        for (fontScale in listOf(2f, 1f)) {
            for ((orientation, size) in mapOf("land" to "w780dp-h393dp", "port" to "w393dp-h780dp")) {
                RuntimeEnvironment.setQualifiers("$size-$orientation-xhdpi")
                RuntimeEnvironment.setFontScale(fontScale)
                controller.recreate()
                prepare()
                saveScreenshot("$name-$orientation-$fontScale")
                for (label in findLabels().filter { it !is EditText && it.text.isNotEmpty() }) {
                    val isWhole = label.width > 0 && label.lineCount <= label.text.split(' ', '\n', ':').size
                    assertTrue(isWhole, "${label.text}, $orientation at $fontScale")
                }
            }
        }
    }

    /** Draws the screen, and saves it if SUREFIX_SCREENSHOTS names a directory. */
    fun saveScreenshot(name: String) {
        val view = activity.window.decorView
        val bitmap = Bitmap.createBitmap(view.width, view.height, Bitmap.Config.ARGB_8888)
        view.draw(Canvas(bitmap))
        val directory = System.getenv("SUREFIX_SCREENSHOTS") ?: return
        File(directory, "$name.png").outputStream().use { bitmap.compress(Bitmap.CompressFormat.PNG, 100, it) }
    }
}
