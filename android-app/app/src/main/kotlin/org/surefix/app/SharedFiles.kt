package org.surefix.app

import android.content.Context
import android.widget.Toast
import androidx.core.app.ShareCompat
import androidx.core.content.FileProvider
import kotlinx.coroutines.withContext
import java.io.File
import java.io.IOException
import java.io.Writer

/** Lets the app that the user picks read one exported file. */
class SharedFiles : FileProvider()

/** Lets [write] fill the file [name] off the main thread, and opens Android's share sheet for it. */
suspend fun Context.shareFile(name: String, mimeType: String, write: suspend (Writer) -> Unit) {
    val file = File(cacheDir, "shared/$name")
    try {
        withContext(app.io) {
            file.parentFile?.mkdirs()
            file.bufferedWriter().use { write(it) }
        }
    } catch (_: IOException) {
        return Toast.makeText(this, R.string.disk_full, Toast.LENGTH_LONG).show()
    }
    val uri = FileProvider.getUriForFile(this, "$packageName.files", file)
    ShareCompat.IntentBuilder(this).setType(mimeType).setStream(uri).startChooser()
}
