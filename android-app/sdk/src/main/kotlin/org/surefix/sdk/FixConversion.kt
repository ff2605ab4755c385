package org.surefix.sdk

import org.surefix.core.server.Fix as ServerFix

internal fun ServerFix.toPublicFix(headingDeg: Double?, ageMs: Long, isExtrapolated: Boolean) = Fix(
    status = FixStatus.entries.find { it.name.equals(status, ignoreCase = true) } ?: FixStatus.UNKNOWN,
    point = point?.run { Point(xM, yM, floor) },
    radiusM = circle?.radiusM,
    rectangle = rectangle?.run { Rectangle(xMinM, xMaxM, yMinM, yMaxM) },
    confidence = confidence,
    floors = floors,
    zone = zone,
    zones = zones,
    wgs84 = wgs84?.run { Wgs84(latDeg, lonDeg) },
    calibration = Calibration.entries.find { it.name.equals(calibration, ignoreCase = true) },
    headingDeg = headingDeg,
    ageMs = ageMs,
    isExtrapolated = isExtrapolated,
)
