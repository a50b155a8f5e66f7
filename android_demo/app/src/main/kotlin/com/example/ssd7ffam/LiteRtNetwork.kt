package com.example.ssd7ffam

import com.example.ssd7ffam.core.Network
import com.example.ssd7ffam.core.TensorType
import org.tensorflow.lite.Interpreter
import org.tensorflow.lite.Tensor
import java.nio.ByteBuffer

private const val THREADS = 2

/**
 * All of the app's LiteRT calls. The model runs on the CPU, with XNNPACK.
 *
 * `Interpreter` writes into our buffers, where `CompiledModel` returns new arrays for each frame.
 */
class LiteRtNetwork(model: ByteBuffer) : Network {
    private val interpreter = Interpreter(model, Interpreter.Options().setNumThreads(THREADS))
    private val inputSlots = arrayOfNulls<Any>(1)
    private val outputSlots = HashMap<Int, Any>()

    override val inputs = List(interpreter.inputTensorCount) { typeOf(interpreter.getInputTensor(it)) }
    override val outputs = List(interpreter.outputTensorCount) { typeOf(interpreter.getOutputTensor(it)) }

    override fun run(input: ByteBuffer, results: Array<ByteBuffer>) {
        inputSlots[0] = input
        for (index in results.indices) outputSlots[index] = results[index]
        interpreter.runForMultipleInputsOutputs(inputSlots, outputSlots)
    }

    override fun close() = interpreter.close()

    private fun typeOf(tensor: Tensor) = TensorType(tensor.dataType().name, tensor.shape().toList())
}
