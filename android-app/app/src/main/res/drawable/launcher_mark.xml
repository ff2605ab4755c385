<?xml version="1.0" encoding="utf-8"?>
<vector
    xmlns:android="http://schemas.android.com/apk/res/android"
    android:width="108dp"
    android:height="108dp"
    android:viewportWidth="108"
    android:viewportHeight="108">
    <path
        android:pathData="M34,54a20,20 0 1,0 40,0a20,20 0 1,0 -40,0"
        android:strokeColor="#FFFFFFFF"
        android:strokeWidth="4"
        android:strokeLineCap="round"
        android:strokeLineJoin="round" />
    <path
        android:pathData="M54,27v7M54,74v7M27,54h7M74,54h7"
        android:strokeColor="#FFFFFFFF"
        android:strokeWidth="4"
        android:strokeLineCap="round"
        android:strokeLineJoin="round" />
    <path android:pathData="M46,54a8,8 0 1,0 16,0a8,8 0 1,0 -16,0" android:fillColor="#FFFFFFFF" />
</vector>
