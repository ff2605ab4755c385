<?xml version="1.0" encoding="utf-8"?>
<ScrollView xmlns:android="http://schemas.android.com/apk/res/android" style="@style/Fill">
    <LinearLayout style="@style/Page">
        <LinearLayout android:id="@+id/site_chooser" style="@style/Card">
            <TextView style="@style/Title" android:text="@string/choose_site" />
            <LinearLayout android:id="@+id/sites" style="@style/Column" />
            <Button android:id="@+id/retry" style="@style/PrimaryButton" android:text="@string/load_sites" />
        </LinearLayout>
        <LinearLayout style="@style/Card">
            <ImageView
                android:layout_width="56dp"
                android:layout_height="56dp"
                android:layout_marginBottom="12dp"
                android:importantForAccessibility="no"
                android:src="@drawable/ic_locate"
                android:tint="@color/accent" />
            <TextView style="@style/Title" android:text="@string/pair_title" />
            <TextView style="@style/Body" android:text="@string/pair_instructions" android:layout_marginTop="6dp" />
            <Button android:id="@+id/scan_code" style="@style/PrimaryButton" android:text="@string/scan_code" />
            <LinearLayout style="@style/Row" android:layout_marginTop="8dp">
                <TextView
                    style="@style/Small"
                    android:text="@string/pair_link"
                    android:layout_width="0dp"
                    android:layout_weight="1"
                    android:labelFor="@+id/link" />
                <Button android:id="@+id/paste" style="@style/TextButton" android:text="@string/paste" />
            </LinearLayout>
            <EditText
                android:id="@+id/link"
                style="@style/Field"
                android:hint="@string/link_hint"
                android:inputType="textUri" />
            <TextView
                style="@style/Small"
                android:text="@string/phone_name"
                android:layout_marginTop="16dp"
                android:layout_marginBottom="8dp"
                android:labelFor="@+id/phone_name" />
            <EditText
                android:id="@+id/phone_name"
                style="@style/Field"
                android:inputType="textCapSentences"
                android:maxLength="60" />
            <TextView android:id="@+id/server" style="@style/Body" android:layout_marginTop="16dp" />
            <TextView android:id="@+id/error" style="@style/ErrorText" />
            <Button android:id="@+id/pair" style="@style/PrimaryButton" android:layout_marginTop="16dp" />
        </LinearLayout>
        <LinearLayout style="@style/Card">
            <TextView style="@style/Strong" android:text="@string/demo_title" />
            <TextView style="@style/Body" android:text="@string/demo_instructions" android:layout_marginTop="4dp" />
        </LinearLayout>
    </LinearLayout>
</ScrollView>
