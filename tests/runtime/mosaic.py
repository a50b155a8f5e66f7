"""How much accuracy tiling costs: mAP50 on NWPU's pictures one by one, and pasted into one scene.

python -m tests.runtime.mosaic MODEL DATA SPLIT
"""

import dataclasses
import math
import sys

import numpy as np

from ssd7_ffam_tf import Detector, metrics
from ssd7_ffam_tf.datasets import load_dataset
from ssd7_ffam_tf.runtime.images import load_image


def paste(samples):
    """The pictures side by side at their own sizes, in rows, and the labels of the whole."""
    width = int(math.sqrt(sum(math.prod(sample.size) for sample in samples)) * 1.1)
    corners = []
    x = y = bottom = 0
    for sample in samples:
        if x and x + sample.size[0] > width:
            x, y = 0, bottom
        corners.append((x, y))
        x, bottom = x + sample.size[0], max(bottom, y + sample.size[1])
    scene = np.zeros((bottom, width, 3), np.uint8)
    for sample, (x, y) in zip(samples, corners, strict=True):
        scene[y : y + sample.size[1], x : x + sample.size[0]] = load_image(sample.image_path)
    boxes = [sample.boxes + np.float32(corner * 2) for sample, corner in zip(samples, corners, strict=True)]
    columns = {
        name: np.concatenate([getattr(sample, name) for sample in samples])
        for name in ("class_ids", "difficult", "crowd")
    }
    return scene, dataclasses.replace(samples[0], size=(width, bottom), boxes=np.vstack(boxes), **columns)


def separate_and_mosaic(model, data, split):
    dataset = load_dataset(str(data))
    samples = dataset.splits[split]
    scene, labels = paste(samples)
    found = Detector(model, score_threshold=0.01).detect(scene)
    return [
        metrics.score(truth, detections, dataset.class_names).map50
        for truth, detections in ((samples, metrics.detect_all(model, samples)), ([labels], [found]))
    ]


if __name__ == "__main__":
    print("mAP50 separate {:.1%}, mosaic {:.1%}".format(*separate_and_mosaic(*sys.argv[1:])))
