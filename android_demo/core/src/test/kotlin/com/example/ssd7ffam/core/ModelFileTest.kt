package com.example.ssd7ffam.core

import org.junit.Assert.assertEquals
import org.junit.Assert.assertThrows
import org.junit.Assert.assertTrue
import org.junit.Test
import java.io.InputStream
import java.io.SequenceInputStream

class ModelFileTest {
    private val expected = ModelSpec(listOf("cat", "dog"), Size(80, 40), stretches = false, 0.4f)
    private val endlessZeros = object : InputStream() {
        override fun read() = 0

        override fun read(target: ByteArray, offset: Int, length: Int) = length
    }

    private fun refusal(stream: InputStream) =
        assertThrows(BadModelException::class.java) { ModelFile.read(stream) }.message

    @Test
    fun theDescriptionComesFromTheFile() {
        assertEquals(expected, ModelFile.read(modelBytes().inputStream()).spec)
    }

    @Test
    fun aHugeFileIsRefusedBeforeItFillsTheMemory() {
        assertEquals("not a TFLite model", refusal(endlessZeros))
        val endlessModel = SequenceInputStream(modelBytes().inputStream(), endlessZeros)
        assertEquals("larger than 64 MB", refusal(endlessModel))
    }

    @Test
    fun aDescriptionThatIsNewerOrIncompleteIsRefused() {
        assertEquals(
            "the model has format version 3, which this app cannot read",
            refusal(modelBytes(SPEC.replace(": 1,", ": 3,")).inputStream()),
        )
        assertEquals(
            "the model's description is damaged",
            refusal(modelBytes(SPEC.replace("class_names", "names")).inputStream()),
        )
    }

    @Test
    fun everyTruncationIsRefused() {
        val whole = modelBytes()
        for (length in whole.indices) refusal(whole.inputStream(0, length))
    }

    @Test
    fun noChangedByteCrashesOrChangesTheDescription() {
        val whole = modelBytes()
        for (index in whole.indices) {
            for (value in listOf(0x00, 0x7F, 0x80, 0xFF)) {
                val damaged = whole.copyOf().also { it[index] = value.toByte() }
                val read = runCatching { ModelFile.read(damaged.inputStream()).spec }
                val refused = read.exceptionOrNull() is BadModelException
                assertTrue("byte $index: $read", refused || read.getOrNull() == expected)
            }
        }
    }
}
