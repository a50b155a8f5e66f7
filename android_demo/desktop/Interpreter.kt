// For tests alone: the part of LiteRT's Android API that the app calls, on a desktop's LiteRT C library.
// It makes the same demands on buffers, and throws the same kind of exception.
package org.tensorflow.lite

import com.sun.jna.Memory
import com.sun.jna.Native
import com.sun.jna.NativeLibrary
import com.sun.jna.Pointer
import com.sun.jna.ptr.LongByReference
import com.sun.jna.ptr.PointerByReference
import java.nio.ByteBuffer
import java.nio.ByteOrder

private const val CPU = 1
private const val READ_WRITE = 2
private const val RANKED_TYPE_BYTES = 72L

private val library = NativeLibrary.getInstance(System.getProperty("litert.library"))

private fun call(name: String, vararg arguments: Any?) {
    val status = library.getFunction("LiteRt$name").invokeInt(arguments)
    require(status == 0) { "LiteRt$name failed with status $status" }
}

/** For a function that returns a handle in its last argument. */
private fun handle(name: String, vararg arguments: Any?): Pointer =
    PointerByReference().also { call(name, *arguments, it) }.value

private fun number(name: String, of: Pointer) = LongByReference().also { call(name, of, it) }.value

enum class DataType(internal val code: Int) { FLOAT32(1), UINT8(3), INT8(9) }

/** [type] is a `LiteRtRankedTensorType`: the element type, the rank in seven bits, then the dimensions. */
class Tensor internal constructor(private val type: Memory, internal val buffer: Pointer) {
    fun dataType() = DataType.entries.first { it.code == type.getInt(0) }

    fun shape(): IntArray = type.getIntArray(8, type.getInt(4) and 0x7F)

    internal fun withBytes(use: (ByteBuffer) -> Unit) {
        val address = PointerByReference().also { call("LockTensorBuffer", buffer, it, READ_WRITE) }.value
        use(address.getByteBuffer(0, number("GetTensorBufferPackedSize", buffer)))
        call("UnlockTensorBuffer", buffer)
    }
}

class Interpreter(private val content: ByteBuffer, options: Options) {
    class Options {
        /** Has no effect here. */
        fun setNumThreads(numThreads: Int) = this
    }

    init {
        require(content.isDirect && content.order() == ByteOrder.nativeOrder())
    }

    private val environment = handle("CreateEnvironment", 0, null)
    private val model = handle(
        "CreateModelFromBuffer",
        environment,
        Native.getDirectBufferPointer(content),
        content.capacity().toLong(),
    )
    private val settings = handle("CreateOptions").also { call("SetOptionsHardwareAccelerators", it, CPU) }
    private val compiled = handle("CreateCompiledModel", environment, model, settings)
    private val inputs = tensors("Input")
    private val outputs = tensors("Output")

    val inputTensorCount get() = inputs.size
    val outputTensorCount get() = outputs.size

    fun getInputTensor(index: Int) = inputs[index]

    fun getOutputTensor(index: Int) = outputs[index]

    fun runForMultipleInputsOutputs(sources: Array<Any?>, targets: Map<Int, Any>) {
        for ((tensor, source) in inputs.zip(sources)) {
            tensor.withBytes {
                require((source as ByteBuffer).capacity() == it.capacity())
                it.put(source.duplicate().apply { clear() })
            }
        }
        fun buffers(tensors: List<Tensor>) = tensors.map { it.buffer }.toTypedArray()
        call("RunCompiledModel", compiled, 0L, 1L, buffers(inputs), outputs.size.toLong(), buffers(outputs))
        for ((index, target) in targets) outputs[index].withBytes { (target as ByteBuffer).put(it) }
    }

    fun close() = library.getFunction("LiteRtDestroyCompiledModel").invokeVoid(arrayOf(compiled))

    private fun tensors(end: String): List<Tensor> {
        val graph = handle("GetModelSubgraph", model, 0L)
        return (0 until number("GetNumSubgraph${end}s", graph)).map { index ->
            val type = Memory(RANKED_TYPE_BYTES)
            call("GetRankedTensorType", handle("GetSubgraph$end", graph, index), type)
            val needs = handle("GetCompiledModel${end}BufferRequirements", compiled, 0L, index)
            Tensor(type, handle("CreateManagedTensorBufferFromRequirements", environment, type, needs))
        }
    }
}
