plugins {
    alias(libs.plugins.kotlin.jvm)
    alias(libs.plugins.kotlin.serialization)
    `maven-publish`
}

java {
    sourceCompatibility = JavaVersion.VERSION_11
    targetCompatibility = JavaVersion.VERSION_11
    withSourcesJar()
}

kotlin.compilerOptions.freeCompilerArgs.add("-Xjdk-release=11")

publishing.publications.register<MavenPublication>("core") {
    pom.description = "The implementation behind surefix-sdk. It has no stable API."
    from(components["java"])
}

dependencies {
    api(libs.okhttp)
    api(libs.coroutines.core)
    api(libs.serialization.json)
    testImplementation(libs.kotlin.test)
    testImplementation(libs.coroutines.test)
    testImplementation(libs.okhttp.mockwebserver)
    testImplementation(libs.okhttp.tls)
}
