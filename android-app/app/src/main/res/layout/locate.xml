<?xml version="1.0" encoding="utf-8"?>
<LinearLayout xmlns:android="http://schemas.android.com/apk/res/android" style="@style/Split">
    <include layout="@layout/map" />
    <org.surefix.app.plan.MapPanel style="@style/Panel">
        <LinearLayout
            style="@style/Column"
            android:paddingStart="20dp"
            android:paddingTop="16dp"
            android:paddingEnd="20dp"
            android:paddingBottom="12dp">
            <LinearLayout style="@style/Row">
                <TextView
                    android:id="@+id/headline"
                    style="@style/Title"
                    android:layout_width="0dp"
                    android:layout_weight="1" />
                <TextView android:id="@+id/age" style="@style/Small" />
            </LinearLayout>
            <TextView android:id="@+id/uncertainty" style="@style/Body" android:minLines="2" android:layout_marginTop="2dp" />
            <TextView android:id="@+id/heading" style="@style/Small" android:layout_marginTop="4dp" />
            <TextView android:id="@+id/ranging" style="@style/Small" android:layout_marginTop="4dp" />
            <TextView android:id="@+id/error" style="@style/ErrorText" />
            <LinearLayout style="@style/Row" android:layout_marginTop="4dp">
                <TextView style="@style/Body" android:text="@string/confidence" android:labelFor="@+id/confidence" />
                <SeekBar
                    android:id="@+id/confidence"
                    android:layout_width="0dp"
                    android:layout_height="48dp"
                    android:layout_weight="1" />
                <TextView android:id="@+id/confidence_value" style="@style/Strong" />
            </LinearLayout>
            <Switch
                android:id="@+id/share"
                style="@style/Body"
                android:text="@string/share_live"
                android:layout_width="match_parent"
                android:minHeight="44dp" />
            <Button android:id="@+id/toggle" style="@style/PrimaryButton" />
        </LinearLayout>
    </org.surefix.app.plan.MapPanel>
</LinearLayout>
