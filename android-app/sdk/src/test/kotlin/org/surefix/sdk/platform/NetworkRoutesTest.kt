package org.surefix.sdk.platform

import android.net.ConnectivityManager
import android.net.NetworkCapabilities.TRANSPORT_CELLULAR
import android.net.NetworkCapabilities.TRANSPORT_VPN
import android.net.NetworkCapabilities.TRANSPORT_WIFI
import okhttp3.Dns
import org.junit.runner.RunWith
import org.robolectric.RobolectricTestRunner
import org.robolectric.Shadows.shadowOf
import org.robolectric.shadows.ShadowNetworkCapabilities
import org.surefix.sdk.testing.application
import kotlin.test.Test
import kotlin.test.assertEquals

@RunWith(RobolectricTestRunner::class)
class NetworkRoutesTest {
    private val connectivity = application.getService<ConnectivityManager>()

    /** Returns, for each route, whether it resolves names over the default network. */
    @Suppress("DEPRECATION")
    private fun listRoutes(defaultTransport: Int, otherTransport: Int): List<Boolean> {
        for (network in connectivity.allNetworks) {
            val transport = if (network == connectivity.activeNetwork) defaultTransport else otherTransport
            val capabilities = ShadowNetworkCapabilities.newInstance().also { shadowOf(it).addTransportType(transport) }
            shadowOf(connectivity).setNetworkCapabilities(network, capabilities)
        }
        return application.listNetworkRoutes().map { it.dns == Dns.SYSTEM }
    }

    @Test
    fun `Wi-Fi that is not the default network is tried first, except under a VPN`() {
        assertEquals(listOf(false, true), listRoutes(TRANSPORT_CELLULAR, TRANSPORT_WIFI))
        assertEquals(application.listNetworkRoutes()[0].dns, application.listNetworkRoutes()[0].dns)
        assertEquals(listOf(true), listRoutes(TRANSPORT_WIFI, TRANSPORT_CELLULAR))
        assertEquals(listOf(true), listRoutes(TRANSPORT_VPN, TRANSPORT_WIFI))
        assertEquals(listOf(true), listRoutes(TRANSPORT_CELLULAR, TRANSPORT_CELLULAR))
    }
}
