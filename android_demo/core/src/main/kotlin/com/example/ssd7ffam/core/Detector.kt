package com.example.ssd7ffam.core

import java.io.Closeable
import java.nio.ByteBuffer

// The outputs of the `litert` form, by position.
private const val BOXES = 0
private const val CLASSES = 1
private const val SCORES = 2
private const val COUNT = 3

/** Finds objects with a model in the `litert` form. Use it from one thread at a time. */
class Detector private constructor(val spec: ModelSpec, private val network: Network) : Closeable {
    private val capacity = checkedCapacity()
    private val letterbox = Letterbox(spec.inputSize, spec.stretches)
    private val results = network.outputs
        .map { directBuffer(it.shape.reduce(Int::times) * Float.SIZE_BYTES) }
        .toTypedArray()

    /** Fills [found] with all that is above the model's built-in floor; see [Detections.countAbove]. */
    fun detect(picture: Picture, found: Detections) {
        letterbox.fit(picture)
        invoke()
        found.reset(picture, capacity)
        for (row in 0 until result(COUNT, 0).toInt().coerceAtMost(capacity)) {
            // y1 x1 y2 x2, as fractions of the input. They can reach into the padding, and past it.
            val top = (result(BOXES, 4 * row) * letterbox.spanY).clippedTo(picture.height)
            val left = (result(BOXES, 4 * row + 1) * letterbox.spanX).clippedTo(picture.width)
            val bottom = (result(BOXES, 4 * row + 2) * letterbox.spanY).clippedTo(picture.height)
            val right = (result(BOXES, 4 * row + 3) * letterbox.spanX).clippedTo(picture.width)
            if (right > left && bottom > top) {
                val detection = found.addRow()
                detection.left = left
                detection.top = top
                detection.right = right
                detection.bottom = bottom
                detection.score = result(SCORES, row)
                detection.classId = result(CLASSES, row).toInt()
                detection.className = spec.classNames.getOrElse(detection.classId) { "?" }
            }
        }
    }

    override fun close() = network.close()

    private fun invoke() {
        for (buffer in results) buffer.rewind()
        network.run(letterbox.input, results)
    }

    private fun result(output: Int, index: Int) = results[output].getFloat(index * Float.SIZE_BYTES)

    private fun Float.clippedTo(limit: Int) = coerceIn(0f, limit.toFloat())

    /** The most objects that the model reports. */
    private fun checkedCapacity(): Int {
        val rows = network.outputs.getOrNull(BOXES)?.shape?.getOrNull(1) ?: 0
        val outputs = listOf(listOf(1, rows, 4), listOf(1, rows), listOf(1, rows), listOf(1))
        if (network.outputs != outputs.map { TensorType("FLOAT32", it) }) {
            throw BadModelException("the model is not in the litert form; convert it with --target litert")
        }
        val input = TensorType("UINT8", listOf(1, spec.inputSize.height, spec.inputSize.width, CHANNELS))
        if (network.inputs != listOf(input)) {
            throw BadModelException("the model describes an input of $input, and has ${network.inputs}")
        }
        return rows
    }

    companion object {
        /**
         * Loads [model] with [openNetwork] and runs it once, so that a bad one fails here and not on a frame.
         *
         * @throws BadModelException if it is in another form, or LiteRT cannot run it.
         */
        fun open(model: ModelFile, openNetwork: (ByteBuffer) -> Network): Detector {
            var network: Network? = null
            try {
                network = openNetwork(model.toDirectBuffer())
                return Detector(model.spec, network).apply { invoke() }
            } catch (error: Exception) {
                network?.close()
                throw when (error) {
                    is IllegalArgumentException, is IllegalStateException ->
                        BadModelException("LiteRT cannot run the model: ${error.message}", error)

                    else -> error
                }
            }
        }
    }
}
