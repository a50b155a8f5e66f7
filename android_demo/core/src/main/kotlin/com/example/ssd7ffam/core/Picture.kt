package com.example.ssd7ffam.core

internal const val CHANNELS = 3

/** An upright RGB picture. Fill one again and again: it allocates only when it has to grow. */
class Picture {
    var width = 0
        private set
    var height = 0
        private set

    /** Red, green and blue, row after row with no gaps. The array can be longer than the picture. */
    var rgb = ByteArray(0)
        private set

    /** Takes pixels as `Bitmap.getPixels` gives them. Alpha is ignored. */
    fun setArgb(pixels: IntArray, storedWidth: Int, storedHeight: Int, orientation: Orientation) {
        fill(storedWidth, storedHeight, orientation) { x, y -> pixels[y * storedWidth + x] }
    }

    /** New opaque pixels for `Bitmap.createBitmap`. */
    fun toArgb() = IntArray(width * height) {
        val at = it * CHANNELS
        colour(rgb.unsigned(at), rgb.unsigned(at + 1), rgb.unsigned(at + 2))
    }

    internal fun reshape(newWidth: Int, newHeight: Int) {
        require(newWidth > 0 && newHeight > 0) { "the picture has no pixels" }
        width = newWidth
        height = newHeight
        if (rgb.size < width * height * CHANNELS) rgb = ByteArray(width * height * CHANNELS)
    }

    /** Writes each stored pixel where [orientation] puts it. Inline, so that no colour is boxed. */
    internal inline fun fill(
        storedWidth: Int,
        storedHeight: Int,
        orientation: Orientation,
        colourAt: (x: Int, y: Int) -> Int,
    ) {
        val swaps = orientation.swapsSides
        if (swaps) reshape(storedHeight, storedWidth) else reshape(storedWidth, storedHeight)
        val across = CHANNELS * if (orientation.flipsX) -1 else 1
        val down = CHANNELS * if (orientation.flipsY) -width else width
        val firstColumn = if (orientation.flipsX) width - 1 else 0
        val firstRow = if (orientation.flipsY) height - 1 else 0
        val stepX = if (swaps) down else across
        val stepY = if (swaps) across else down
        val target = rgb
        for (y in 0 until storedHeight) {
            var at = (firstRow * width + firstColumn) * CHANNELS + y * stepY
            for (x in 0 until storedWidth) {
                val colour = colourAt(x, y)
                target[at] = (colour shr 16).toByte()
                target[at + 1] = (colour shr 8).toByte()
                target[at + 2] = colour.toByte()
                at += stepX
            }
        }
    }
}

internal fun ByteArray.unsigned(index: Int) = this[index].toInt() and 0xFF

internal fun colour(red: Int, green: Int, blue: Int) = (0xFF shl 24) or (red shl 16) or (green shl 8) or blue
