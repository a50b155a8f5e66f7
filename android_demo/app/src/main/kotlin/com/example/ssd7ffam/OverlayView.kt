package com.example.ssd7ffam

import android.content.Context
import android.graphics.Canvas
import android.graphics.Color
import android.graphics.Paint
import android.graphics.RectF
import android.util.AttributeSet
import android.util.TypedValue
import android.view.View
import com.example.ssd7ffam.core.Detection
import com.example.ssd7ffam.core.Detections
import com.example.ssd7ffam.core.ViewFit

/** A step round the colour wheel that keeps neighbouring classes far apart. */
private const val HUE_STEP = 222.5f

/** Boxes and labels, over a picture that is centred in a view of the same size. */
class OverlayView(context: Context, attributes: AttributeSet?) : View(context, attributes) {
    private var detections = Detections()
    private var threshold = 1f
    private var mirrored = false

    private val fit = ViewFit()
    private val box = RectF()
    private val label = StringBuilder()
    private val hsv = floatArrayOf(0f, 0.6f, 1f)
    private val margin = pixels(TypedValue.COMPLEX_UNIT_DIP, 3f)
    private val fill = Paint()
    private val outline = Paint().apply {
        style = Paint.Style.STROKE
        strokeWidth = pixels(TypedValue.COMPLEX_UNIT_DIP, 2f)
    }
    private val text = Paint(Paint.ANTI_ALIAS_FLAG).apply {
        color = Color.BLACK
        textSize = pixels(TypedValue.COMPLEX_UNIT_SP, 12f)
    }

    fun show(detections: Detections, threshold: Float, mirrored: Boolean) {
        this.detections = detections
        this.threshold = threshold
        this.mirrored = mirrored
        invalidate()
    }

    override fun onDraw(canvas: Canvas) {
        fit.set(detections.pictureWidth, detections.pictureHeight, width, height)
        // The best is drawn last, so that its label is on top.
        for (index in detections.countAbove(threshold) - 1 downTo 0) drawObject(canvas, detections[index])
    }

    private fun drawObject(canvas: Canvas, found: Detection) {
        hsv[0] = (54 + found.classId * HUE_STEP) % 360
        fill.color = Color.HSVToColor(hsv)
        outline.color = fill.color
        box.left = fit.x(found.left, mirrored)
        box.top = fit.y(found.top)
        box.right = fit.x(found.right, mirrored)
        box.bottom = fit.y(found.bottom)
        box.sort()
        canvas.drawRect(box, outline)

        // Above the box, unless that is outside the view.
        found.writeLabel(label)
        val labelWidth = text.measureText(label, 0, label.length) + 2 * margin
        val labelHeight = text.descent() - text.ascent()
        val left = (box.left - outline.strokeWidth / 2).coerceAtMost(width - labelWidth).coerceAtLeast(0f)
        val top = (box.top - labelHeight).coerceAtLeast(0f)
        canvas.drawRect(left, top, left + labelWidth, top + labelHeight, fill)
        canvas.drawText(label, 0, label.length, left + margin, top - text.ascent(), text)
    }

    private fun pixels(unit: Int, size: Float) =
        TypedValue.applyDimension(unit, size, resources.displayMetrics)
}
