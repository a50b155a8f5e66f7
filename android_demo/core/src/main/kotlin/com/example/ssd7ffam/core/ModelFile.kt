package com.example.ssd7ffam.core

import java.io.ByteArrayOutputStream
import java.io.IOException
import java.io.InputStream
import java.nio.ByteBuffer
import java.nio.ByteOrder
import java.util.zip.CRC32
import java.util.zip.ZipInputStream

private const val MAX_MODEL_MEGABYTES = 64
private const val MAX_SPEC_MEGABYTES = 16
private const val SPEC_FILE = "ssd7_ffam.json"
private const val CHECKSUM_PREFIX = "crc32:"

// Signatures, sizes and field offsets of the zip format.
private const val END_SIGNATURE = 0x06054B50
private const val END_SIZE = 22
private const val END_DIRECTORY_SIZE = 12
private const val END_DIRECTORY_OFFSET = 16
private const val MAX_COMMENT_SIZE = 0xFFFF
private const val ENTRY_HEADER_OFFSET = 42

/** A checked `.tflite` of ssd7-ffam-tf: the network, then a zip archive that describes it. */
class ModelFile private constructor(val bytes: ByteArray, val spec: ModelSpec) {
    /** A copy in the kind of buffer that LiteRT asks for. */
    fun toDirectBuffer(): ByteBuffer = directBuffer(bytes.size).apply { put(bytes).rewind() }

    companion object {
        /** @throws BadModelException if it is some other file, or is truncated or damaged. */
        fun read(stream: InputStream): ModelFile {
            val buffered = stream.buffered()
            requireTflite(buffered)
            val bytes = buffered.readAtMost(MAX_MODEL_MEGABYTES)
            val archive = findArchive(bytes) ?: throw noDescription()
            val checksum = CRC32().apply { update(bytes, 0, archive.start) }.value
            // A tool that edits TFLite metadata writes the archive anew, without the comment.
            if (archive.comment.startsWith(CHECKSUM_PREFIX) &&
                archive.comment.removePrefix(CHECKSUM_PREFIX).toLongOrNull(16) != checksum
            ) {
                throw BadModelException("the model is damaged or truncated: its checksum is wrong")
            }
            return ModelFile(bytes, ModelSpec.fromJson(unzipSpec(bytes, archive) ?: throw noDescription()))
        }
    }
}

private class Archive(val start: Int, val comment: String)

private fun noDescription() = BadModelException(
    "the model is truncated, or was not written by ssd7-ffam-tf: its description is missing",
)

/** Looks at the first bytes alone, so that a video picked by mistake is never read into memory. */
private fun requireTflite(stream: InputStream) {
    stream.mark(8)
    val head = String(CharArray(8) { stream.read().toChar() })
    stream.reset()
    if (!head.endsWith("TFL3")) throw BadModelException("not a TFLite model")
}

private fun InputStream.readAtMost(megabytes: Int): ByteArray {
    val content = ByteArrayOutputStream()
    val chunk = ByteArray(DEFAULT_BUFFER_SIZE)
    while (true) {
        val count = read(chunk)
        if (count < 0) return content.toByteArray()
        if (content.size() + count > megabytes shl 20) throw BadModelException("larger than $megabytes MB")
        content.write(chunk, 0, count)
    }
}

/** Follows the archive's last record to its first entry. `ZipFile` needs a path, and hides that offset. */
private fun findArchive(bytes: ByteArray): Archive? {
    val fields = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN)
    val last = bytes.size - END_SIZE
    val end = (last downTo maxOf(0, last - MAX_COMMENT_SIZE)).find { fields.getInt(it) == END_SIGNATURE }
        ?: return null
    val directory = end - fields.getInt(end + END_DIRECTORY_SIZE)
    if (directory !in 0..end - ENTRY_HEADER_OFFSET) return null
    // Offsets count from the file's start or from the archive's, depending on what wrote it.
    val origin = directory - fields.getInt(end + END_DIRECTORY_OFFSET)
    val start = origin + fields.getInt(directory + ENTRY_HEADER_OFFSET)
    if (start !in 0..directory) return null
    return Archive(start, bytes.decodeToString(end + END_SIZE, bytes.size))
}

private fun unzipSpec(bytes: ByteArray, archive: Archive): String? = try {
    ZipInputStream(bytes.inputStream(archive.start, bytes.size - archive.start)).use { zip ->
        val present = generateSequence { zip.nextEntry }.any { it.name == SPEC_FILE }
        if (present) zip.readAtMost(MAX_SPEC_MEGABYTES).decodeToString() else null
    }
} catch (error: Exception) {
    // An entry's name that is not UTF-8 gives an IllegalArgumentException.
    if (error !is IOException && error !is IllegalArgumentException) throw error
    throw BadModelException("the model's description is damaged", error)
}
