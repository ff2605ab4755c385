<?xml version="1.0" encoding="utf-8"?>
<LinearLayout
    xmlns:android="http://schemas.android.com/apk/res/android"
    style="@style/Card"
    android:paddingBottom="4dp">
    <LinearLayout style="@style/Row">
        <TextView android:id="@+id/name" style="@style/Strong" android:layout_width="0dp" android:layout_weight="1" />
        <TextView android:id="@+id/detail" style="@style/Small" />
    </LinearLayout>
    <TextView android:id="@+id/status" style="@style/Body" android:layout_marginTop="4dp" />
    <TextView android:id="@+id/error" style="@style/ErrorText" />
    <org.surefix.app.screens.WrappingRow style="@style/Row" android:gravity="end">
        <Button android:id="@+id/retry" style="@style/TextButton" android:text="@string/retry" />
        <Button android:id="@+id/share" style="@style/TextButton" android:text="@string/share_csv" />
        <Button android:id="@+id/delete" style="@style/TextButton" android:text="@string/delete" />
    </org.surefix.app.screens.WrappingRow>
</LinearLayout>
