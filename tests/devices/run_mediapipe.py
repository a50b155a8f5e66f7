"""Runs in MediaPipe's own environment: a JSON request on standard input, each picture's objects on output."""

import json
import sys

import mediapipe
import numpy as np
from mediapipe.tasks.python import BaseOptions, vision
from PIL import Image


def rows(detector, path):
    pixels = np.asarray(Image.open(path).convert("RGB"))
    for found in detector.detect(mediapipe.Image(mediapipe.ImageFormat.SRGB, pixels)).detections:
        box = found.bounding_box
        corners = [box.origin_x, box.origin_y, box.origin_x + box.width, box.origin_y + box.height]
        for category in found.categories:  # MediaPipe joins the classes that share a box
            yield {"box": corners, "score": category.score, "name": category.category_name}


request = json.load(sys.stdin)
options = vision.ObjectDetectorOptions(
    BaseOptions(model_asset_path=request["model"]), score_threshold=request["score_threshold"]
)
with vision.ObjectDetector.create_from_options(options) as detector:
    json.dump([list(rows(detector, path)) for path in request["pictures"]], sys.stdout)
