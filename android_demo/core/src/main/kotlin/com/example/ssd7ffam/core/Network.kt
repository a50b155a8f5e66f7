package com.example.ssd7ffam.core

import java.io.Closeable
import java.nio.ByteBuffer
import java.nio.ByteOrder

/** What [Detector] needs from LiteRT. */
interface Network : Closeable {
    val inputs: List<TensorType>
    val outputs: List<TensorType>

    /** Every buffer is direct, rewound, and of its tensor's size. */
    fun run(input: ByteBuffer, results: Array<ByteBuffer>)
}

/** [element] is the name of one of LiteRT's `DataType`s, such as `UINT8`. */
data class TensorType(val element: String, val shape: List<Int>) {
    override fun toString() = "$element$shape"
}

internal fun directBuffer(bytes: Int): ByteBuffer =
    ByteBuffer.allocateDirect(bytes).order(ByteOrder.nativeOrder())
