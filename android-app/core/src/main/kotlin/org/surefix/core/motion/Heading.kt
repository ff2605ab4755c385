package org.surefix.core.motion

import kotlin.math.atan2

/**
 * Returns the direction in which the user faces, from magnetic north, in [0, 360).
 *
 * [z] and [w] are components of the unit quaternion that rotates the device frame into the east-north-up frame.
 * Its twist about the vertical is `2 atan2(z, w)` (the swing-twist decomposition). Unlike the azimuth of the
 * device's y axis, the twist is stable for a phone held upright; it is singular only when the screen faces down.
 *
 * Sensor axes do not follow the screen, so [displayRotationDeg], the counterclockwise rotation of the device from
 * its natural orientation, is subtracted.
 */
fun computeHeadingDeg(z: Double, w: Double, displayRotationDeg: Int = 0) =
    (Math.toDegrees(2 * atan2(z, w)) - displayRotationDeg).mod(360.0)
