package org.surefix.app

import com.google.zxing.BinaryBitmap
import com.google.zxing.DecodeHintType
import com.google.zxing.PlanarYUVLuminanceSource
import com.google.zxing.ReaderException
import com.google.zxing.common.HybridBinarizer
import com.google.zxing.qrcode.QRCodeReader
import java.nio.ByteBuffer

/**
 * Returns the text of the QR code in a camera frame, or null if there is none.
 *
 * [luminance] has [height] rows that start [rowStride] bytes apart. A terminal may print the code light on dark.
 */
fun decodeQrCode(luminance: ByteBuffer, rowStride: Int, width: Int, height: Int): String? {
    // The last row of a camera's buffer has no padding.
    val bytes = ByteArray(rowStride * height)
    luminance.get(bytes, 0, minOf(luminance.remaining(), bytes.size))
    val source = PlanarYUVLuminanceSource(bytes, rowStride, height, 0, 0, width, height, false)
    return listOf(source, source.invert()).firstNotNullOfOrNull {
        try {
            QRCodeReader().decode(BinaryBitmap(HybridBinarizer(it)), mapOf(DecodeHintType.TRY_HARDER to true)).text
        } catch (_: ReaderException) {
            null
        }
    }
}
