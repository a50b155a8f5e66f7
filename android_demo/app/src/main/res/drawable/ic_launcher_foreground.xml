<?xml version="1.0" encoding="utf-8"?>
<vector xmlns:android="http://schemas.android.com/apk/res/android"
    android:width="108dp"
    android:height="108dp"
    android:viewportWidth="108"
    android:viewportHeight="108">
    <path android:pathData="M36,43h36v29h-36z" android:strokeColor="#FFF066" android:strokeWidth="4" />
    <path android:fillColor="#FFF066" android:pathData="M34,34h22v9h-22z" />
</vector>
