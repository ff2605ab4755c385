package org.surefix.sdk.platform

import android.net.wifi.WifiManager
import okio.ByteString.Companion.encodeUtf8
import org.surefix.core.readStoredOrNull
import org.surefix.core.writeStored
import java.io.File
import java.io.IOException

/**
 * The hidden networks that the phone has been seen connected to, as hashes of their names in [file].
 *
 * Android probes for the hidden networks that it has saved, and then lists them with their names. Apps cannot read
 * the saved networks, but they can ask whether the connected one is hidden.
 */
internal class HiddenNetworks(private val wifi: WifiManager, private val file: File) {
    private var nameHashes: Set<String>? = null

    /** Records the connected network, and returns a test for the names of hidden networks. It reads the disk. */
    @Suppress("DEPRECATION") // The successor of getConnectionInfo needs Android 12 and a registered callback.
    fun createMatcher(): (String) -> Boolean {
        val before = nameHashes ?: file.readStoredOrNull<Set<String>>().orEmpty()
        val connection = wifi.connectionInfo
        val hash = connection?.ssid?.let { hashName(it.removeSurrounding("\"")) }
        val after = when {
            hash == null -> before
            connection.hiddenSSID -> before + hash
            else -> before - hash
        }
        nameHashes = after
        try {
            if (after != before) file.writeStored(after)
        } catch (_: IOException) {
            // With a full disk, they are still known until the process ends.
        }
        return { name -> after.isNotEmpty() && hashName(name) in after }
    }

    private fun hashName(name: String) = name.encodeUtf8().sha256().hex()
}
