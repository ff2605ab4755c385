package org.surefix.core.server

import java.net.URLDecoder

/** A pairing or enrolment link: `surefix://pair?url=...&code=...&fp=...`. */
data class PairingLink(val address: Address, val code: String) {
    companion object {
        private const val MAX_LENGTH = 4_096
        private val LINK = Regex("""surefix://pair/?\?([^\s"'<>]+)""", RegexOption.IGNORE_CASE)

        /** Finds the link in pasted [text]. Throws [IllegalArgumentException] with a reason for the user. */
        fun parse(text: String): PairingLink {
            require(text.length <= MAX_LENGTH) { "This text is too long to be a pairing link." }
            val query = requireNotNull(LINK.find(text)) { "A pairing link starts with surefix://pair?" }.groupValues[1]
            val fields = query.split('&').associate { it.substringBefore('=') to decode(it.substringAfter('=', "")) }
            val (url, code) = listOf("url", "code").map {
                requireNotNull(fields[it]?.ifEmpty { null }) { "The link has no \"$it\". Copy all of it." }
            }
            return PairingLink(Address.parse(url, fields["fp"]), code)
        }

        private fun decode(field: String) = try {
            URLDecoder.decode(field, "UTF-8")
        } catch (error: IllegalArgumentException) {
            throw IllegalArgumentException("The link is damaged. Copy all of it.", error)
        }
    }
}
