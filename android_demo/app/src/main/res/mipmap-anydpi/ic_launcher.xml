<?xml version="1.0" encoding="utf-8"?>
<layer-list xmlns:android="http://schemas.android.com/apk/res/android">
    <item android:drawable="@color/panel" />
    <item android:drawable="@drawable/ic_launcher_foreground" />
</layer-list>
