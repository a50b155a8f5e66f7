#!/usr/bin/env bash
# Installs Arm's Vela compiler into .tools/vela, for test_micro_devices.py.
# The tests also need these Debian packages: gcc g++ gcc-arm-none-eabi libnewlib-arm-none-eabi qemu-system-arm
set -euo pipefail

version=5.2.0
folder="$(cd "$(dirname "$0")/../.." && pwd)/.tools/vela"

if [ "$("$folder/bin/vela" --version 2>/dev/null)" != "$version" ]; then
  "${PYTHON:-python3}" -m venv --clear "$folder"
  "$folder/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile "ethos-u-vela==$version"
fi
