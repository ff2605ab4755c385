package org.surefix.app

import com.google.zxing.BarcodeFormat
import com.google.zxing.qrcode.QRCodeWriter
import java.nio.ByteBuffer
import kotlin.math.cos
import kotlin.math.roundToInt
import kotlin.math.sin
import kotlin.random.Random
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertNull

class QrDecoderTest {
    private val link = "surefix://pair?url=https%3A%2F%2Fhq.example%3A8443&code=${"c".repeat(22)}&fp=${"ab".repeat(32)}"
    private val modules = QRCodeWriter().encode(link, BarcodeFormat.QR_CODE, 0, 0)

    /** Decodes a noisy frame with padded rows, in which the code is rotated by [angleRad] and 7 pixels a module. */
    private fun decodeFrame(dark: Int, light: Int, angleRad: Double): String? {
        val (width, height, rowStride) = listOf(1280, 960, 1344)
        val random = Random(0)
        val bytes = ByteArray(rowStride * (height - 1) + width) { index ->
            val (x, y) = listOf(index % rowStride - 600, index / rowStride - 500)
            val column = ((x * cos(angleRad) - y * sin(angleRad)) / 7).roundToInt() + modules.width / 2
            val row = ((x * sin(angleRad) + y * cos(angleRad)) / 7).roundToInt() + modules.height / 2
            val isDark = column in 0..<modules.width && row in 0..<modules.height && modules[column, row]
            ((if (isDark) dark else light) + random.nextInt(-8, 9)).toByte()
        }
        return decodeQrCode(ByteBuffer.wrap(bytes), rowStride, width, height)
    }

    @Test
    fun `a rotated code is decoded, dark on light and light on dark`() {
        for (angleRad in listOf(0.0, 0.3, 1.6)) {
            assertEquals(link, decodeFrame(dark = 60, light = 190, angleRad))
            assertEquals(link, decodeFrame(dark = 190, light = 40, angleRad))
        }
    }

    @Test
    fun `a frame without a code gives null`() = assertNull(decodeFrame(dark = 120, light = 120, 0.0))
}
