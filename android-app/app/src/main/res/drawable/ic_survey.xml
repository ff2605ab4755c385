<?xml version="1.0" encoding="utf-8"?>
<vector
    xmlns:android="http://schemas.android.com/apk/res/android"
    android:width="24dp"
    android:height="24dp"
    android:viewportWidth="24"
    android:viewportHeight="24">
    <path
        android:pathData="M7.5,19H16a3.5,3.5 0 0,0 0,-7H8a3.5,3.5 0 0,1 0,-7h8.5"
        android:strokeColor="#FF000000"
        android:strokeWidth="1.8"
        android:strokeLineCap="round"
        android:strokeLineJoin="round" />
    <path
        android:pathData="M2.5,19a2.5,2.5 0 1,0 5.0,0a2.5,2.5 0 1,0 -5.0,0M16.5,5a2.5,2.5 0 1,0 5.0,0a2.5,2.5 0 1,0 -5.0,0"
        android:fillColor="#FF000000" />
</vector>
