package org.surefix.app.screens

import android.app.Activity
import android.os.Build.VERSION.SDK_INT
import android.view.WindowInsets
import android.view.WindowInsetsController
import android.widget.Toast
import androidx.activity.ComponentActivity
import androidx.activity.addCallback
import kotlinx.coroutines.awaitCancellation
import kotlinx.coroutines.flow.Flow
import org.surefix.app.R
import org.surefix.core.survey.SurveyState

/**
 * With gesture navigation, hides the navigation bar until the caller is cancelled. Android applies only 200 dp of a
 * view's `systemGestureExclusionRects` on each edge, except while that bar is hidden in sticky immersive mode.
 */
suspend fun Activity.liftGestureExclusionLimit() {
    if (SDK_INT < 30) return
    // With button navigation there is no Back gesture, and the buttons must stay visible.
    if (windowManager.currentWindowMetrics.windowInsets.getInsets(WindowInsets.Type.systemGestures()).left == 0) return
    val controller = window.insetsController ?: return
    val previousBehavior = controller.systemBarsBehavior
    controller.systemBarsBehavior = WindowInsetsController.BEHAVIOR_SHOW_TRANSIENT_BARS_BY_SWIPE
    controller.hide(WindowInsets.Type.navigationBars())
    try {
        awaitCancellation()
    } finally {
        controller.show(WindowInsets.Type.navigationBars())
        controller.systemBarsBehavior = previousBehavior
    }
}

/** Consumes Back while the latest of [states] is not idle, because leaving would discard the leg in progress. */
suspend fun ComponentActivity.blockBackWhileRecording(states: Flow<SurveyState>) {
    val callback = onBackPressedDispatcher.addCallback(enabled = false) {
        Toast.makeText(this@blockBackWhileRecording, R.string.pause_before_leaving, Toast.LENGTH_SHORT).show()
    }
    try {
        states.collect { callback.isEnabled = it !is SurveyState.Idle }
    } finally {
        callback.remove()
    }
}
