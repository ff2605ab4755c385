<?xml version="1.0" encoding="utf-8"?>
<ScrollView xmlns:android="http://schemas.android.com/apk/res/android" style="@style/Fill">
    <LinearLayout style="@style/Page">
        <LinearLayout style="@style/Card">
            <TextView android:id="@+id/status_title" style="@style/Title" />
            <TextView android:id="@+id/detail" style="@style/Body" android:layout_marginTop="4dp" />
            <Button android:id="@+id/action" style="@style/PrimaryButton" />
        </LinearLayout>
        <LinearLayout
            android:id="@+id/properties"
            style="@style/Card"
            android:paddingTop="10dp"
            android:paddingBottom="10dp" />
        <LinearLayout style="@style/Card" android:paddingBottom="4dp">
            <TextView style="@style/Small" android:text="@string/diagnostics_contents" />
            <Button
                android:id="@+id/share_diagnostics"
                style="@style/TextButton"
                android:text="@string/share_diagnostics"
                android:layout_gravity="end" />
        </LinearLayout>
        <LinearLayout android:id="@+id/aps_section" style="@style/Column">
            <TextView android:id="@+id/aps_title" style="@style/Heading" />
            <LinearLayout
                android:id="@+id/aps"
                style="@style/Card"
                android:paddingTop="6dp"
                android:paddingBottom="6dp" />
        </LinearLayout>
    </LinearLayout>
</ScrollView>
