<?xml version="1.0" encoding="utf-8"?>
<org.surefix.app.screens.WrappingRow
    xmlns:android="http://schemas.android.com/apk/res/android"
    style="@style/Row"
    android:minHeight="32dp">
    <TextView android:id="@+id/name" style="@style/Body" />
    <TextView
        android:id="@+id/value"
        style="@style/Strong"
        android:layout_weight="1"
        android:layout_gravity="end|center_vertical"
        android:layout_marginStart="12dp"
        android:gravity="end" />
</org.surefix.app.screens.WrappingRow>
