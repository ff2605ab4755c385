package org.surefix.app

import android.util.Size
import androidx.camera.core.CameraSelector
import androidx.camera.core.ImageAnalysis
import androidx.camera.core.InitializationException
import androidx.camera.core.Preview
import androidx.camera.core.resolutionselector.ResolutionSelector
import androidx.camera.core.resolutionselector.ResolutionStrategy
import androidx.camera.lifecycle.ProcessCameraProvider
import androidx.camera.lifecycle.awaitInstance
import androidx.camera.view.PreviewView
import androidx.lifecycle.LifecycleOwner
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.asExecutor
import kotlinx.coroutines.channels.awaitClose
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.callbackFlow

/** A pinned link is a code of about 60 modules a side, which CameraX's default of 640 × 480 resolves only close up. */
private val FRAME_SIZE = Size(1280, 960)

/** Shows the camera in [view] and emits the text of each QR code. The flow ends at once if no camera can be used. */
fun observeCameraQrCodes(owner: LifecycleOwner, view: PreviewView): Flow<String> = callbackFlow {
    val preview = Preview.Builder().build().apply { surfaceProvider = view.surfaceProvider }
    val strategy = ResolutionStrategy(FRAME_SIZE, ResolutionStrategy.FALLBACK_RULE_CLOSEST_HIGHER_THEN_LOWER)
    val analysis = ImageAnalysis.Builder()
        .setResolutionSelector(ResolutionSelector.Builder().setResolutionStrategy(strategy).build())
        .build()
    analysis.setAnalyzer(Dispatchers.Default.asExecutor()) { frame ->
        val text = frame.use { decodeQrCode(it.planes[0].buffer, it.planes[0].rowStride, it.width, it.height) }
        if (text != null) trySend(text)
    }
    val provider = try {
        ProcessCameraProvider.awaitInstance(view.context).apply {
            val hasBackCamera = hasCamera(CameraSelector.DEFAULT_BACK_CAMERA)
            val camera = if (hasBackCamera) CameraSelector.DEFAULT_BACK_CAMERA else CameraSelector.DEFAULT_FRONT_CAMERA
            bindToLifecycle(owner, camera, preview, analysis)
        }
    } catch (_: InitializationException) {
        null
    } catch (_: IllegalArgumentException) {
        null // No camera matches the selector, or it cannot give both streams.
    }
    if (provider == null) close()
    awaitClose { provider?.unbind(preview, analysis) }
}
