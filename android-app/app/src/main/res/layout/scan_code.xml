<?xml version="1.0" encoding="utf-8"?>
<FrameLayout
    xmlns:android="http://schemas.android.com/apk/res/android"
    style="@style/Fill"
    android:background="@android:color/black">
    <androidx.camera.view.PreviewView android:id="@+id/camera" style="@style/Fill" />
    <Button android:id="@+id/cancel" style="@style/Chip" android:text="@android:string/cancel" />
    <TextView android:id="@+id/instruction" style="@style/Instruction" android:text="@string/scan_code_instructions" />
</FrameLayout>
