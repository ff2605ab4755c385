<?xml version="1.0" encoding="utf-8"?>
<ripple xmlns:android="http://schemas.android.com/apk/res/android" android:color="@color/ripple">
    <item>
        <shape>
            <solid android:color="@color/surface" />
            <corners android:radius="20dp" />
            <stroke android:width="1dp" android:color="@color/divider" />
        </shape>
    </item>
</ripple>
