package org.surefix.core

import kotlinx.serialization.Serializable
import kotlinx.serialization.encodeToString
import kotlinx.serialization.json.Json
import java.io.File
import java.io.FileOutputStream
import java.io.IOException
import java.nio.channels.FileChannel
import java.nio.file.Files
import java.nio.file.StandardCopyOption

/** The codec for requests, responses and files. It ignores fields that a newer server adds. */
val json = Json {
    ignoreUnknownKeys = true
    explicitNulls = false
}

/** Replaces the file atomically with [bytes], which are on disk when this returns. */
fun File.writeDurably(bytes: ByteArray) {
    Files.createDirectories(toPath().parent)
    val temporaryFile = File("$path.tmp")
    FileOutputStream(temporaryFile).use {
        it.write(bytes)
        it.fd.sync()
    }
    Files.move(temporaryFile.toPath(), toPath(), StandardCopyOption.ATOMIC_MOVE)
    // Makes the rename survive a power failure. Not every system can sync a directory.
    val _ = runCatching { FileChannel.open(toPath().parent).use { it.force(true) } }
}

const val STORAGE_VERSION = 1

@Serializable
class Stored<T>(val version: Int, val value: T)

inline fun <reified T> encodeStored(value: T): String = json.encodeToString(Stored(STORAGE_VERSION, value))

/** Throws [IOException] if [text] is damaged or from a newer release. */
inline fun <reified T> decodeStored(text: String): T {
    val stored = try {
        json.decodeFromString<Stored<T>>(text)
    } catch (error: IllegalArgumentException) {
        throw IOException("The file on this phone is damaged.", error)
    }
    if (stored.version > STORAGE_VERSION) throw IOException("A newer version of the app wrote this file.")
    return stored.value
}

inline fun <reified T> File.writeStored(value: T) = writeDurably(encodeStored(value).toByteArray())

/** Null if the file is missing or unreadable. */
inline fun <reified T> File.readStoredOrNull(): T? = try {
    decodeStored<T>(readText())
} catch (_: IOException) {
    null
}
