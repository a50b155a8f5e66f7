package com.example.ssd7ffam

import android.annotation.SuppressLint
import android.graphics.ImageFormat
import android.graphics.SurfaceTexture
import android.hardware.camera2.CameraAccessException
import android.hardware.camera2.CameraCaptureSession
import android.hardware.camera2.CameraCharacteristics
import android.hardware.camera2.CameraDevice
import android.hardware.camera2.CameraManager
import android.media.Image
import android.media.ImageReader
import android.os.Handler
import android.os.HandlerThread
import android.os.Looper
import android.util.Log
import android.view.Surface
import com.example.ssd7ffam.core.CameraGeometry
import com.example.ssd7ffam.core.Size
import java.io.Closeable

/** One for the process, so that a stream has closed before the next one opens, and no callback is lost. */
private val cameraThread = Handler(HandlerThread("camera").apply { start() }.looper)

/** Camera2, from opening to closing: a preview into [texture], and YUV frames to [listener]. */
class CameraStream(
    private val manager: CameraManager,
    private val texture: SurfaceTexture,
    private val screen: Size,
    private val listener: Listener,
) : Closeable {
    interface Listener {
        /** On the UI thread. */
        fun onOpening(geometry: CameraGeometry)

        /** On the UI thread. The stream is of no further use. */
        fun onFailed()

        /** On the camera's thread. Be quick, or the preview stalls. [image] is closed afterwards. */
        fun onFrame(image: Image, geometry: CameraGeometry)
    }

    private val ui = Handler(Looper.getMainLooper())

    @Volatile
    private var closed = false

    // On the camera's thread alone.
    private var device: CameraDevice? = null
    private var reader: ImageReader? = null
    private var preview: Surface? = null

    init {
        cameraThread.post { attempt { open() } }
    }

    override fun close() {
        closed = true
        cameraThread.post {
            device?.close()
            reader?.close()
            preview?.release()
        }
    }

    @SuppressLint("MissingPermission") // The activity checks it, and `attempt` survives its loss.
    private fun open() {
        val ids = manager.cameraIdList
        val id = ids.find { facing(it) == CameraCharacteristics.LENS_FACING_BACK } ?: ids.firstOrNull()
        val geometry = geometryOf(checkNotNull(id) { "the device has no camera" })
        ui.post { if (!closed) listener.onOpening(geometry) }

        val callback = object : CameraDevice.StateCallback() {
            override fun onOpened(camera: CameraDevice) {
                device = camera
                if (closed) camera.close() else attempt { configure(camera, geometry) }
            }

            override fun onDisconnected(camera: CameraDevice) = lose(camera, "it was disconnected")

            override fun onError(camera: CameraDevice, error: Int) = lose(camera, "error $error")
        }
        manager.openCamera(id, callback, cameraThread)
    }

    private fun facing(id: String) = manager.getCameraCharacteristics(id)[CameraCharacteristics.LENS_FACING]

    private fun geometryOf(id: String): CameraGeometry {
        val facts = manager.getCameraCharacteristics(id)
        val streams = checkNotNull(facts[CameraCharacteristics.SCALER_STREAM_CONFIGURATION_MAP])
        fun sizes(found: Array<android.util.Size>?) = checkNotNull(found).map { Size(it.width, it.height) }
        return CameraGeometry(
            sensorDegrees = facts[CameraCharacteristics.SENSOR_ORIENTATION] ?: 0,
            facesUser = facing(id) == CameraCharacteristics.LENS_FACING_FRONT,
            frameSizes = sizes(streams.getOutputSizes(ImageFormat.YUV_420_888)),
            previewSizes = sizes(streams.getOutputSizes(SurfaceTexture::class.java)),
            screen = screen,
        )
    }

    private fun configure(camera: CameraDevice, geometry: CameraGeometry) {
        val (width, height) = geometry.frameSize
        val frames = ImageReader.newInstance(width, height, ImageFormat.YUV_420_888, 2).also { reader = it }
        frames.setOnImageAvailableListener(
            { attempt { frames.acquireLatestImage()?.use { listener.onFrame(it, geometry) } } },
            cameraThread,
        )
        texture.setDefaultBufferSize(geometry.previewSize.width, geometry.previewSize.height)
        val surfaces = listOf(Surface(texture).also { preview = it }, frames.surface)

        // This template turns on continuous focus, exposure and white balance.
        val request = camera.createCaptureRequest(CameraDevice.TEMPLATE_PREVIEW)
        surfaces.forEach(request::addTarget)
        val callback = object : CameraCaptureSession.StateCallback() {
            override fun onConfigured(session: CameraCaptureSession) = attempt {
                session.setRepeatingRequest(request.build(), null, cameraThread)
            }

            override fun onConfigureFailed(session: CameraCaptureSession) = lose(camera, "streams refused")
        }
        @Suppress("DEPRECATION") // Its successor needs API 28.
        camera.createCaptureSession(surfaces, callback, cameraThread)
    }

    /** The camera or the preview can be taken away between any two calls. */
    private inline fun attempt(step: () -> Unit) {
        if (closed) return
        try {
            step()
        } catch (error: Exception) {
            when (error) {
                is CameraAccessException, is SecurityException, is Surface.OutOfResourcesException,
                is IllegalStateException, is IllegalArgumentException,
                -> lose(device, error.toString())

                else -> throw error
            }
        }
    }

    private fun lose(camera: CameraDevice?, reason: String) {
        Log.w(TAG, "Lost the camera: $reason")
        camera?.close()
        ui.post { if (!closed) listener.onFailed() }
    }
}
