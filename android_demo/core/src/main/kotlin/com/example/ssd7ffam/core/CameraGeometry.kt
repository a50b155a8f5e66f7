package com.example.ssd7ffam.core

import kotlin.math.abs
import kotlin.math.cos
import kotlin.math.ln
import kotlin.math.max
import kotlin.math.min
import kotlin.math.sin

/** Raise this for a model with a larger input. 4:3 is the whole sensor on most phones. */
private val WANTED_FRAME = Size(640, 480)
private val LARGEST_PREVIEW = Size(1920, 1080)

/**
 * A camera's stream sizes, and how its frames and its preview are turned upright.
 *
 * `displayDegrees` is 90 times `Display.getRotation()`.
 */
class CameraGeometry(
    private val sensorDegrees: Int,
    val facesUser: Boolean,
    frameSizes: List<Size>,
    previewSizes: List<Size>,
    screen: Size,
) {
    /** Boxes land on the preview only if both streams have one shape, and so show the same scene. */
    val frameSize: Size = frameSizes
        .filter { frame -> previewSizes.any { sameShape(it, frame) } }
        .ifEmpty { frameSizes }
        .minBy { distance(it.width, WANTED_FRAME.width) + distance(it.height, WANTED_FRAME.height) }

    /** Camera2 guarantees two streams only up to the screen's size and 1080p. */
    val previewSize: Size = previewSizes.filter { sameShape(it, frameSize) }.ifEmpty { previewSizes }.run {
        filter { fits(it, screen) && fits(it, LARGEST_PREVIEW) }.maxByOrNull { it.area } ?: minBy { it.area }
    }

    fun frameOrientation(displayDegrees: Int) =
        Orientation.clockwise(sensorDegrees + if (facesUser) displayDegrees else -displayDegrees)

    /**
     * The 3x3 matrix that puts a `TextureView`'s preview where [ViewFit] puts the upright frame.
     *
     * On its own the view undoes the sensor's turn but not the display's, and stretches to its own shape.
     */
    fun previewMatrix(displayDegrees: Int, view: Size): FloatArray {
        val (width, height) = frameSize.swappedIf(frameOrientation(displayDegrees).swapsSides)
        val fit = ViewFit().apply { set(width, height, view.width, view.height) }
        val sideways = displayDegrees % 180 != 0
        val scaleX = (if (sideways) fit.height else fit.width) / view.width
        val scaleY = (if (sideways) fit.width else fit.height) / view.height
        val angle = Math.toRadians(-displayDegrees.toDouble()).toFloat()

        // Scale and then turn, both about the view's centre.
        fun row(x: Float, y: Float, side: Int) =
            floatArrayOf(x, y, (side - x * view.width - y * view.height) / 2)
        return row(cos(angle) * scaleX, -sin(angle) * scaleY, view.width) +
            row(sin(angle) * scaleX, cos(angle) * scaleY, view.height) +
            floatArrayOf(0f, 0f, 1f)
    }
}

private fun Size.swappedIf(swap: Boolean) = if (swap) Size(height, width) else this

private fun distance(first: Int, second: Int) = abs(ln(first.toDouble() / second))

private fun sameShape(first: Size, second: Size) =
    distance(first.width * second.height, second.width * first.height) < 0.01

private fun fits(size: Size, limit: Size) =
    size.width <= max(limit.width, limit.height) && size.height <= min(limit.width, limit.height)
