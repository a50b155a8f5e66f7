"""Print a line whenever the objects in front of a camera change. A start for your own program.

python watch.py MODEL [picamera | camera:0]
"""

import argparse
from collections import Counter

from ssd7_ffam_tf import Detector, cli
from ssd7_ffam_tf.runtime.cameras import Camera


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a .tflite file or a released model's name")
    parser.add_argument("camera", nargs="?", default="picamera")
    flags = parser.parse_args()

    detector = Detector(flags.model, threads=3)  # the fourth core reads the camera
    before = None
    with Camera(flags.camera, size=(640, 480)) as camera:
        for frame in camera:
            now = Counter(detector.detect(frame.pixels).class_names)
            if now != before:
                print(f"{frame.seconds:.1f} s: {dict(now)}", flush=True)
            before = now


if __name__ == "__main__":
    cli.run(main)
