package org.surefix.sdk

import kotlinx.coroutines.channels.Channel
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.MutableSharedFlow
import kotlinx.coroutines.flow.MutableStateFlow
import kotlinx.coroutines.flow.asSharedFlow
import kotlinx.coroutines.flow.asStateFlow
import java.util.concurrent.CopyOnWriteArrayList

/**
 * A [SurefixClient] for the host app's tests. It needs neither Android nor a server.
 *
 * Listeners are called synchronously. A new collector or listener first receives the last fix, if there is one.
 */
public class FakeSurefixClient : SurefixClient {
    private val mutableFixes = MutableSharedFlow<Fix>(replay = 1, extraBufferCapacity = Channel.UNLIMITED)
    private val mutableState = MutableStateFlow(ClientState())
    private val listeners = CopyOnWriteArrayList<SurefixListener>()

    override val fixes: Flow<Fix> = mutableFixes.asSharedFlow()
    override val states: Flow<ClientState> = mutableState.asStateFlow()

    /** Setting it notifies collectors and listeners. */
    override var state: ClientState
        get() = mutableState.value
        set(value) {
            if (value == mutableState.value) return
            mutableState.value = value
            listeners.forEach { it.onStateChanged(value) }
        }

    override var confidence: Double = 0.9
        set(value) {
            checkConfidence(value)
            field = value
        }

    override var shareAs: String? = null
        set(value) {
            checkShareName(value)
            field = value
        }

    /** Whether a real client would be using the radio now. */
    public val isLocating: Boolean get() = listeners.isNotEmpty() || mutableFixes.subscriptionCount.value > 0

    /** Sends [fix] to collectors and listeners. */
    public fun emitFix(fix: Fix) {
        check(mutableFixes.tryEmit(fix))
        listeners.forEach { it.onFix(fix) }
    }

    override fun addListener(listener: SurefixListener): Subscription {
        listeners += listener
        listener.onStateChanged(state)
        mutableFixes.replayCache.forEach(listener::onFix)
        return Subscription { listeners -= listener }
    }

    override fun createDiagnostics(): String = "{}"
}
