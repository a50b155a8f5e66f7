<?xml version="1.0" encoding="utf-8"?>
<resources>
    <color name="accent">#FFF066</color>
    <color name="panel">#202124</color>
    <color name="error">#8C1D18</color>

    <style name="AppTheme" parent="android:Theme.Material.NoActionBar">
        <item name="android:colorAccent">@color/accent</item>
        <item name="android:navigationBarColor">@color/panel</item>
        <item name="android:statusBarColor">@color/panel</item>
        <item name="android:windowBackground">@color/panel</item>
    </style>

    <style name="BarButton" parent="android:Widget.Material.Button.Borderless.Colored">
        <item name="android:layout_width">0dp</item>
        <item name="android:layout_height">wrap_content</item>
        <item name="android:layout_weight">1</item>
        <item name="android:singleLine">true</item>
    </style>
</resources>
