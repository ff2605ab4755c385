pluginManagement {
    repositories {
        mavenCentral()
        google()
    }
}

dependencyResolutionManagement {
    repositories {
        exclusiveContent {
            forRepository { maven(rootDir.resolve("../../dist/maven")) } // `make sdk` writes it.
            filter { includeGroup("org.surefix") }
        }
        mavenCentral()
        google()
    }
    versionCatalogs.create("libs") { from(files("../gradle/libs.versions.toml")) }
}
