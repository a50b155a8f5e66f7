package com.example.ssd7ffam.core

import kotlin.math.max
import kotlin.math.min
import kotlin.math.roundToInt

private const val WEIGHT_BITS = 11
private const val ONE = 1 shl WEIGHT_BITS

/** Resizes as training does: bilinear steps that each shrink by two at most, so that no pixel is skipped. */
internal class Resizer {
    private val oddSteps = Picture()
    private val evenSteps = Picture()
    private val columns = Taps()
    private val rows = Taps()

    /** The result is [source] itself, or a picture that the next call overwrites. */
    fun resize(source: Picture, width: Int, height: Int): Picture {
        var now = source
        while (now.width != width || now.height != height) {
            val next = if (now === oddSteps) evenSteps else oddSteps
            next.reshape(max(width, (now.width + 1) / 2), max(height, (now.height + 1) / 2))
            interpolate(now, next)
            now = next
        }
        return now
    }

    private fun interpolate(source: Picture, target: Picture) {
        columns.plan(source.width, target.width, stride = CHANNELS)
        rows.plan(source.height, target.height, stride = CHANNELS * source.width)
        val from = source.rgb
        val to = target.rgb
        var at = 0
        for (y in 0 until target.height) {
            val above = rows.before[y]
            val below = rows.after[y]
            val down = rows.weight[y]
            for (x in 0 until target.width) {
                val across = columns.weight[x]
                for (channel in 0 until CHANNELS) {
                    val left = columns.before[x] + channel
                    val right = columns.after[x] + channel
                    val upper = mix(from.unsigned(above + left), from.unsigned(above + right), across)
                    val lower = mix(from.unsigned(below + left), from.unsigned(below + right), across)
                    to[at++] = ((mix(upper, lower, down) + ONE * ONE / 2) shr (2 * WEIGHT_BITS)).toByte()
                }
            }
        }
    }

    private fun mix(first: Int, second: Int, weight: Int) = first * (ONE - weight) + second * weight

    /** For each new pixel on one axis: the offsets of the old ones on both sides, and the second's share. */
    private class Taps {
        var before = IntArray(0)
        var after = IntArray(0)
        var weight = IntArray(0)

        fun plan(oldLength: Int, newLength: Int, stride: Int) {
            if (weight.size < newLength) {
                before = IntArray(newLength)
                after = IntArray(newLength)
                weight = IntArray(newLength)
            }
            for (index in 0 until newLength) {
                val centre = max(0.0, (index + 0.5) * oldLength / newLength - 0.5)
                val whole = centre.toInt()
                before[index] = whole * stride
                after[index] = min(whole + 1, oldLength - 1) * stride
                weight[index] = ((centre - whole) * ONE).roundToInt()
            }
        }
    }
}
