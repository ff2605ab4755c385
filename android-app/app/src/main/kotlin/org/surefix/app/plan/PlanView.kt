package org.surefix.app.plan

import android.content.Context
import android.graphics.Canvas
import android.graphics.Rect
import android.os.Build.VERSION.SDK_INT
import android.util.AttributeSet
import android.view.GestureDetector
import android.view.MotionEvent
import android.view.ScaleGestureDetector
import android.view.View
import org.surefix.core.Position
import org.surefix.core.Viewport
import org.surefix.core.server.Rectangle

/** A floor that can be panned, zoomed and tapped. */
class PlanView(context: Context, attributes: AttributeSet?) : View(context, attributes) {
    private val painter = PlanPainter(context)
    private var floor = 0
    private var bounds = Viewport.computeBounds(emptyList())
    private var userViewport: Viewport? = null
    private var overlay = Overlay()

    var onTap: (Position) -> Unit = {}
    var onViewportChange: (Viewport) -> Unit = {}
    var image: PlanImage? = null
        set(value) {
            field = value
            invalidate()
        }

    val viewport get() = userViewport ?: Viewport.fitBounds(bounds, width, height)

    private val scaleDetector = ScaleGestureDetector(
        context,
        object : ScaleGestureDetector.SimpleOnScaleGestureListener() {
            override fun onScale(pinch: ScaleGestureDetector) =
                setUserViewport(
                    viewport.zoomBy(
                        pinch.scaleFactor.toDouble(),
                        pinch.focusX - width / 2.0,
                        pinch.focusY - height / 2.0,
                    ),
                )
        },
    ).apply { isQuickScaleEnabled = false }

    private val gestureDetector = GestureDetector(
        context,
        object : GestureDetector.SimpleOnGestureListener() {
            override fun onScroll(first: MotionEvent?, last: MotionEvent, xPx: Float, yPx: Float) =
                setUserViewport(viewport.scrollBy(xPx.toDouble(), yPx.toDouble()))

            override fun onSingleTapUp(tap: MotionEvent): Boolean {
                // From the first tap on, the map must not shift under the finger to fit a new overlay.
                setUserViewport(viewport)
                onTap(Position(floor, viewport.toXM(tap.x - width / 2.0), viewport.toYM(tap.y - height / 2.0)))
                return true
            }
        },
    ).apply {
        // A user who holds still may keep a finger down, which must count as a tap.
        setIsLongpressEnabled(false)
        setOnDoubleTapListener(null)
    }

    /** Shows all of [bounds] unless the user has panned or zoomed to [userViewport]. */
    fun show(floor: Int, bounds: Rectangle, userViewport: Viewport?, overlay: Overlay) {
        val isSameView = floor == this.floor && bounds == this.bounds && userViewport == this.userViewport
        if (isSameView && overlay == this.overlay) return
        this.floor = floor
        this.bounds = bounds
        this.userViewport = userViewport
        this.overlay = overlay
        invalidate()
    }

    override fun onTouchEvent(event: MotionEvent): Boolean {
        scaleDetector.onTouchEvent(event)
        gestureDetector.onTouchEvent(event)
        return true
    }

    /** Keeps a pan that starts at the edge of the screen from being taken as the Back gesture. */
    override fun onSizeChanged(width: Int, height: Int, oldWidth: Int, oldHeight: Int) {
        if (SDK_INT >= 29) systemGestureExclusionRects = listOf(Rect(0, 0, width, height))
    }

    override fun onDraw(canvas: Canvas) = painter.paint(canvas, this, viewport, floor, image, overlay)

    private fun setUserViewport(to: Viewport): Boolean {
        userViewport = to
        onViewportChange(to)
        invalidate()
        return true
    }
}
