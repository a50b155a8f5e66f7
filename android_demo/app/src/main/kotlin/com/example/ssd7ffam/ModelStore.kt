package com.example.ssd7ffam

import android.content.Context
import android.util.AtomicFile
import com.example.ssd7ffam.core.ModelFile
import java.io.File

private const val ASSET_FOLDER = "models"
private const val SUFFIX = ".tflite"
private const val LAST_USED = "last_used"

/** Everyday objects suit a phone's camera better than aerial ones. */
private const val FIRST_CHOICE = "voc"

/** The bundled models, and a copy of the user's own. It reads the disk: keep it off the UI thread. */
class ModelStore(private val context: Context) {
    private val preferences by lazy { context.getSharedPreferences("models", Context.MODE_PRIVATE) }
    private val ownFile by lazy { AtomicFile(File(context.filesDir, "own$SUFFIX")) }

    fun names(): List<String> {
        val bundled = context.assets.list(ASSET_FOLDER).orEmpty().filter { it.endsWith(SUFFIX) }
        val names = bundled.map { it.removeSuffix(SUFFIX) }.sortedBy { it != FIRST_CHOICE }
        return if (ownFile.baseFile.exists()) names + OWN else names
    }

    /** The one used last, or else the first. */
    fun startingName(): String? {
        val lastUsed = preferences.getString(LAST_USED, null)
        return names().run { find { it == lastUsed } ?: firstOrNull() }
    }

    fun read(name: String): ModelFile {
        val stream =
            if (name == OWN) ownFile.openRead() else context.assets.open("$ASSET_FOLDER/$name$SUFFIX")
        return stream.use(ModelFile::read)
    }

    fun markUsed(name: String) = preferences.edit().putString(LAST_USED, name).apply()

    /** If this fails half way, the earlier model stays. */
    fun saveOwn(model: ModelFile) = ownFile.startWrite().use {
        it.write(model.bytes)
        ownFile.finishWrite(it)
    }

    companion object {
        /** The name of the user's own model. No asset can have it. */
        const val OWN = "/own"
    }
}
