package org.surefix.app.plan

import android.content.Context
import android.graphics.Bitmap
import android.graphics.Canvas
import android.graphics.Color
import android.graphics.DashPathEffect
import android.graphics.Paint
import android.graphics.RectF
import android.view.View
import org.surefix.app.R
import org.surefix.core.Position
import org.surefix.core.Viewport
import org.surefix.core.server.Fix
import org.surefix.core.server.Rectangle
import org.surefix.core.survey.SurveyProgress
import org.surefix.core.survey.SurveyState
import kotlin.math.ceil
import kotlin.math.floor

/** About the spread of a compass indoors. */
private const val HEADING_SECTOR_DEG = 50f

class PlanImage(val bitmap: Bitmap, val bounds: Rectangle)

/**
 * What is drawn over the plan. [headingDeg] is counterclockwise from the site's +y axis, and [walker] is the true
 * position of the simulated phone.
 */
data class Overlay(
    val surveyProgress: SurveyProgress? = null,
    val survey: SurveyState? = null,
    val fix: Fix? = null,
    val headingDeg: Double? = null,
    val isStale: Boolean = false,
    val walker: Position? = null,
)

/** Draws a floor: its image or a metre grid, the overlay, and a scale bar. */
class PlanPainter(private val context: Context) {
    private val dp = context.resources.displayMetrics.density
    private val paint = Paint(Paint.ANTI_ALIAS_FLAG or Paint.FILTER_BITMAP_FLAG)
    private val dashes = DashPathEffect(floatArrayOf(5 * dp, 4 * dp), 0f)
    private val accentColour = context.getColor(R.color.accent)
    private val successColour = context.getColor(R.color.success)
    private val mutedColour = context.getColor(R.color.text_muted)
    private val markerColour = context.getColor(R.color.marker)
    private var viewport = Viewport(0.0, 0.0, 1.0)
    private var shownFloor = 0

    fun paint(canvas: Canvas, view: View, viewport: Viewport, floor: Int, image: PlanImage?, overlay: Overlay) {
        this.viewport = viewport
        shownFloor = floor
        val edges = RectF(-view.width / 2f, -view.height / 2f, view.width / 2f, view.height / 2f)
        canvas.save()
        canvas.translate(edges.right, edges.bottom)
        if (image == null) {
            canvas.drawGrid(edges)
        } else {
            canvas.drawBitmap(image.bitmap, null, image.bounds.px, getFillPaint(Color.BLACK))
        }
        overlay.surveyProgress?.let { canvas.drawCoverage(it) }
        overlay.survey?.let { canvas.drawSurveyor(it) }
        overlay.fix?.let { canvas.drawFix(it, overlay.headingDeg, if (overlay.isStale) mutedColour else accentColour) }
        overlay.walker?.takeIf { it.isShown }?.let { canvas.drawCross(it) }
        canvas.drawScaleBar(edges)
        canvas.restore()
    }

    private fun Canvas.drawGrid(edges: RectF) {
        val stepM = viewport.getRoundLengthM(22.0 * dp)
        fun getLinePositionsM(fromM: Double, toM: Double) =
            (ceil(fromM / stepM).toLong()..floor(toM / stepM).toLong()).map { it * stepM }
        fun getLinePaint(atM: Double) = getStrokePaint(mutedColour, 1f, if (atM == 0.0) 170 else 45)
        for (xM in getLinePositionsM(viewport.toXM(edges.left.toDouble()), viewport.toXM(edges.right.toDouble()))) {
            val x = viewport.toXPx(xM).toFloat()
            drawLine(x, edges.top, x, edges.bottom, getLinePaint(xM))
            if (xM % (2 * stepM) == 0.0) drawLabel("${xM.toLong()}", x + 3 * dp, edges.bottom - 4 * dp)
        }
        for (yM in getLinePositionsM(viewport.toYM(edges.bottom.toDouble()), viewport.toYM(edges.top.toDouble()))) {
            val y = viewport.toYPx(yM).toFloat()
            drawLine(edges.left, y, edges.right, y, getLinePaint(yM))
            if (yM % (2 * stepM) == 0.0) drawLabel("${yM.toLong()}", edges.left + 4 * dp, y - 3 * dp)
        }
    }

    private fun Canvas.drawCoverage(surveyProgress: SurveyProgress) {
        val sizePx = (0.22 * viewport.pxPerM).toFloat().coerceIn(1.5f * dp, 5 * dp)
        for (point in surveyProgress.countedPoints) {
            if (point.isShown) drawCircle(point.x, point.y, sizePx, getFillPaint(successColour, 150))
        }
        for (path in surveyProgress.uncountedBatches.map { it.path }.filter { it.firstOrNull()?.isShown == true }) {
            val (start, end) = path.first() to path.last()
            drawLine(start.x, start.y, end.x, end.y, getStrokePaint(accentColour, 3f, 160))
            path.forEach { drawDot(it, accentColour, 4.5f) }
        }
    }

    private fun Canvas.drawSurveyor(state: SurveyState) {
        if (state is SurveyState.Walking && state.from.isShown) {
            drawCircle(state.from.x, state.from.y, 16 * dp, getFillPaint(markerColour, 60))
            drawDot(state.from, markerColour, 7f)
        }
        if (state is SurveyState.Standing && state.at.isShown) {
            val ring = RectF(state.at.x, state.at.y, state.at.x, state.at.y).apply { inset(-20 * dp, -20 * dp) }
            drawOval(ring, getStrokePaint(markerColour, 4f, 60))
            drawArc(ring, -90f, 360 * state.progress.toFloat(), false, getStrokePaint(markerColour, 4f))
            drawDot(state.at, markerColour, 7f)
        }
    }

    private fun Canvas.drawFix(fix: Fix, headingDeg: Double?, colour: Int) {
        val point = fix.point?.takeIf { it.isShown } ?: return
        fix.circle?.let {
            val radiusPx = (it.radiusM * viewport.pxPerM).toFloat()
            drawCircle(point.x, point.y, radiusPx, getFillPaint(colour, 45))
            drawCircle(point.x, point.y, radiusPx, getStrokePaint(colour, 1.5f))
        }
        fix.rectangle?.let { drawRect(it.px, getStrokePaint(colour, 1.2f, 200).apply { pathEffect = dashes }) }
        headingDeg?.let { drawHeading(point, it, colour) }
        drawDot(point, colour, 6f)
    }

    /** Draws a sector. The angles of a canvas are clockwise from its +x axis. */
    private fun Canvas.drawHeading(point: Position, headingDeg: Double, colour: Int) {
        val bounds = RectF(point.x, point.y, point.x, point.y).apply { inset(-30 * dp, -30 * dp) }
        val startDeg = -90 - headingDeg.toFloat() - HEADING_SECTOR_DEG / 2
        drawArc(bounds, startDeg, HEADING_SECTOR_DEG, true, getFillPaint(colour, 150))
    }

    private fun Canvas.drawCross(point: Position) {
        val armPx = 4.5f * dp
        val stroke = getStrokePaint(markerColour, 2.2f)
        for (slope in listOf(-1, 1)) {
            val risePx = slope * armPx
            drawLine(point.x - armPx, point.y - risePx, point.x + armPx, point.y + risePx, stroke)
        }
    }

    private fun Canvas.drawScaleBar(edges: RectF) {
        val lengthM = viewport.getRoundLengthM(40.0 * dp)
        val right = edges.right - 16 * dp
        val left = right - (lengthM * viewport.pxPerM).toFloat()
        val y = edges.bottom - 22 * dp
        drawLine(left, y, right, y, getStrokePaint(mutedColour, 2f))
        drawLabel(context.getString(R.string.whole_metres, lengthM.toLong()), left, y - 5 * dp)
    }

    private fun Canvas.drawDot(point: Position, colour: Int, radiusDp: Float) {
        drawCircle(point.x, point.y, (radiusDp + 2) * dp, getFillPaint(Color.WHITE))
        drawCircle(point.x, point.y, radiusDp * dp, getFillPaint(colour))
    }

    private fun getFillPaint(colour: Int, opacity: Int = 255) = paint.apply {
        style = Paint.Style.FILL
        color = colour
        alpha = opacity
        pathEffect = null
    }

    private fun getStrokePaint(colour: Int, widthDp: Float, opacity: Int = 255) = getFillPaint(colour, opacity).apply {
        style = Paint.Style.STROKE
        strokeWidth = widthDp * dp
        strokeCap = Paint.Cap.ROUND
    }

    private fun Canvas.drawLabel(text: String, x: Float, y: Float) =
        drawText(text, x, y, getFillPaint(mutedColour).apply { textSize = 11 * dp })

    private val Position.isShown get() = floor == shownFloor
    private val Position.x get() = viewport.toXPx(xM).toFloat()
    private val Position.y get() = viewport.toYPx(yM).toFloat()
    private val Rectangle.px
        get() = with(viewport) {
            RectF(toXPx(xMinM).toFloat(), toYPx(yMaxM).toFloat(), toXPx(xMaxM).toFloat(), toYPx(yMinM).toFloat())
        }
}
