<?xml version="1.0" encoding="utf-8"?>
<resources>
    <dimen name="title_bar_height">36dp</dimen>

    <style name="Split" parent="Fill">
        <item name="android:baselineAligned">false</item>
        <item name="android:orientation">horizontal</item>
    </style>

    <style name="Map">
        <item name="android:layout_width">0dp</item>
        <item name="android:layout_height">match_parent</item>
        <item name="android:layout_weight">1</item>
    </style>

    <style name="Panel">
        <item name="android:layout_width">340dp</item>
        <item name="android:layout_height">match_parent</item>
        <item name="android:background">@color/surface</item>
        <item name="android:elevation">6dp</item>
    </style>
</resources>
