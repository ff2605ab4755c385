<?xml version="1.0" encoding="utf-8"?>
<ScrollView xmlns:android="http://schemas.android.com/apk/res/android" style="@style/Fill">
    <LinearLayout style="@style/Page">
        <LinearLayout style="@style/Card" android:paddingBottom="4dp">
            <TextView android:id="@+id/site_name" style="@style/Title" android:layout_marginBottom="6dp" />
            <LinearLayout android:id="@+id/properties" style="@style/Column" />
            <TextView android:id="@+id/error" style="@style/ErrorText" />
            <org.surefix.app.screens.WrappingRow style="@style/Row" android:gravity="end">
                <Button android:id="@+id/refresh" style="@style/TextButton" android:text="@string/refresh" />
                <Button android:id="@+id/pair" style="@style/TextButton" />
                <Button android:id="@+id/unpair" style="@style/TextButton" android:text="@string/unpair" />
            </org.surefix.app.screens.WrappingRow>
            <Button
                android:id="@+id/change_site"
                style="@style/TextButton"
                android:text="@string/change_site"
                android:layout_gravity="end" />
        </LinearLayout>
        <TextView style="@style/Heading" android:text="@string/surveys_title" />
        <TextView
            android:id="@+id/no_surveys"
            style="@style/Body"
            android:text="@string/no_surveys"
            android:layout_marginStart="4dp" />
        <LinearLayout android:id="@+id/surveys" style="@style/Column" />
    </LinearLayout>
</ScrollView>
