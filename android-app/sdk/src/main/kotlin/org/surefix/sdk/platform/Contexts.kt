package org.surefix.sdk.platform

import android.Manifest
import android.content.Context
import android.content.pm.PackageManager
import android.os.Build.VERSION.SDK_INT

/** Marks what the Surefix app uses beyond the stable API. It may change in any release. */
@RequiresOptIn("This is not part of the stable API of the Surefix SDK.")
public annotation class InternalSurefixApi

@InternalSurefixApi
public inline fun <reified T> Context.getService(): T = checkNotNull(getSystemService(T::class.java))

@InternalSurefixApi
public fun Context.isGranted(permission: String): Boolean =
    checkSelfPermission(permission) == PackageManager.PERMISSION_GRANTED

/** Android 17 blocks the local network for apps that target it, unless they hold a permission. */
internal val Context.needsLocalNetworkPermission get() = SDK_INT >= 37 && applicationInfo.targetSdkVersion >= 37

@InternalSurefixApi
public val Context.isLocalNetworkBlocked: Boolean
    get() = needsLocalNetworkPermission && !isGranted(Manifest.permission.ACCESS_LOCAL_NETWORK)
