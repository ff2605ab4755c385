package org.surefix.core

import kotlinx.serialization.SerialName
import kotlinx.serialization.Serializable
import kotlin.math.hypot

/** A position in the site's frame: x to the right of the plan, y up. */
@Serializable
data class Position(val floor: Int, @SerialName("x_m") val xM: Double, @SerialName("y_m") val yM: Double) {
    fun distanceTo(other: Position) = hypot(other.xM - xM, other.yM - yM)

    fun interpolate(other: Position, fraction: Double) =
        Position(floor, xM + fraction * (other.xM - xM), yM + fraction * (other.yM - yM))
}
