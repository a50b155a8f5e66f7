package com.example.ssd7ffam.core

import java.nio.ByteBuffer
import kotlin.math.max
import kotlin.math.min
import kotlin.math.round

private const val MID_GREY = 128.toByte()

/** Fits a picture to the top left of a model's input, and finds the way back for the last one fitted. */
internal class Letterbox(private val size: Size, private val stretches: Boolean) {
    val input: ByteBuffer = directBuffer(size.area * CHANNELS)
    private val greyRow = ByteArray(size.width * CHANNELS) { MID_GREY }
    private val resizer = Resizer()

    /** The whole input's width and height, in the picture's pixels. */
    var spanX = 0f
        private set
    var spanY = 0f
        private set

    fun fit(picture: Picture) {
        val scale = min(size.width.toDouble() / picture.width, size.height.toDouble() / picture.height)
        val width = if (stretches) size.width else max(1, round(picture.width * scale).toInt())
        val height = if (stretches) size.height else max(1, round(picture.height * scale).toInt())
        spanX = size.width.toFloat() * picture.width / width
        spanY = size.height.toFloat() * picture.height / height

        val fitted = resizer.resize(picture, width, height).rgb
        val rowBytes = width * CHANNELS
        input.rewind()
        for (row in 0 until height) {
            input.put(fitted, row * rowBytes, rowBytes).put(greyRow, 0, greyRow.size - rowBytes)
        }
        while (input.hasRemaining()) input.put(greyRow)
        input.rewind()
    }
}
