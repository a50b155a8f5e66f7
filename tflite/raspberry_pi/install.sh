#!/bin/sh
# Installs ssd7-ffam-tf from this checkout into ~/ssd7-ffam, on 64-bit Raspberry Pi OS.
set -eu

if [ "$(dpkg --print-architecture)" != arm64 ]; then
    echo "error: this needs 64-bit Raspberry Pi OS; LiteRT has no 32-bit build" >&2
    exit 1
fi

sudo apt-get update
sudo apt-get install -y --no-install-recommends python3-venv python3-picamera2 python3-tk
# Picamera2 comes from apt, so the environment has to see the system's packages.
python3 -m venv --system-site-packages "$HOME/ssd7-ffam"
# It also breaks under any NumPy but the system's.
numpy=$(python3 -c 'import numpy; print(numpy.__version__)')
"$HOME/ssd7-ffam/bin/pip" install "$(cd "$(dirname "$0")/../.." && pwd)" "numpy==$numpy"

echo "Installed. Try: ~/ssd7-ffam/bin/ssd7-ffam detect --model MODEL picamera"
