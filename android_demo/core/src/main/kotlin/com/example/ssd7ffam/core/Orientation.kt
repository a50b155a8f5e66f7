package com.example.ssd7ffam.core

/** What makes stored pixels upright: swap x and y, and then flip. The order is that of the EXIF tag. */
enum class Orientation(val swapsSides: Boolean, val flipsX: Boolean, val flipsY: Boolean) {
    UPRIGHT(false, false, false),
    FLIP_X(false, true, false),
    TURN_180(false, true, true),
    FLIP_Y(false, false, true),
    TRANSPOSE(true, false, false),
    TURN_90(true, true, false),
    TRANSVERSE(true, true, true),
    TURN_270(true, false, true),
    ;

    companion object {
        /** A missing or unknown tag means upright. */
        fun fromExif(tag: Int): Orientation = entries.getOrElse(tag - 1) { UPRIGHT }

        fun clockwise(degrees: Int): Orientation = when (degrees.mod(360)) {
            0 -> UPRIGHT
            90 -> TURN_90
            180 -> TURN_180
            270 -> TURN_270
            else -> throw IllegalArgumentException("$degrees degrees is not a multiple of 90")
        }
    }
}
