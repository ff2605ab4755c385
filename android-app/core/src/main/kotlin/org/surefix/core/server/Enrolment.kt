package org.surefix.core.server

import kotlinx.coroutines.NonCancellable
import kotlinx.coroutines.sync.Mutex
import kotlinx.coroutines.sync.withLock
import kotlinx.coroutines.withContext
import okio.ByteString.Companion.encodeUtf8
import org.surefix.core.Phone
import org.surefix.core.readStoredOrNull
import org.surefix.core.writeStored
import java.io.File
import java.time.OffsetDateTime
import java.util.UUID

/** The key of this installation, for which the code of [link] is redeemed once. */
class Enrolment(private val link: PairingLink, private val phone: Phone) {
    /** Named by the code alone, so that the key survives a change of the server's address or certificate. */
    private val file = File(phone.directory, "enrolment-${link.code.encodeUtf8().sha256().hex().take(16)}.json")

    /** Holds the key if the disk is full, so that each retry does not use up the code. */
    private var cachedKey: NewKey? = null

    /**
     * Returns the stored key, or redeems the code if there is none. A [rejectedKey] that has expired is
     * replaced. One that was revoked is not, or revoking would have no effect.
     */
    suspend fun getKey(rejectedKey: String?): String = lock.withLock {
        // The server counts a redemption even if the caller is cancelled meanwhile.
        withContext(NonCancellable) {
            val stored = withContext(phone.io) { file.readStoredOrNull<NewKey>() }
            val key = listOfNotNull(stored, cachedKey).find { it.key != rejectedKey || !hasExpired(it) } ?: redeemCode()
            cachedKey = key
            if (key != stored) withContext(phone.io) { file.writeStored(key) }
            key.key
        }
    }

    private suspend fun redeemCode(): NewKey {
        val name = "${phone.device} ${UUID.randomUUID().toString().take(4)}"
        return Api(phone.createTransport(link.address), null, phone.io).redeemCode(link.code, name)
    }

    private fun hasExpired(key: NewKey) =
        key.expiresAt != null && OffsetDateTime.parse(key.expiresAt) <= OffsetDateTime.now()

    private companion object {
        /** Shared, because an app may create several clients from one link. */
        val lock = Mutex()
    }
}
