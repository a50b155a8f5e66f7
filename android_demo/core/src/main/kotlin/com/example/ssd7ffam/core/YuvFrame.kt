package com.example.ssd7ffam.core

import java.nio.ByteBuffer

/** A copy of a `YUV_420_888` camera frame, so that the camera gets its own buffer back at once. */
class YuvFrame {
    var width = 0
    var height = 0
    var orientation = Orientation.UPRIGHT
    val y = Plane()
    val u = Plane()
    val v = Plane()

    /** Any strides will do, which covers I420, NV12 and NV21. The last row need not be padded. */
    class Plane {
        private var bytes = ByteArray(0)
        private var rowStride = 0
        private var pixelStride = 0

        fun copy(buffer: ByteBuffer, rowStride: Int, pixelStride: Int) {
            buffer.rewind()
            if (bytes.size < buffer.remaining()) bytes = ByteArray(buffer.remaining())
            buffer.get(bytes, 0, buffer.remaining())
            this.rowStride = rowStride
            this.pixelStride = pixelStride
        }

        internal operator fun get(column: Int, row: Int) =
            bytes.unsigned(row * rowStride + column * pixelStride)
    }

    /** Camera2's YUV is JPEG's: BT.601 with the full range. The factors are in 1024ths. */
    fun convertInto(picture: Picture) = picture.fill(width, height, orientation) { column, row ->
        val luma = y[column, row] * 1024 + 512
        val blue = u[column / 2, row / 2] - 128
        val red = v[column / 2, row / 2] - 128
        colour(level(luma + 1436 * red), level(luma - 352 * blue - 731 * red), level(luma + 1815 * blue))
    }

    private fun level(scaled: Int) = (scaled shr 10).coerceIn(0, 255)
}
