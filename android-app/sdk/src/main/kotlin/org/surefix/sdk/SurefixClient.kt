package org.surefix.sdk

import kotlinx.coroutines.flow.Flow

/**
 * Live positions on one site. [Surefix] creates one, and [FakeSurefixClient] replaces it in tests.
 *
 * The radio, the sensors and the network are in use only while [fixes] is collected or a listener is registered, so
 * there is nothing to close. Every member can be used from any thread.
 */
public interface SurefixClient {
    /**
     * A fix at least once a second, from the first response of the server on. Collectors share one session.
     *
     * The flow neither fails nor ends. During an outage it repeats the last fix with a growing [Fix.ageMs], and
     * [state] says what is missing.
     */
    public val fixes: Flow<Fix>

    /** What is missing now. */
    public val state: ClientState

    /** The current [state], and then each change. Collecting it does not start positioning. */
    public val states: Flow<ClientState>

    /** How often the regions of a fix should hold the phone. It is above 0 and below 1, and 0.9 by default. */
    public var confidence: Double

    /** The name under which the site's admins and viewers see this phone. With null, the default, they do not. */
    public var shareAs: String?

    /** Calls [listener] on the main thread with [fixes] and [states], until the result is closed. */
    public fun addListener(listener: SurefixListener): Subscription

    /** Returns JSON for a bug report: the phone's capabilities and recent radio callbacks, without the key. */
    public fun createDiagnostics(): String
}

/** The callback form of [SurefixClient.fixes] and [SurefixClient.states], for Java. */
public fun interface SurefixListener {
    /** Receives each fix. */
    public fun onFix(fix: Fix)

    /** Receives the current state, and then each change. */
    public fun onStateChanged(state: ClientState) {}
}

/** The registration of a [SurefixListener]. */
public fun interface Subscription : AutoCloseable {
    /** Removes the listener. */
    override fun close()
}

/** The server's limit on names. */
private const val MAX_NAME_LENGTH = 200

internal fun checkConfidence(confidence: Double) =
    require(confidence > 0 && confidence < 1) { "confidence must be above 0 and below 1, but is $confidence." }

internal fun checkShareName(name: String?) =
    require(name == null || (name.isNotBlank() && name.length <= MAX_NAME_LENGTH && name.none(Char::isISOControl))) {
        "shareAs must be null, or 1 to $MAX_NAME_LENGTH printable characters."
    }
