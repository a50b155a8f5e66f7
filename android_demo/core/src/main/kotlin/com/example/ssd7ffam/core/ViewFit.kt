package com.example.ssd7ffam.core

import kotlin.math.min

/** Where a picture lies in a view that shows all of it, centred, as `ImageView`'s `fitCenter` does. */
class ViewFit {
    private var scale = 0f
    private var left = 0f
    private var top = 0f

    /** The picture's size in the view. */
    var width = 0f
        private set
    var height = 0f
        private set

    fun set(pictureWidth: Int, pictureHeight: Int, viewWidth: Int, viewHeight: Int) {
        scale = min(viewWidth.toFloat() / pictureWidth, viewHeight.toFloat() / pictureHeight)
        width = pictureWidth * scale
        height = pictureHeight * scale
        left = (viewWidth - width) / 2
        top = (viewHeight - height) / 2
    }

    /** A front camera's preview is [mirrored], and its frames are not. */
    fun x(pictureX: Float, mirrored: Boolean) =
        left + if (mirrored) width - pictureX * scale else pictureX * scale

    fun y(pictureY: Float) = top + pictureY * scale
}
