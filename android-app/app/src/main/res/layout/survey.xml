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
                    android:id="@+id/place_count"
                    style="@style/Title"
                    android:layout_width="0dp"
                    android:layout_weight="1" />
                <TextView android:id="@+id/saved" style="@style/Small" />
            </LinearLayout>
            <TextView android:id="@+id/needed" style="@style/Body" android:layout_marginTop="2dp" />
            <ProgressBar android:id="@+id/coverage" style="@style/Progress" />
            <TextView android:id="@+id/error" style="@style/ErrorText" />
            <LinearLayout
                style="@style/Row"
                android:layout_marginTop="8dp"
                android:background="@drawable/track"
                android:padding="3dp">
                <Button android:id="@+id/standing" style="@style/ModeButton" android:text="@string/standing" />
                <Button android:id="@+id/walking" style="@style/ModeButton" android:text="@string/walking" />
                <Button android:id="@+id/unlabelled" style="@style/ModeButton" android:text="@string/unlabelled" />
            </LinearLayout>
            <LinearLayout style="@style/Row" android:layout_marginTop="4dp">
                <Button
                    android:id="@+id/pause"
                    style="@style/TextButton"
                    android:text="@string/pause"
                    android:layout_width="0dp"
                    android:layout_weight="1" />
                <Button
                    android:id="@+id/undo"
                    style="@style/TextButton"
                    android:text="@string/undo"
                    android:layout_width="0dp"
                    android:layout_weight="1" />
                <Button
                    android:id="@+id/finish"
                    style="@style/TextButton"
                    android:text="@string/finish"
                    android:layout_width="0dp"
                    android:layout_weight="1" />
            </LinearLayout>
        </LinearLayout>
    </org.surefix.app.plan.MapPanel>
</LinearLayout>
