package org.surefix.sample

import android.os.Bundle
import android.view.Gravity
import android.widget.TextView
import androidx.activity.ComponentActivity
import androidx.lifecycle.Lifecycle
import androidx.lifecycle.LifecycleEventObserver
import androidx.lifecycle.lifecycleScope
import kotlinx.coroutines.Job
import kotlinx.coroutines.flow.combine
import kotlinx.coroutines.flow.onStart
import kotlinx.coroutines.launch
import org.surefix.sdk.ClientState
import org.surefix.sdk.Fix
import org.surefix.sdk.Surefix

/** Shows the phone's live position, or what is missing. */
class MainActivity : ComponentActivity() {
    override fun onCreate(savedInstanceState: Bundle?) {
        super.onCreate(savedInstanceState)
        val label = TextView(this).apply { gravity = Gravity.CENTER }
        setContentView(label)
        val link = getString(R.string.enrolment_link).ifEmpty { return label.setText("Build with -Plink=LINK.") }
        val client = Surefix.createEnrolledClient(this, link)
        if (savedInstanceState == null) requestPermissions(Surefix.getRequiredPermissions(this), 0)
        var updates: Job? = null
        val texts = combine(client.fixes.onStart<Fix?> { emit(null) }, client.states, ::formatFix)
        lifecycle.addObserver(
            LifecycleEventObserver { _, event ->
                if (event == Lifecycle.Event.ON_START) updates = lifecycleScope.launch { texts.collect(label::setText) }
                if (event == Lifecycle.Event.ON_STOP) updates?.cancel()
            },
        )
    }

    private fun formatFix(fix: Fix?, state: ClientState): String {
        if (state.missing.isNotEmpty()) return "Missing: ${state.missing.joinToString()}\n${state.error.orEmpty()}"
        val point = fix?.point ?: return fix?.status?.name ?: "Locating…"
        val radius = fix.radiusM?.let { " ± %.1f m".format(it) }.orEmpty()
        return "Floor ${point.floor} ${fix.zone.orEmpty()}\n" + "x %.1f m, y %.1f m".format(point.xM, point.yM) + radius
    }
}
