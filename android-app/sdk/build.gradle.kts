plugins {
    alias(libs.plugins.android.library)
    `maven-publish`
}

android {
    namespace = "org.surefix.sdk"
    compileSdk = libs.versions.targetSdk.get().toInt()
    buildToolsVersion = libs.versions.buildTools.get()

    defaultConfig {
        minSdk = libs.versions.minSdk.get().toInt()
        buildConfigField("String", "VERSION_NAME", "\"$version\"")
    }

    buildFeatures.buildConfig = true
    publishing.singleVariant("release") { withSourcesJar() }
    sourceSets.getByName("test").kotlin.directories += "src/sharedTest/kotlin"
    testOptions {
        targetSdk = libs.versions.targetSdk.get().toInt()
        unitTests.isIncludeAndroidResources = true
    }
}

kotlin {
    explicitApi()
    compilerOptions.optIn.add("org.surefix.sdk.platform.InternalSurefixApi")
}

publishing.publications.register<MavenPublication>("sdk") {
    pom.description = "Indoor positioning with calibrated uncertainty, for Android apps."
    afterEvaluate { from(components["release"]) }
}

dependencies {
    api(libs.coroutines.android)
    implementation(project(":core"))
    testImplementation(libs.kotlin.test)
    testImplementation(libs.okhttp.mockwebserver)
    testImplementation(libs.robolectric)
}
