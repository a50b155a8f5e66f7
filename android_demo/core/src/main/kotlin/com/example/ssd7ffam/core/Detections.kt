package com.example.ssd7ffam.core

import kotlin.math.roundToInt

/** One object. The box is in the pixels of the upright picture. */
class Detection {
    var left = 0f
    var top = 0f
    var right = 0f
    var bottom = 0f
    var score = 0f
    var classId = 0
    var className = ""

    /** Replaces [text] with, for example, "ship 87%". */
    fun writeLabel(text: StringBuilder) {
        text.setLength(0)
        text.append(className).append(' ').append((100 * score).roundToInt()).append('%')
    }
}

/** One picture's objects, best first. Its rows are reused, so read them before it is filled again. */
class Detections {
    private val rows = ArrayList<Detection>()

    var size = 0
        private set
    var pictureWidth = 0
        private set
    var pictureHeight = 0
        private set

    operator fun get(index: Int): Detection {
        if (index >= size) throw IndexOutOfBoundsException("detection $index of $size")
        return rows[index]
    }

    /** How many of the first rows score [threshold] or more. */
    fun countAbove(threshold: Float): Int {
        var count = 0
        while (count < size && rows[count].score >= threshold) count++
        return count
    }

    internal fun reset(picture: Picture, capacity: Int) {
        while (rows.size < capacity) rows.add(Detection())
        size = 0
        pictureWidth = picture.width
        pictureHeight = picture.height
    }

    internal fun addRow(): Detection = rows[size++]
}
