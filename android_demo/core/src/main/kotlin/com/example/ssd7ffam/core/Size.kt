package com.example.ssd7ffam.core

data class Size(val width: Int, val height: Int) {
    val area: Int get() = width * height
}
