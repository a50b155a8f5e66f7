#!/usr/bin/env bash
# Installs MediaPipe into .tools/mediapipe, for test_mediapipe.py. It has an environment of its own because
# it wants absl-py 2, where tensorflow-model-optimization wants 1.
# It needs these Debian packages: libegl1 libgles2 libgl1 libglib2.0-0 util-linux
set -euo pipefail

version=1.5.0
folder="$(cd "$(dirname "$0")/../.." && pwd)/.tools/mediapipe"

if ! "$folder/bin/python" -c "import importlib.metadata as m; assert m.version('mediapipe') == '$version'" 2>/dev/null; then
  "${PYTHON:-python3}" -m venv --clear "$folder"
  "$folder/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile "mediapipe==$version"
fi
