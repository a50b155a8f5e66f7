import org.jetbrains.kotlin.gradle.dsl.JvmTarget

plugins {
    alias(libs.plugins.android.application)
    alias(libs.plugins.kotlin.android)
}

android {
    namespace = "com.example.ssd7ffam"
    compileSdk = 36

    defaultConfig {
        applicationId = "com.example.ssd7ffam"
        minSdk = 23
        targetSdk = 36
        versionCode = 1
        versionName = "1.0"
    }

    compileOptions {
        sourceCompatibility = JavaVersion.VERSION_17
        targetCompatibility = JavaVersion.VERSION_17
    }
}

kotlin {
    compilerOptions {
        jvmTarget = JvmTarget.JVM_17
    }
}

dependencies {
    implementation(project(":core"))
    implementation(libs.litert) {
        // It downloads models from Google Play, and would bring Play services into the app.
        exclude(group = "com.google.android.play", module = "ai-delivery")
    }
}

/** Puts those of [models] that exist into the assets' `models` folder. */
abstract class BundleModels : DefaultTask() {
    @get:InputFiles
    abstract val models: ConfigurableFileCollection

    @get:OutputDirectory
    abstract val assets: DirectoryProperty

    @get:Inject
    abstract val files: FileSystemOperations

    @TaskAction
    fun bundle() {
        for (model in models) {
            if (!model.isFile) logger.warn("$model does not exist, so the app will not list it")
        }
        val folder = assets.dir("models").get().asFile
        files.delete { delete(folder) }
        files.copy { from(models).into(folder) }
    }
}

// To ship your own model, list its file here.
val pretrained = rootDir.resolve("../ssd7_ffam_tf/pretrained")
val bundledModels = listOf(pretrained.resolve("voc.tflite"), pretrained.resolve("nwpu.tflite"))

androidComponents {
    onVariants { variant ->
        val name = "bundle${variant.name.replaceFirstChar(Char::uppercaseChar)}Models"
        val task = tasks.register<BundleModels>(name) { models.from(bundledModels) }
        variant.sources.assets?.addGeneratedSourceDirectory(task, BundleModels::assets)
    }
}
