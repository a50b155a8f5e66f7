<?xml version="1.0" encoding="utf-8"?>
<LinearLayout xmlns:android="http://schemas.android.com/apk/res/android"
    android:layout_width="match_parent"
    android:layout_height="wrap_content"
    android:orientation="vertical"
    android:padding="12dp">

    <TextView
        android:id="@+id/status"
        android:layout_width="match_parent"
        android:layout_height="wrap_content"
        android:ellipsize="start"
        android:fontFeatureSettings="tnum"
        android:singleLine="true"
        android:textAppearance="@android:style/TextAppearance.Material.Subhead" />

    <TextView
        android:id="@+id/threshold_text"
        android:layout_width="match_parent"
        android:layout_height="wrap_content"
        android:layout_marginTop="8dp"
        android:labelFor="@+id/threshold" />

    <!-- The session keeps the value. -->
    <SeekBar
        android:id="@+id/threshold"
        android:layout_width="match_parent"
        android:layout_height="48dp"
        android:max="100"
        android:saveEnabled="false" />

    <LinearLayout
        android:layout_width="match_parent"
        android:layout_height="wrap_content">

        <Button android:id="@+id/camera_button" style="@style/BarButton" android:text="@string/camera" />

        <Button android:id="@+id/picture_button" style="@style/BarButton" android:text="@string/picture" />

        <Button android:id="@+id/model_button" style="@style/BarButton" android:text="@string/model" />
    </LinearLayout>
</LinearLayout>
