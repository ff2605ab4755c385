package org.surefix.sdk

import android.Manifest
import android.content.Context
import android.os.Build.VERSION.SDK_INT
import org.surefix.core.server.Address
import org.surefix.core.server.Enrolment
import org.surefix.core.server.PairingLink
import org.surefix.sdk.platform.AndroidPlatform
import org.surefix.sdk.platform.needsLocalNetworkPermission
import java.io.File

/** Creates [SurefixClient]s. Creating one sends no request. */
public object Surefix {
    internal var platform: AndroidPlatform? = null

    /**
     * Returns a client that uses a key which the app already has.
     *
     * @param url The server, such as `https://surefix.example:8443`. Plain HTTP is accepted for loopback only.
     * @param key An API key that may locate.
     * @param pin The SHA-256 fingerprint of the server's certificate, in hex. With it, only that certificate is
     *   trusted. Without it, the app's certificate authorities are.
     * @param site The site's id. It is needed only if [key] may use several sites.
     * @throws IllegalArgumentException if [url], [key] or [pin] is malformed.
     */
    @JvmStatic
    @JvmOverloads
    public fun createClient(
        context: Context,
        url: String,
        key: String,
        pin: String? = null,
        site: String? = null,
    ): SurefixClient {
        val trimmedKey = key.trim()
        require(trimmedKey.matches(Regex("[!-~]+"))) { "key must be printable ASCII characters, with no spaces." }
        return DefaultSurefixClient(getPlatform(context), Address.parse(url, pin), site) { trimmedKey }
    }

    /**
     * Returns a client with a key of this installation's own. The first session redeems the code in [enrolmentLink],
     * and stores the key in the app's no-backup directory. An expired key is replaced, and a revoked one is not.
     *
     * @param enrolmentLink The `surefix://pair?...` link that `surefix keys enrol` prints.
     * @throws IllegalArgumentException if the link is malformed.
     */
    @JvmStatic
    public fun createEnrolledClient(context: Context, enrolmentLink: String): SurefixClient {
        val link = PairingLink.parse(enrolmentLink)
        val platform = getPlatform(context)
        return DefaultSurefixClient(platform, link.address, null, Enrolment(link, platform.phone)::getKey)
    }

    /** Returns the runtime permissions to request on this release of Android. The SDK's manifest declares them. */
    @JvmStatic
    public fun getRequiredPermissions(context: Context): Array<String> = listOfNotNull(
        // Ranging to APs needs fine location on every release, and Android offers it only together with coarse.
        Manifest.permission.ACCESS_FINE_LOCATION,
        Manifest.permission.ACCESS_COARSE_LOCATION,
        Manifest.permission.NEARBY_WIFI_DEVICES.takeIf { SDK_INT >= 33 },
        Manifest.permission.ACCESS_LOCAL_NETWORK.takeIf { context.needsLocalNetworkPermission },
    ).toTypedArray()

    /** A process has one application, but the host app's Robolectric tests create a new one for each test. */
    @Synchronized
    private fun getPlatform(context: Context): AndroidPlatform {
        val application = context.applicationContext
        return platform?.takeIf { it.context === application }
            ?: AndroidPlatform(application, File(application.noBackupFilesDir, "surefix")).also { platform = it }
    }
}
