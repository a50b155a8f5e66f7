import org.jetbrains.kotlin.gradle.dsl.JvmTarget

plugins {
    alias(libs.plugins.kotlin.jvm)
}

java {
    sourceCompatibility = JavaVersion.VERSION_1_8
    targetCompatibility = JavaVersion.VERSION_1_8
}

kotlin {
    compilerOptions {
        jvmTarget = JvmTarget.JVM_1_8
        // Java 9 changed the signatures of ByteBuffer's methods, and older phones lack the new ones.
        freeCompilerArgs.add("-Xjdk-release=1.8")
    }
}

dependencies {
    compileOnly(libs.json) // Android has its own org.json
    testImplementation(libs.json)
    testImplementation(libs.junit)
}
