package com.example.ssd7ffam

import android.graphics.Bitmap
import android.graphics.BitmapFactory
import android.media.ExifInterface
import com.example.ssd7ffam.core.Orientation
import com.example.ssd7ffam.core.Picture
import java.io.File
import java.io.IOException
import java.io.InputStream

/** Enough for a screen and for a model. A 200-megapixel photo would not fit in memory. */
private const val MAX_SIDE = 2048

/** The same upright pixels twice: [picture] for the detector, and [bitmap] for the screen. */
class Photo private constructor(val picture: Picture) {
    val bitmap: Bitmap =
        Bitmap.createBitmap(picture.toArgb(), picture.width, picture.height, Bitmap.Config.ARGB_8888)

    companion object {
        /** The photo is read three times, and a stream only once, so it goes through a file in [cache]. */
        fun read(stream: InputStream, cache: File): Photo {
            val file = File.createTempFile("photo", null, cache)
            try {
                file.outputStream().use { stream.copyTo(it) }
                return Photo(decodeUpright(file.path))
            } finally {
                file.delete()
            }
        }

        private fun decodeUpright(path: String): Picture {
            val options = BitmapFactory.Options()
            options.inJustDecodeBounds = true
            BitmapFactory.decodeFile(path, options)
            options.inJustDecodeBounds = false
            options.inSampleSize = 1
            while (maxOf(options.outWidth, options.outHeight) / options.inSampleSize > MAX_SIDE) {
                options.inSampleSize *= 2
            }
            val stored = BitmapFactory.decodeFile(path, options)
                ?: throw IOException("it is damaged, or in a format that this device cannot read")
            val pixels = IntArray(stored.width * stored.height)
            stored.getPixels(pixels, 0, stored.width, 0, 0, stored.width, stored.height)
            val tag = ExifInterface(path).getAttributeInt(ExifInterface.TAG_ORIENTATION, 0)
            return Picture().apply { setArgb(pixels, stored.width, stored.height, Orientation.fromExif(tag)) }
        }
    }
}
