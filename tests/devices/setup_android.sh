#!/usr/bin/env bash
# Installs the Kotlin compiler and Android's API 23 into .tools/android, for test_android.py.
# It needs micromamba, and these Debian packages:
#   default-jdk-headless aapt android-framework-res junit4 libandroid-json-java libjna-java
set -euo pipefail

root="$(cd "$(dirname "$0")/../.." && pwd)"
folder="$root/.tools/android"
version="$(sed -n 's/^kotlin = "\(.*\)"/\1/p' "$root/android_demo/gradle/libs.versions.toml")"
mkdir -p "$folder"

if [ ! -x "$folder/kotlin-$version/bin/kotlinc" ]; then
  micromamba create --quiet --yes --no-deps --prefix "$folder/kotlin-$version" --channel conda-forge "kotlin=$version"
fi

# Bullseye is the last Debian with an android.jar. Its package list is kept apart from the system's.
if [ ! -f "$folder/android-23.jar" ]; then
  work="$(mktemp -d)"
  trap 'rm -rf "$work"' EXIT
  cd "$work"
  mkdir -p lists/partial cache
  mirror="$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror bullseye main" >sources.list
  apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache")
  "${apt[@]}" update
  "${apt[@]}" download libandroid-23-java
  dpkg-deb --extract ./*.deb unpacked
  mv unpacked/usr/share/java/com.android.android-23.jar "$folder/android-23.jar"
fi
