import java.nio.file.Files
import java.nio.file.attribute.PosixFilePermissions
import java.security.KeyStore
import java.util.UUID

plugins {
    alias(libs.plugins.android.application)
}

fun getEnvironmentVariable(name: String) = providers.environmentVariable(name).orNull?.ifEmpty { null }

// An update installs only over an app that has the same signing key, so the key is kept outside the clone.
val dataDirectory = getEnvironmentVariable("XDG_DATA_HOME")
    ?: "${getEnvironmentVariable("HOME") ?: System.getProperty("user.home")}/.local/share"
val keystore = file(getEnvironmentVariable("SUREFIX_KEYSTORE") ?: "$dataDirectory/surefix/android.p12")
val passwordFile = File("$keystore.password")
val configuredPassword = getEnvironmentVariable("SUREFIX_KEYSTORE_PASSWORD")

fun restrictToOwner(file: File) {
    if ("posix" in file.toPath().fileSystem.supportedFileAttributeViews()) {
        Files.setPosixFilePermissions(file.toPath(), PosixFilePermissions.fromString("rw-------"))
    }
}

/** Creates [keystore] with [configuredPassword], or else with a random password that is saved in [passwordFile]. */
fun createKeystore() {
    keystore.parentFile.mkdirs()
    val password = configuredPassword ?: UUID.randomUUID().toString().also {
        passwordFile.createNewFile()
        restrictToOwner(passwordFile)
        passwordFile.writeText(it)
    }
    val keytool = providers.exec {
        environment("PASSWORD", password)
        executable("${System.getProperty("java.home")}/bin/keytool")
        args("-genkeypair", "-keystore", keystore, "-storepass:env", "PASSWORD", "-alias", "surefix")
        args("-keyalg", "RSA", "-keysize", "3072", "-validity", "10000", "-dname", "CN=Surefix")
        isIgnoreExitValue = true
    }
    val output = keytool.standardOutput.asText.get() + keytool.standardError.asText.get()
    check(keystore.exists()) { "keytool could not create $keystore: $output" }
    restrictToOwner(keystore)
}

/** Returns the password that opens [keystore]. Release 0.1.0 gave its keys the password `surefix`. */
fun findKeystorePassword(): String =
    listOfNotNull(configuredPassword, passwordFile.takeIf { it.exists() }?.readText()?.trim(), "surefix")
        .find { runCatching { KeyStore.getInstance(keystore, it.toCharArray()) }.isSuccess }
        ?: error("Cannot open the signing key $keystore. Set SUREFIX_KEYSTORE_PASSWORD to its password.")

if (!keystore.exists()) createKeystore()

android {
    namespace = "org.surefix.app"
    compileSdk = libs.versions.targetSdk.get().toInt()
    buildToolsVersion = libs.versions.buildTools.get()

    defaultConfig {
        minSdk = libs.versions.minSdk.get().toInt()
        targetSdk = libs.versions.targetSdk.get().toInt()
        versionCode = libs.versions.versionCode.get().toInt()
        versionName = libs.versions.surefix.get()
    }

    val signingKey = signingConfigs.create("surefix") {
        storeFile = keystore
        storePassword = findKeystorePassword()
        keyAlias = "surefix"
        keyPassword = storePassword
        enableV3Signing = true // As release 0.1.0 did.
    }
    buildTypes.configureEach { signingConfig = signingKey }

    lint.checkReleaseBuilds = false
    sourceSets.getByName("test").kotlin.directories += "../sdk/src/sharedTest/kotlin"
    testOptions.unitTests.isIncludeAndroidResources = true
}

kotlin.compilerOptions.optIn.add("org.surefix.sdk.platform.InternalSurefixApi")

tasks.register<Copy>("apk") {
    group = "build"
    description = "Writes the signed dist/surefix.apk."
    dependsOn("assembleRelease")
    from(layout.buildDirectory.file("outputs/apk/release/app-release.apk"))
    into(rootDir.resolve("../dist"))
    rename(".*", "surefix.apk")
    doNotTrackState("Other tasks write into dist too.")
}

dependencies {
    implementation(project(":core"))
    implementation(project(":sdk"))
    implementation(libs.androidx.activity)
    implementation(libs.androidx.core)
    implementation(libs.camerax.camera2)
    implementation(libs.camerax.lifecycle)
    implementation(libs.camerax.view)
    implementation(libs.work.runtime)
    implementation(libs.zxing)
    testImplementation(libs.kotlin.test)
    testImplementation(libs.robolectric)
    testImplementation(libs.work.testing)
}
