<?xml version="1.0" encoding="utf-8"?>
<LinearLayout
    xmlns:android="http://schemas.android.com/apk/res/android"
    style="@style/Row"
    android:paddingTop="10dp"
    android:paddingBottom="10dp">
    <LinearLayout style="@style/Column" android:layout_width="0dp" android:layout_weight="1">
        <TextView android:id="@+id/name" style="@style/Strong" android:singleLine="true" />
        <TextView android:id="@+id/detail" style="@style/Small" />
        <TextView android:id="@+id/status" style="@style/Small" />
    </LinearLayout>
    <LinearLayout style="@style/Column" android:layout_width="wrap_content" android:gravity="end">
        <TextView android:id="@+id/value" style="@style/Title" android:textSize="18sp" />
        <TextView android:id="@+id/method" style="@style/Small" />
    </LinearLayout>
</LinearLayout>
