package com.example.ssd7ffam.core

import org.json.JSONException
import org.json.JSONObject

private const val FORMAT_VERSION = 2

/** The part of a model's `ssd7_ffam.json` that an app needs. */
data class ModelSpec(
    val classNames: List<String>,
    val inputSize: Size,
    /** Whether pictures are stretched to the input; otherwise they keep their shape. */
    val stretches: Boolean,
    val suggestedThreshold: Float,
) {
    internal companion object {
        fun fromJson(text: String): ModelSpec = try {
            val json = JSONObject(text)
            val version = json.getInt("format_version")
            if (version !in 1..FORMAT_VERSION) {
                throw BadModelException("the model has format version $version, which this app cannot read")
            }
            val names = json.getJSONArray("class_names")
            val size = json.getJSONArray("input_size")
            ModelSpec(
                classNames = List(names.length()) { names.getString(it) },
                inputSize = Size(size.getInt(0), size.getInt(1)),
                stretches = json.getString("resize") == "stretch",
                suggestedThreshold = json.getDouble("score_threshold").toFloat(),
            )
        } catch (error: JSONException) {
            throw BadModelException("the model's description is damaged", error)
        }
    }
}
