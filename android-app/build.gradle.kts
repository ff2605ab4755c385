import org.gradle.api.tasks.testing.logging.TestExceptionFormat
import org.jetbrains.kotlin.gradle.dsl.JvmTarget
import org.jetbrains.kotlin.gradle.tasks.KotlinCompile

plugins {
    base
    alias(libs.plugins.android.application) apply false
    alias(libs.plugins.android.library) apply false
    alias(libs.plugins.kotlin.jvm) apply false
    alias(libs.plugins.kotlin.serialization) apply false
}

val ktlint = configurations.create("ktlint") {
    attributes.attribute(Bundling.BUNDLING_ATTRIBUTE, objects.named(Bundling.SHADOWED))
}

dependencies { ktlint(libs.ktlint) }

for ((taskName, options) in mapOf("ktlintCheck" to emptyList(), "ktlintFormat" to listOf("--format"))) {
    tasks.register<JavaExec>(taskName) {
        group = "verification"
        classpath = ktlint
        mainClass = "com.pinterest.ktlint.Main"
        jvmArgs("-XX:TieredStopAtLevel=1", "--sun-misc-unsafe-memory-access=allow")
        args(options + listOf("--relative", "--log-level=error", "**/*.kt", "**/*.kts", "!**/build/**"))
    }
}

tasks.check { dependsOn("ktlintCheck") }

tasks.register("sdk") {
    group = "publishing"
    description = "Writes the SDK and the core that it depends on to dist/maven."
    dependsOn(":core:publish", ":sdk:publish")
}

val releaseVersion = libs.versions.surefix.get()

subprojects {
    group = "org.surefix"
    version = releaseVersion

    plugins.withId("maven-publish") {
        configure<PublishingExtension> {
            repositories.maven(rootDir.resolve("../dist/maven"))
            publications.withType<MavenPublication>().configureEach {
                artifactId = "surefix-${project.name}"
                pom.name = artifactId
                pom.licenses { license { name = "MIT" } }
            }
        }
    }

    tasks.withType<KotlinCompile>().configureEach {
        compilerOptions {
            jvmTarget = JvmTarget.JVM_11
            allWarningsAsErrors = true
            if ("Test" in name) optIn.add("kotlinx.coroutines.ExperimentalCoroutinesApi")
        }
    }

    tasks.withType<Test>().configureEach {
        // Tests in a `live` package need a server. tests/android starts one and passes -Plive.
        if (providers.gradleProperty("live").isPresent) outputs.upToDateWhen { false } else exclude("**/live/**")
        val examples = rootDir.resolve("../shared-schema/examples")
        inputs.dir(examples)
        systemProperty("surefix.examples", examples.path)
        maxHeapSize = "2g"
        jvmArgs("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "--enable-native-access=ALL-UNNAMED")
        // Robolectric reaches into these packages.
        val openPackages = listOf("java.lang", "java.io", "java.util", "jdk.internal.access")
        jvmArgs(openPackages.map { "--add-opens=java.base/$it=ALL-UNNAMED" })
        testLogging.exceptionFormat = TestExceptionFormat.FULL
    }
}
