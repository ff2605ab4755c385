<?xml version="1.0" encoding="utf-8"?>
<FrameLayout xmlns:android="http://schemas.android.com/apk/res/android" style="@style/Map">
    <org.surefix.app.plan.PlanView
        android:id="@+id/plan"
        style="@style/Fill"
        android:contentDescription="@string/plan" />
    <Button android:id="@+id/floor" style="@style/Chip" android:drawableEnd="@drawable/ic_choose" />
    <Button android:id="@+id/fit" style="@style/Chip" android:text="@string/fit" android:layout_gravity="end" />
    <TextView android:id="@+id/instruction" style="@style/Instruction" />
</FrameLayout>
