plugins {
    alias(libs.plugins.android.application)
    alias(libs.plugins.kotlin.jvm) apply false // Selects the version of the Android plugin's Kotlin compiler.
}

android {
    namespace = "org.surefix.sample"
    compileSdk = 37
    defaultConfig.minSdk = 28
    defaultConfig.resValue("string", "enrolment_link", "\"${providers.gradleProperty("link").getOrElse("")}\"")
    buildFeatures.resValues = true
}

dependencies {
    implementation("org.surefix:surefix-sdk:${libs.versions.surefix.get()}")
    implementation(libs.androidx.activity)
}
