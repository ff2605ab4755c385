package org.surefix.sdk

/**
 * What keeps a [SurefixClient] from giving fixes, if anything does.
 *
 * @property missing The unmet requirements, in the order in which to deal with them. Those that concern the server
 *   are known only while fixes are being collected.
 * @property error Why the last request to the server failed, in English. Null after one that succeeded.
 * @property isRangingAvailable Whether the phone can use Wi-Fi RTT now. If not, fixes come from signal strength alone.
 * @property historyDays For how long the site keeps positions shared through [SurefixClient.shareAs], as of
 *   the start of positioning. Null if it keeps none, or before the server has been reached.
 */
public data class ClientState @JvmOverloads constructor(
    val missing: Set<Requirement> = emptySet(),
    val error: String? = null,
    val isRangingAvailable: Boolean = true,
    val historyDays: Int? = null,
)

/** Something that positioning needs. */
public enum class Requirement {
    /** Precise location is allowed. Ask for [Surefix.getRequiredPermissions]. */
    LOCATION_PERMISSION,

    /** The phone's Location switch is on. */
    LOCATION_ENABLED,

    /** Wi-Fi, or Wi-Fi scanning, is on. It need not be connected. */
    WIFI,

    /** From Android 17, the local network is allowed. Reported only while the server cannot be reached. */
    LOCAL_NETWORK_PERMISSION,

    /** The server can be reached. */
    NETWORK,

    /** The server accepts the key, or the enrolment code. */
    AUTHORIZATION,

    /** The server has the expected certificate, the site and a trained model. See [ClientState.error]. */
    SERVER,
}
