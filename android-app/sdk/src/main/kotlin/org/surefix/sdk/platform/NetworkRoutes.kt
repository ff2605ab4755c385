package org.surefix.sdk.platform

import android.content.Context
import android.net.ConnectivityManager
import android.net.Network
import android.net.NetworkCapabilities.TRANSPORT_VPN
import android.net.NetworkCapabilities.TRANSPORT_WIFI
import okhttp3.Dns
import org.surefix.core.server.NetworkRoute

/**
 * Returns the networks over which to try the server, in order.
 *
 * When Wi-Fi has no internet access, Android makes mobile data the default network, over which a server in the
 * building can be neither resolved nor reached. Wi-Fi then comes first. A VPN is never bypassed.
 */
internal fun Context.listNetworkRoutes(): List<NetworkRoute> {
    val connectivity = getService<ConnectivityManager>()
    fun Network?.hasTransport(type: Int) = connectivity.getNetworkCapabilities(this)?.hasTransport(type) == true

    val default = connectivity.activeNetwork
    if (default.hasTransport(TRANSPORT_WIFI) || default.hasTransport(TRANSPORT_VPN)) return listOf(NetworkRoute())

    @Suppress("DEPRECATION") // Its successor is a callback, which would have to stay registered between requests.
    val wifi = connectivity.allNetworks.find { it.hasTransport(TRANSPORT_WIFI) && !it.hasTransport(TRANSPORT_VPN) }
    return listOfNotNull(wifi?.let { NetworkRoute(NetworkDns(it), it.socketFactory) }, NetworkRoute())
}

/** A data class, because OkHttp reuses a connection only for an equal [Dns]. */
private data class NetworkDns(val network: Network) : Dns {
    override fun lookup(hostname: String) = network.getAllByName(hostname).toList()
}
