val framework = configurations.create("framework")

dependencies { framework(libs.android.framework) }

tasks.register<Exec>("install") {
    description = "Writes a stand-in for the Android SDK into the directory -PsdkDirectory."
    executable("${System.getProperty("java.home")}/bin/java")
    args("StandInSdk.java", framework.singleFile, providers.gradleProperty("sdkDirectory").get())
    args(libs.versions.targetSdk.get(), libs.versions.buildTools.get())
}
