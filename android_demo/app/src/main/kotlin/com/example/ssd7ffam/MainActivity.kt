package com.example.ssd7ffam

import android.Manifest.permission.CAMERA
import android.app.Activity
import android.app.AlertDialog
import android.content.ActivityNotFoundException
import android.content.Intent
import android.content.pm.PackageManager.PERMISSION_GRANTED
import android.net.Uri
import android.os.Bundle
import android.os.SystemClock
import android.provider.Settings
import android.view.View
import android.widget.ImageView
import android.widget.SeekBar
import android.widget.TextView
import kotlin.math.roundToInt

private const val ASK_FOR_CAMERA = 1
private const val PICK_PICTURE = 2
private const val PICK_MODEL = 3
private const val CAMERA_REFUSED = "camera_refused"

/** Digits that change with each frame cannot be read. */
private const val STATUS_INTERVAL_MS = 500

/** The one screen. It shows a [Session], and passes the user's choices on to it. */
class MainActivity :
    Activity(),
    Session.Listener {
    private lateinit var session: Session
    private lateinit var camera: CameraPreview
    private val overlay by lazy { view<OverlayView>(R.id.overlay) }

    private var modelDialog: AlertDialog? = null
    private var resumed = false
    private var cameraRefused = false
    private var cameraFailed = false
    private var statusTime = 0L

    override fun onCreate(savedInstanceState: Bundle?) {
        super.onCreate(savedInstanceState)
        setContentView(R.layout.activity_main)
        @Suppress("DEPRECATION") // Only old SDKs deprecate it.
        session = lastNonConfigurationInstance as Session? ?: Session(applicationContext)
        session.listener = this
        camera = CameraPreview(view(R.id.preview), session::offerFrame) {
            cameraFailed = true
            onStateChanged()
        }
        connectControls()
        cameraRefused = savedInstanceState?.getBoolean(CAMERA_REFUSED) == true
        if (savedInstanceState == null && !cameraAllowed()) askForCamera()
    }

    override fun onResume() {
        super.onResume()
        resumed = true
        retryCamera()
    }

    override fun onPause() {
        super.onPause()
        resumed = false
        onStateChanged()
    }

    override fun onSaveInstanceState(outState: Bundle) {
        super.onSaveInstanceState(outState)
        outState.putBoolean(CAMERA_REFUSED, cameraRefused)
    }

    @Suppress("OVERRIDE_DEPRECATION")
    override fun onRetainNonConfigurationInstance(): Any = session

    override fun onDestroy() {
        super.onDestroy()
        modelDialog?.dismiss()
        session.listener = null
        if (!isChangingConfigurations) session.close()
    }

    override fun onRequestPermissionsResult(
        requestCode: Int,
        permissions: Array<String>,
        grantResults: IntArray,
    ) {
        super.onRequestPermissionsResult(requestCode, permissions, grantResults)
        cameraRefused = grantResults.any { it != PERMISSION_GRANTED }
        onStateChanged()
    }

    override fun onActivityResult(requestCode: Int, resultCode: Int, data: Intent?) {
        super.onActivityResult(requestCode, resultCode, data)
        val uri = data?.data?.takeIf { resultCode == RESULT_OK } ?: return
        when (requestCode) {
            PICK_PICTURE -> session.openPhoto(uri)
            PICK_MODEL -> session.importModel(uri)
        }
    }

    override fun onStateChanged() {
        val photo = session.photo
        camera.wanted = resumed && photo == null && cameraAllowed() && !cameraFailed
        view<View>(R.id.camera_button).isEnabled = photo != null
        view<ImageView>(R.id.photo).apply { showIf(photo != null) }.setImageBitmap(photo?.bitmap)
        showCameraNotice()

        view<View>(R.id.error).showIf(session.error != null)
        view<TextView>(R.id.error_text).text = session.error

        val percent = (100 * session.threshold).roundToInt()
        view<SeekBar>(R.id.threshold).progress = percent
        view<TextView>(R.id.threshold_text).text = getString(R.string.threshold, percent)
        showBoxes()
        showStatus()
    }

    override fun onFrameDetected() {
        showBoxes()
        if (SystemClock.uptimeMillis() - statusTime >= STATUS_INTERVAL_MS) showStatus()
    }

    private fun showBoxes() {
        val mirrored = session.photo == null && camera.mirrored
        overlay.show(session.detections, session.threshold, mirrored)
    }

    private fun showStatus() {
        statusTime = SystemClock.uptimeMillis()
        val model = session.modelName?.let(::titleOf)
        val count = session.detections.countAbove(session.threshold)
        val latency = session.milliseconds
        val hasResults = session.detections.pictureWidth > 0 && (camera.wanted || session.photo != null)
        view<TextView>(R.id.status).text = when {
            session.loadingModel -> getString(R.string.loading_model)
            model == null -> getString(R.string.no_model)
            hasResults -> resources.getQuantityString(R.plurals.results, count, model, count, latency)
            else -> getString(R.string.model_name, model)
        }
    }

    private fun showCameraNotice() {
        val needed = session.photo == null && (cameraFailed || !cameraAllowed())
        view<View>(R.id.notice).showIf(needed)
        if (!needed) return
        when {
            cameraAllowed() -> setNotice(R.string.camera_failed, R.string.try_again, ::retryCamera)

            // After a firm refusal, Android no longer shows its question.
            cameraRefused && !shouldShowRequestPermissionRationale(CAMERA) ->
                setNotice(R.string.permission_needed, R.string.open_settings, ::openSettings)

            else -> setNotice(R.string.permission_needed, R.string.allow_camera, ::askForCamera)
        }
    }

    private fun setNotice(text: Int, button: Int, action: () -> Unit) {
        view<TextView>(R.id.notice_text).setText(text)
        view<TextView>(R.id.notice_button).setText(button)
        onClick(R.id.notice_button, action)
    }

    private fun connectControls() {
        onClick(R.id.camera_button) { session.useCamera() }
        onClick(R.id.picture_button) { pick("image/*", PICK_PICTURE) }
        onClick(R.id.model_button, ::chooseModel)
        onClick(R.id.error_button) { showError(null) }
        view<SeekBar>(R.id.threshold).setOnSeekBarChangeListener(
            object : SeekBar.OnSeekBarChangeListener {
                override fun onProgressChanged(bar: SeekBar, percent: Int, fromUser: Boolean) {
                    if (!fromUser) return
                    session.threshold = percent / 100f
                    onStateChanged()
                }

                override fun onStartTrackingTouch(bar: SeekBar) = Unit

                override fun onStopTrackingTouch(bar: SeekBar) = Unit
            },
        )
    }

    private fun chooseModel() {
        val names = session.modelNames
        val titles = Array<CharSequence>(names.size) { titleOf(names[it]) }
        modelDialog = AlertDialog.Builder(this)
            .setTitle(R.string.model)
            .setSingleChoiceItems(titles, names.indexOf(session.modelName)) { dialog, index ->
                dialog.dismiss()
                session.selectModel(names[index])
            }
            // A .tflite has no media type of its own.
            .setNeutralButton(R.string.open_model) { _, _ -> pick("*/*", PICK_MODEL) }
            .setNegativeButton(android.R.string.cancel, null)
            .show()
    }

    private fun titleOf(name: String) = if (name == ModelStore.OWN) getString(R.string.own_model) else name

    /** The system's picker grants the one file, so the app needs no storage permission. */
    private fun pick(type: String, request: Int) {
        val intent = Intent(Intent.ACTION_GET_CONTENT).setType(type).addCategory(Intent.CATEGORY_OPENABLE)
        try {
            startActivityForResult(intent, request)
        } catch (_: ActivityNotFoundException) {
            showError(getString(R.string.no_picker))
        }
    }

    private fun showError(message: String?) {
        session.error = message
        onStateChanged()
    }

    private fun cameraAllowed() = checkSelfPermission(CAMERA) == PERMISSION_GRANTED

    private fun askForCamera() = requestPermissions(arrayOf(CAMERA), ASK_FOR_CAMERA)

    private fun retryCamera() {
        cameraFailed = false
        onStateChanged()
    }

    private fun openSettings() {
        val thisApp = Uri.fromParts("package", packageName, null)
        startActivity(Intent(Settings.ACTION_APPLICATION_DETAILS_SETTINGS, thisApp))
    }

    private inline fun <reified T : View> view(id: Int): T {
        val found: View? = findViewById(id)
        return found as T
    }

    private fun onClick(id: Int, action: () -> Unit) = view<View>(id).setOnClickListener { action() }

    private fun View.showIf(visible: Boolean) {
        visibility = if (visible) View.VISIBLE else View.GONE
    }
}
