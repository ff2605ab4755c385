<?xml version="1.0" encoding="utf-8"?>
<resources>
    <dimen name="title_bar_height">56dp</dimen>

    <style name="Surefix" parent="android:Theme.Material.Light.NoActionBar">
        <item name="android:colorAccent">@color/accent</item>
        <item name="android:colorPrimary">@color/accent</item>
        <item name="android:windowBackground">@color/surface</item>
        <item name="android:statusBarColor">@color/surface</item>
        <item name="android:navigationBarColor">@color/surface</item>
        <item name="android:windowLightStatusBar">true</item>
        <item name="android:windowLightNavigationBar">true</item>
    </style>

    <style name="Fill">
        <item name="android:layout_width">match_parent</item>
        <item name="android:layout_height">match_parent</item>
    </style>

    <style name="Row">
        <item name="android:layout_width">match_parent</item>
        <item name="android:layout_height">wrap_content</item>
        <item name="android:gravity">center_vertical</item>
        <item name="android:baselineAligned">false</item>
    </style>

    <style name="Column">
        <item name="android:layout_width">match_parent</item>
        <item name="android:layout_height">wrap_content</item>
        <item name="android:orientation">vertical</item>
    </style>

    <style name="Page" parent="Column">
        <item name="android:paddingStart">16dp</item>
        <item name="android:paddingTop">16dp</item>
        <item name="android:paddingEnd">16dp</item>
        <item name="android:paddingBottom">4dp</item>
    </style>

    <style name="Card" parent="Column">
        <item name="android:layout_marginBottom">12dp</item>
        <item name="android:background">@drawable/card</item>
        <item name="android:paddingStart">16dp</item>
        <item name="android:paddingTop">16dp</item>
        <item name="android:paddingEnd">16dp</item>
        <item name="android:paddingBottom">16dp</item>
    </style>

    <style name="Divider">
        <item name="android:layout_width">match_parent</item>
        <item name="android:layout_height">1dp</item>
        <item name="android:background">@color/divider</item>
    </style>

    <style name="Split" parent="Fill">
        <item name="android:orientation">vertical</item>
    </style>

    <style name="Map">
        <item name="android:layout_width">match_parent</item>
        <item name="android:layout_height">0dp</item>
        <item name="android:layout_weight">1</item>
    </style>

    <style name="Panel">
        <item name="android:layout_width">match_parent</item>
        <item name="android:layout_height">wrap_content</item>
        <item name="android:background">@color/surface</item>
        <item name="android:elevation">6dp</item>
    </style>

    <style name="Body">
        <item name="android:layout_width">wrap_content</item>
        <item name="android:layout_height">wrap_content</item>
        <item name="android:textColor">@color/text_secondary</item>
        <item name="android:textSize">15sp</item>
    </style>

    <style name="Small" parent="Body">
        <item name="android:textColor">@color/text_muted</item>
        <item name="android:textSize">13sp</item>
    </style>

    <style name="Strong" parent="Body">
        <item name="android:fontFamily">sans-serif-medium</item>
        <item name="android:textColor">@color/text_primary</item>
    </style>

    <style name="Title" parent="Strong">
        <item name="android:textSize">20sp</item>
    </style>

    <style name="Heading" parent="Strong">
        <item name="android:layout_marginStart">4dp</item>
        <item name="android:layout_marginTop">8dp</item>
        <item name="android:layout_marginBottom">8dp</item>
        <item name="android:textColor">@color/text_muted</item>
    </style>

    <style name="ErrorText" parent="Body">
        <item name="android:layout_marginTop">6dp</item>
        <item name="android:accessibilityLiveRegion">polite</item>
        <item name="android:textColor">@color/error</item>
        <item name="android:textSize">14sp</item>
    </style>

    <style name="Badge" parent="Strong">
        <item name="android:background">@drawable/badge</item>
        <item name="android:paddingHorizontal">10dp</item>
        <item name="android:paddingVertical">4dp</item>
        <item name="android:maxWidth">170dp</item>
        <item name="android:textColor">@color/warning</item>
        <item name="android:textSize">12sp</item>
    </style>

    <style name="Instruction" parent="Body">
        <item name="android:layout_gravity">bottom|center_horizontal</item>
        <item name="android:layout_marginHorizontal">16dp</item>
        <item name="android:layout_marginBottom">44dp</item>
        <item name="android:accessibilityLiveRegion">polite</item>
        <item name="android:background">@drawable/instruction</item>
        <item name="android:gravity">center</item>
        <item name="android:paddingHorizontal">14dp</item>
        <item name="android:paddingVertical">8dp</item>
        <item name="android:textColor">@color/surface</item>
        <item name="android:textSize">14sp</item>
    </style>

    <style name="Field" parent="Body">
        <item name="android:layout_width">match_parent</item>
        <item name="android:background">@drawable/field</item>
        <item name="android:importantForAutofill">no</item>
        <item name="android:padding">12dp</item>
        <item name="android:textColor">@color/text_primary</item>
    </style>

    <style name="Tab" parent="Strong">
        <item name="android:layout_width">0dp</item>
        <item name="android:layout_weight">1</item>
        <item name="android:background">?android:selectableItemBackground</item>
        <item name="android:drawableTint">@color/choice</item>
        <item name="android:gravity">center</item>
        <item name="android:paddingVertical">8dp</item>
        <item name="android:textColor">@color/choice</item>
        <!-- The icon names the tab too. A scaled label would break inside a word, and take the map's height. -->
        <item name="android:textSize">13dp</item>
    </style>

    <style name="TextButton" parent="Strong">
        <item name="android:background">?android:selectableItemBackground</item>
        <item name="android:minHeight">48dp</item>
        <item name="android:minWidth">64dp</item>
        <item name="android:paddingHorizontal">12dp</item>
        <item name="android:stateListAnimator">@null</item>
        <item name="android:textAllCaps">false</item>
        <item name="android:textColor">@color/action</item>
    </style>

    <style name="PrimaryButton" parent="TextButton">
        <item name="android:layout_width">match_parent</item>
        <item name="android:layout_marginTop">10dp</item>
        <item name="android:background">@drawable/primary</item>
        <item name="android:textColor">@color/surface</item>
    </style>

    <!-- With large text the label shrinks to fit, instead of breaking inside a word. -->
    <style name="ModeButton" parent="TextButton">
        <item name="android:layout_width">0dp</item>
        <item name="android:layout_weight">1</item>
        <item name="android:background">@drawable/segment</item>
        <item name="android:layout_height">48dp</item>
        <item name="android:autoSizeMaxTextSize">15sp</item>
        <item name="android:autoSizeMinTextSize">12dp</item>
        <item name="android:autoSizeTextType">uniform</item>
        <item name="android:maxLines">1</item>
        <item name="android:paddingHorizontal">4dp</item>
        <item name="android:textColor">@color/choice</item>
    </style>

    <style name="Chip" parent="TextButton">
        <item name="android:layout_margin">12dp</item>
        <item name="android:background">@drawable/chip</item>
        <item name="android:drawableTint">@color/text_muted</item>
        <item name="android:minHeight">40dp</item>
        <item name="android:textColor">@color/text_primary</item>
        <item name="android:textSize">14sp</item>
    </style>

    <style name="Progress" parent="android:Widget.Material.ProgressBar.Horizontal">
        <item name="android:layout_width">match_parent</item>
        <item name="android:layout_height">wrap_content</item>
        <item name="android:layout_marginTop">4dp</item>
        <item name="android:progressTint">@color/success</item>
    </style>
</resources>
