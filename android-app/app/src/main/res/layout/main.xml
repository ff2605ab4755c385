<?xml version="1.0" encoding="utf-8"?>
<LinearLayout
    xmlns:android="http://schemas.android.com/apk/res/android"
    android:id="@+id/frame"
    style="@style/Fill"
    android:orientation="vertical">
    <LinearLayout
        style="@style/Row"
        android:minHeight="@dimen/title_bar_height"
        android:paddingStart="20dp"
        android:paddingEnd="16dp">
        <TextView
            android:id="@+id/title"
            style="@style/Title"
            android:layout_width="0dp"
            android:layout_weight="1"
            android:singleLine="true" />
        <TextView android:id="@+id/demo" style="@style/Badge" android:text="@string/demo_badge" />
    </LinearLayout>
    <View style="@style/Divider" />
    <FrameLayout
        android:id="@+id/screen"
        android:layout_width="match_parent"
        android:layout_height="0dp"
        android:layout_weight="1"
        android:background="@color/background" />
    <View style="@style/Divider" />
    <LinearLayout style="@style/Row">
        <TextView
            android:id="@+id/tab_locate"
            style="@style/Tab"
            android:text="@string/tab_locate"
            android:drawableTop="@drawable/ic_locate" />
        <TextView
            android:id="@+id/tab_survey"
            style="@style/Tab"
            android:text="@string/tab_survey"
            android:drawableTop="@drawable/ic_survey" />
        <TextView
            android:id="@+id/tab_hardware"
            style="@style/Tab"
            android:text="@string/tab_hardware"
            android:drawableTop="@drawable/ic_hardware" />
        <TextView
            android:id="@+id/tab_site"
            style="@style/Tab"
            android:text="@string/tab_site"
            android:drawableTop="@drawable/ic_site" />
    </LinearLayout>
</LinearLayout>
