<?xml version="1.0" encoding="utf-8"?>
<resources>
    <string name="app_name">SSD7-FFAM</string>
    <string name="camera">Camera</string>
    <string name="picture">Picture</string>
    <string name="model">Model</string>
    <string name="own_model">your own</string>
    <string name="open_model">Open a .tflite file…</string>
    <string name="photo_description">The chosen picture</string>
    <string name="threshold">Threshold %1$d%%</string>
    <string name="model_name">Model: %1$s</string>
    <string name="loading_model">Loading the model…</string>
    <string name="no_model">No model yet: tap Model</string>
    <plurals name="results">
        <item quantity="one">%1$s · %2$d object · %3$d ms</item>
        <item quantity="other">%1$s · %2$d objects · %3$d ms</item>
    </plurals>

    <string name="permission_needed">Live detection needs the camera. Nothing leaves this device, and pictures work without it.</string>
    <string name="allow_camera">Allow the camera</string>
    <string name="open_settings">Open settings</string>
    <string name="camera_failed">The camera is missing, turned off, or in use by another app.</string>
    <string name="try_again">Try again</string>
    <string name="model_failed">Cannot use that model: %1$s</string>
    <string name="picture_failed">Cannot open that picture: %1$s</string>
    <string name="no_picker">This device has no app for choosing files.</string>
    <string name="dismiss">Dismiss</string>
</resources>
