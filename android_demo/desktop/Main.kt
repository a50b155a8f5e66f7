// For tests/devices/test_android.py: answers each line of JSON with one, by the app's own code.
package com.example.ssd7ffam.desktop

import com.example.ssd7ffam.LiteRtNetwork
import com.example.ssd7ffam.core.BadModelException
import com.example.ssd7ffam.core.Detections
import com.example.ssd7ffam.core.Detector
import com.example.ssd7ffam.core.ModelFile
import com.example.ssd7ffam.core.Network
import com.example.ssd7ffam.core.Orientation
import com.example.ssd7ffam.core.Picture
import com.example.ssd7ffam.core.YuvFrame
import org.json.JSONArray
import org.json.JSONObject
import java.io.File
import java.nio.ByteBuffer

// Reused from request to request, as the app reuses them from frame to frame.
private val frame = YuvFrame()
private val picture = Picture()
private val found = Detections()
private var detector: Detector? = null
private var lastInput: ByteBuffer? = null

fun main() {
    for (line in generateSequence(::readlnOrNull)) {
        val request = JSONObject(line)
        println(if (request.has("model")) load(File(request.getString("model"))) else detect(request))
    }
}

private class Watched(private val network: Network) : Network by network {
    override fun run(input: ByteBuffer, results: Array<ByteBuffer>) {
        lastInput = input
        network.run(input, results)
    }
}

private fun load(file: File): JSONObject = try {
    val opened = Detector.open(file.inputStream().use(ModelFile::read)) { Watched(LiteRtNetwork(it)) }
    detector?.close()
    detector = opened
    JSONObject()
        .put("class_names", JSONArray(opened.spec.classNames))
        .put("threshold", opened.spec.suggestedThreshold.toDouble())
} catch (error: BadModelException) {
    JSONObject().put("error", error.message)
}

/** Reads the pixels from the request's file, and leaves the model's input in their place. */
private fun detect(request: JSONObject): JSONObject {
    val file = File(request.getString("pixels"))
    val bytes = file.readBytes()
    if (request.has("planes")) readFrame(bytes, request) else readPhoto(bytes, request)
    checkNotNull(detector).detect(picture, found)
    file.outputStream().use { it.channel.write(checkNotNull(lastInput).duplicate()) }

    val rows = List(found.countAbove(request.getDouble("threshold").toFloat())) {
        with(found[it]) { JSONArray(listOf(left, top, right, bottom, classId, score, className)) }
    }
    return JSONObject().put("rows", JSONArray(rows))
}

private fun readPhoto(bytes: ByteArray, request: JSONObject) {
    val pixels = IntArray(bytes.size / Int.SIZE_BYTES).also { ByteBuffer.wrap(bytes).asIntBuffer().get(it) }
    val orientation = Orientation.fromExif(request.getInt("exif"))
    picture.setArgb(pixels, request.getInt("width"), request.getInt("height"), orientation)
}

private fun readFrame(bytes: ByteArray, request: JSONObject) {
    frame.width = request.getInt("width")
    frame.height = request.getInt("height")
    frame.orientation = Orientation.clockwise(request.getInt("degrees"))
    listOf(frame.y, frame.u, frame.v).forEachIndexed { index, plane ->
        val layout = request.getJSONArray("planes").getJSONArray(index)
        val (start, length, rowStride, pixelStride) = List(4, layout::getInt)
        plane.copy(ByteBuffer.wrap(bytes, start, length).slice(), rowStride, pixelStride)
    }
    frame.convertInto(picture)
}
