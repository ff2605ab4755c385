<?xml version="1.0" encoding="utf-8"?>
<ripple xmlns:android="http://schemas.android.com/apk/res/android" android:color="@color/ripple">
    <item>
        <shape>
            <solid android:color="@color/action" />
            <corners android:radius="24dp" />
        </shape>
    </item>
</ripple>
