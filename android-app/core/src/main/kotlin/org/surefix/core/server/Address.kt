package org.surefix.core.server

import kotlinx.serialization.Serializable
import okhttp3.HttpUrl.Companion.toHttpUrlOrNull

/** Where a server is. With a [fingerprint] (SHA-256 of the certificate, in hex), no other certificate is trusted. */
@Serializable
data class Address(val url: String, val fingerprint: String? = null) {
    /** A server keeps its certificate when its address changes, and its address when its certificate does. */
    fun isSameServer(other: Address) = url == other.url || (fingerprint != null && fingerprint == other.fingerprint)

    companion object {
        /** The last is the emulator's name for the computer that it runs on. */
        private val LOOPBACK_HOSTS = setOf("localhost", "127.0.0.1", "10.0.2.2")

        /** Throws [IllegalArgumentException] with a reason for the user. [fingerprint] may have colons. */
        fun parse(url: String, fingerprint: String?): Address {
            val parsed = url.toHttpUrlOrNull()
            require(parsed != null && url.none { it in "@?#" }) {
                "The server's address is not valid. It should look like https://host:8443."
            }
            require(parsed.isHttps || parsed.host in LOOPBACK_HOSTS) {
                "The server's address must start with https://, or the key would travel unencrypted."
            }
            val digits = fingerprint?.trim()?.replace(":", "")?.lowercase()
            require(digits?.matches(Regex("[0-9a-f]{64}")) != false) {
                "The certificate's fingerprint must have 64 hexadecimal digits. Copy all of it."
            }
            return Address(url.trim().trimEnd('/'), digits)
        }
    }
}
