package com.example.ssd7ffam.core

import java.io.ByteArrayOutputStream
import java.nio.ByteBuffer
import java.util.zip.ZipEntry
import java.util.zip.ZipOutputStream

const val SPEC = """{"format_version": 1, "class_names": ["cat", "dog"], "input_size": [80, 40],
    "resize": "letterbox", "score_threshold": 0.4}"""

/** A file with a description and no network. Its archive's offsets count from the archive's own start. */
fun modelBytes(spec: String = SPEC): ByteArray {
    val archive = ByteArrayOutputStream()
    ZipOutputStream(archive).use {
        it.putNextEntry(ZipEntry("ssd7_ffam.json"))
        it.write(spec.toByteArray())
    }
    return "....TFL3....".toByteArray() + archive.toByteArray()
}

/** Always gives [rows], each y1 x1 y2 x2 class score, and says that the first [count] hold a detection. */
class FixedNetwork(private vararg val rows: FloatArray, private val count: Int = rows.size) : Network {
    var closed = false
    override val inputs = listOf(TensorType("UINT8", listOf(1, 40, 80, 3)))
    override val outputs =
        listOf(listOf(1, rows.size, 4), listOf(1, rows.size), listOf(1, rows.size), listOf(1))
            .map { TensorType("FLOAT32", it) }

    override fun run(input: ByteBuffer, results: Array<ByteBuffer>) {
        for (row in rows) {
            for (corner in 0 until 4) results[0].putFloat(row[corner])
            results[1].putFloat(row[4])
            results[2].putFloat(row[5])
        }
        results[3].putFloat(count.toFloat())
    }

    override fun close() {
        closed = true
    }
}

fun detectorOf(network: Network, spec: String = SPEC) =
    Detector.open(ModelFile.read(modelBytes(spec).inputStream())) { network }
