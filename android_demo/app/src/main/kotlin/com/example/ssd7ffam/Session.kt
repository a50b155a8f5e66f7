package com.example.ssd7ffam

import android.content.Context
import android.media.Image
import android.net.Uri
import android.os.Handler
import android.os.HandlerThread
import android.os.Looper
import android.os.SystemClock
import android.util.Log
import com.example.ssd7ffam.core.Detections
import com.example.ssd7ffam.core.Detector
import com.example.ssd7ffam.core.ModelFile
import com.example.ssd7ffam.core.Orientation
import com.example.ssd7ffam.core.Picture
import com.example.ssd7ffam.core.YuvFrame
import java.io.Closeable
import java.io.FileNotFoundException
import java.io.IOException
import java.io.InputStream
import java.util.concurrent.atomic.AtomicBoolean

internal const val TAG = "ssd7-ffam"

/**
 * The screen's state, and the thread that loads and runs models. It outlives a rotation, as a ViewModel does.
 *
 * All that is public belongs to the UI thread, except [offerFrame].
 */
class Session(private val context: Context) : Closeable {
    interface Listener {
        fun onStateChanged()

        /** Only [detections] and [milliseconds] are new. It is called for each camera frame. */
        fun onFrameDetected()
    }

    var listener: Listener? = null
    var threshold = 0.5f
    var error: String? = null
    var modelNames = emptyList<String>()
        private set
    var modelName: String? = null
        private set
    var loadingModel = false
        private set

    /** The chosen picture, or null while the camera is the source. */
    var photo: Photo? = null
        private set
    var detections = Detections()
        private set

    /** From the picture's pixels to its boxes: colour conversion, resizing and the model. */
    var milliseconds = 0
        private set

    private val ui = Handler(Looper.getMainLooper())
    private val thread = HandlerThread("detector").apply { start() }
    private val worker = Handler(thread.looper)
    private val store = ModelStore(context)
    private val live = LiveFrames()
    private var detector: Detector? = null // on the worker alone

    init {
        changeModel { store.startingName()?.let { adopt(it, store.read(it)) } }
    }

    fun selectModel(name: String) = changeModel { adopt(name, store.read(name)) }

    fun importModel(uri: Uri) = changeModel {
        adopt(ModelStore.OWN, open(uri).use(ModelFile::read), isNew = true)
    }

    fun openPhoto(uri: Uri) {
        worker.post {
            reportingFailure(R.string.picture_failed) {
                val opened = open(uri).use { Photo.read(it, context.cacheDir) }
                publish { showSource(opened) }
            }
        }
    }

    fun useCamera() {
        showSource(null)
        listener?.onStateChanged()
    }

    /** For the camera's thread. It returns at once, and drops the frame if the last one is still in work. */
    fun offerFrame(image: Image, orientation: Orientation) = live.offer(image, orientation)

    override fun close() {
        worker.post {
            detector?.close()
            detector = null
        }
        thread.quitSafely()
    }

    private fun showSource(newPhoto: Photo?) {
        photo = newPhoto
        detections = Detections()
        if (newPhoto == null) return
        worker.post {
            val found = Detections()
            val took = timed { detector?.detect(newPhoto.picture, found) }
            publish {
                if (photo === newPhoto) {
                    detections = found
                    milliseconds = took
                }
            }
        }
    }

    private fun changeModel(load: () -> Unit) {
        loadingModel = true
        listener?.onStateChanged()
        worker.post {
            reportingFailure(R.string.model_failed, load)
            val names = store.names()
            publish {
                modelNames = names
                loadingModel = false
            }
        }
    }

    /** Nothing is replaced or saved until [model] has run once, so a bad file costs nothing. */
    private fun adopt(name: String, model: ModelFile, isNew: Boolean = false) {
        val opened = Detector.open(model, ::LiteRtNetwork)
        try {
            if (isNew) store.saveOwn(model)
        } catch (failure: IOException) {
            opened.close()
            throw failure
        }
        store.markUsed(name)
        detector?.close()
        detector = opened
        publish {
            modelName = name
            threshold = model.spec.suggestedThreshold
            showSource(photo)
        }
    }

    private fun reportingFailure(message: Int, work: () -> Unit) {
        publish { error = null }
        try {
            work()
        } catch (failure: IOException) {
            Log.w(TAG, failure)
            publish { error = context.getString(message, failure.message) }
        }
    }

    private fun open(uri: Uri): InputStream = try {
        context.contentResolver.openInputStream(uri) ?: throw FileNotFoundException("its app does not answer")
    } catch (refusal: SecurityException) {
        throw IOException("its app refuses access to it", refusal)
    }

    /** Changes the state on the UI thread. */
    private fun publish(change: () -> Unit) {
        ui.post {
            change()
            listener?.onStateChanged()
        }
    }

    private inline fun timed(work: () -> Unit): Int {
        val start = SystemClock.uptimeMillis()
        work()
        return (SystemClock.uptimeMillis() - start).toInt()
    }

    /**
     * One frame at a time goes from the camera's thread to the worker, and its result on to the UI thread.
     * Only the thread that has the frame touches these fields, so they need no lock, and are all reused.
     */
    private inner class LiveFrames {
        private val inWork = AtomicBoolean()
        private val frame = YuvFrame()
        private val picture = Picture()
        private var found = Detections()
        private var took = 0

        private val show = Runnable {
            if (photo == null) {
                detections = found.also { found = detections }
                milliseconds = took
                listener?.onFrameDetected()
            }
            inWork.set(false)
        }

        private val detect = Runnable {
            val current = detector
            if (current == null) {
                inWork.set(false)
            } else {
                took = timed {
                    frame.convertInto(picture)
                    current.detect(picture, found)
                }
                ui.post(show)
            }
        }

        fun offer(image: Image, orientation: Orientation) {
            if (!inWork.compareAndSet(false, true)) return
            var handedOn = false
            try {
                copy(image, orientation)
                handedOn = worker.post(detect)
            } finally {
                // Or a camera that fails during the copy would block every later frame.
                if (!handedOn) inWork.set(false)
            }
        }

        private fun copy(image: Image, orientation: Orientation) {
            frame.width = image.width
            frame.height = image.height
            frame.orientation = orientation
            val (y, u, v) = image.planes
            frame.y.copy(y.buffer, y.rowStride, y.pixelStride)
            frame.u.copy(u.buffer, u.rowStride, u.pixelStride)
            frame.v.copy(v.buffer, v.rowStride, v.pixelStride)
        }
    }
}
