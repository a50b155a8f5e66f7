package com.example.ssd7ffam.core

import org.junit.Assert.assertEquals
import org.junit.Test

private val RIGHT_ANGLES = listOf(0, 90, 180, 270)
private val PHONE_SIZES = listOf(4032, 1920, 1440, 1280, 960, 720, 640, 320)
    .zip(listOf(3024, 1080, 1080, 720, 720, 480, 480, 240), ::Size)

class CameraGeometryTest {
    private fun camera(
        sensorDegrees: Int = 90,
        facesUser: Boolean = false,
        frames: List<Size> = PHONE_SIZES,
        previews: List<Size> = PHONE_SIZES,
        screen: Size = Size(1080, 2400),
    ) = CameraGeometry(sensorDegrees, facesUser, frames, previews, screen)

    private fun CameraGeometry.sizes() = listOf(frameSize, previewSize)

    @Test
    fun bothStreamsHaveOneShapeAndThePreviewFitsTheScreen() {
        assertEquals(listOf(Size(640, 480), Size(1440, 1080)), camera().sizes())
        assertEquals(listOf(Size(640, 480), Size(1440, 1080)), camera(screen = Size(3200, 4200)).sizes())
        assertEquals(listOf(Size(640, 480), Size(960, 720)), camera(screen = Size(720, 1600)).sizes())
        assertEquals(listOf(Size(640, 480), Size(320, 240)), camera(screen = Size(200, 200)).sizes())
        val wide = Size(1920, 1080)
        assertEquals(listOf(Size(1280, 720), wide), camera(previews = listOf(wide)).sizes())
    }

    @Test
    fun aPhonesFramesAreTurnedByTheUsualAngles() {
        val back = listOf(90, 0, 270, 180).map(Orientation::clockwise)
        val front = listOf(270, 0, 90, 180).map(Orientation::clockwise)
        assertEquals(back, RIGHT_ANGLES.map(camera(90)::frameOrientation))
        assertEquals(front, RIGHT_ANGLES.map(camera(270, facesUser = true)::frameOrientation))
    }

    @Test
    fun aPictureIsCentredInItsView() {
        val fit = ViewFit().apply { set(400, 100, 200, 300) }
        assertEquals(listOf(50f, 150f), listOf(fit.x(100f, mirrored = false), fit.x(100f, mirrored = true)))
        assertEquals(listOf(125f, 175f), listOf(fit.y(0f), fit.y(100f)))
    }

    @Test
    fun aSpotInTheFrameIsDrawnWhereThePreviewShowsIt() {
        for (view in listOf(Size(1080, 1900), Size(1500, 1000))) {
            for (facesUser in listOf(false, true)) {
                for (sensor in RIGHT_ANGLES) {
                    for (display in RIGHT_ANGLES) checkSpot(sensor, facesUser, display, view)
                }
            }
        }
    }

    private fun checkSpot(sensor: Int, facesUser: Boolean, display: Int, view: Size) {
        val camera = camera(sensor, facesUser)
        val picture = Picture()
        val pixels = IntArray(640 * 480).also { it[50 * 640 + 100] = -1 }
        picture.setArgb(pixels, 640, 480, camera.frameOrientation(display))
        val spot = picture.toArgb().indexOf(-1)
        val fit = ViewFit().apply { set(picture.width, picture.height, view.width, view.height) }
        val drawnX = fit.x(spot % picture.width + 0.5f, facesUser)
        val drawnY = fit.y(spot / picture.width + 0.5f)

        // A TextureView turns the frame by the sensor's angle, mirrors a front camera's, and fills itself.
        var shown = 100.5f / 640 to 50.5f / 480
        repeat(sensor / 90) { shown = 1 - shown.second to shown.first }
        val x = view.width * if (facesUser) 1 - shown.first else shown.first
        val y = view.height * shown.second
        val matrix = camera.previewMatrix(display, view)

        val case = "sensor $sensor, front $facesUser, display $display, $view"
        assertEquals(case, matrix[0] * x + matrix[1] * y + matrix[2], drawnX, 0.01f)
        assertEquals(case, matrix[3] * x + matrix[4] * y + matrix[5], drawnY, 0.01f)
    }
}
