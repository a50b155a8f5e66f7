package com.example.ssd7ffam

import android.graphics.Matrix
import android.graphics.SurfaceTexture
import android.hardware.camera2.CameraManager
import android.hardware.display.DisplayManager
import android.media.Image
import android.view.TextureView
import com.example.ssd7ffam.core.CameraGeometry
import com.example.ssd7ffam.core.Orientation
import com.example.ssd7ffam.core.Size

/**
 * Keeps a [CameraStream] open and upright in [view] while it is [wanted] and the view has a texture.
 *
 * [frames] is called on the camera's thread; all else belongs to the UI thread.
 */
class CameraPreview(
    private val view: TextureView,
    private val frames: (Image, Orientation) -> Unit,
    private val failed: () -> Unit,
) : CameraStream.Listener,
    TextureView.SurfaceTextureListener,
    DisplayManager.DisplayListener {
    private val cameras = checkNotNull(view.context.getSystemService(CameraManager::class.java))
    private val displays = checkNotNull(view.context.getSystemService(DisplayManager::class.java))
    private var texture: SurfaceTexture? = null
    private var stream: CameraStream? = null
    private var geometry: CameraGeometry? = null

    @Volatile
    private var displayDegrees = 0

    /** Whether the preview is the mirror image of the frames. */
    val mirrored: Boolean get() = geometry?.facesUser == true

    var wanted = false
        set(value) {
            field = value
            openOrClose()
        }

    init {
        view.surfaceTextureListener = this
    }

    private fun openOrClose() {
        val target = texture.takeIf { wanted }
        if (target != null && stream == null) {
            val screen = view.resources.displayMetrics.run { Size(widthPixels, heightPixels) }
            stream = CameraStream(cameras, target, screen, this)
            // A turn by 180 degrees does not recreate the activity.
            displays.registerDisplayListener(this, null)
        } else if (target == null && stream != null) {
            displays.unregisterDisplayListener(this)
            stream?.close()
            stream = null
        }
        view.keepScreenOn = stream != null
    }

    private fun turnUpright() {
        displayDegrees = 90 * (view.display?.rotation ?: return)
        val values = geometry?.previewMatrix(displayDegrees, Size(view.width, view.height)) ?: return
        view.setTransform(Matrix().apply { setValues(values) })
    }

    override fun onOpening(geometry: CameraGeometry) {
        this.geometry = geometry
        turnUpright()
    }

    override fun onFailed() = failed()

    override fun onFrame(image: Image, geometry: CameraGeometry) =
        frames(image, geometry.frameOrientation(displayDegrees))

    override fun onSurfaceTextureAvailable(surface: SurfaceTexture, width: Int, height: Int) {
        texture = surface
        openOrClose()
    }

    override fun onSurfaceTextureSizeChanged(surface: SurfaceTexture, width: Int, height: Int) {
        // The view has just set the buffers to its own size, which a stream that is opening would take.
        geometry?.previewSize?.let { surface.setDefaultBufferSize(it.width, it.height) }
        turnUpright()
    }

    override fun onSurfaceTextureDestroyed(surface: SurfaceTexture): Boolean {
        texture = null
        openOrClose()
        return true
    }

    override fun onSurfaceTextureUpdated(surface: SurfaceTexture) = Unit

    override fun onDisplayChanged(displayId: Int) = turnUpright()

    override fun onDisplayAdded(displayId: Int) = Unit

    override fun onDisplayRemoved(displayId: Int) = Unit
}
