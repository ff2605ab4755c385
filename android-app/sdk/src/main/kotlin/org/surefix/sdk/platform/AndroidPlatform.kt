package org.surefix.sdk.platform

import android.content.Context
import android.os.Build
import android.os.Handler
import android.os.Looper
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.SupervisorJob
import kotlinx.coroutines.android.asCoroutineDispatcher
import org.surefix.core.Phone
import org.surefix.core.diagnostics.DiagnosticsLog
import org.surefix.core.diagnostics.RecordingRadio
import org.surefix.core.json
import org.surefix.core.radio.Receiver
import org.surefix.core.server.Address
import org.surefix.core.server.ConnectionException
import org.surefix.core.server.OkHttpTransport
import org.surefix.core.server.Transport
import org.surefix.sdk.BuildConfig
import java.io.File
import java.io.IOException
import kotlin.coroutines.CoroutineContext

/** The phone's radio, sensors and network for the core, whose files go into [directory]. One serves a whole app. */
@InternalSurefixApi
public class AndroidPlatform(
    internal val context: Context,
    directory: File,
    io: CoroutineContext = Dispatchers.IO,
) {
    private val log: DiagnosticsLog = DiagnosticsLog { radio.nowMs() }
    private val radio = AndroidRadio(context, log, io)

    /** The core is confined to the main thread. */
    public val dispatcher: CoroutineContext = Handler(Looper.getMainLooper()).asCoroutineDispatcher()

    public val phone: Phone = Phone(
        radio = RecordingRadio(radio, log),
        device = "${Build.MANUFACTURER} ${Build.MODEL}".trim(),
        directory = directory,
        io = io,
        motion = context.observeMotion(),
        createTransport = ::createTransport,
    )

    /** Shared by all clients, because Android's scan throttle is per app. */
    internal val receiver by lazy { Receiver(phone.radio, CoroutineScope(SupervisorJob() + dispatcher)) }

    /** Returns the JSON of a `DiagnosticsReport`. */
    public fun createDiagnostics(): String {
        val device = mapOf(
            "surefix" to BuildConfig.VERSION_NAME,
            "model" to phone.device,
            "build" to Build.FINGERPRINT,
            "api_level" to "${Build.VERSION.SDK_INT}",
            "target_api_level" to "${context.applicationInfo.targetSdkVersion}",
            "local_network_blocked" to "${context.isLocalNetworkBlocked}",
        )
        return json.encodeToString(log.createReport(device + radio.getCharacteristics(), radio.readState()))
    }

    /** Logs failures by type and status only, because their messages may name the server. */
    private fun createTransport(address: Address): Transport {
        val transport = OkHttpTransport(address, context::listNetworkRoutes)
        return Transport { request ->
            try {
                transport.send(request).also {
                    if (it.status >= 400) log.addMessage("http", "${request.method}: status ${it.status}")
                }
            } catch (error: IOException) {
                log.addMessage("http", "${request.method}: ${(error.cause ?: error).javaClass.name}")
                if (error !is ConnectionException || !context.isLocalNetworkBlocked) throw error
                throw ConnectionException("${error.message} $LOCAL_NETWORK_HINT", error.cause)
            }
        }
    }

    private companion object {
        const val LOCAL_NETWORK_HINT = "A server on the local network needs the Nearby devices permission."
    }
}
