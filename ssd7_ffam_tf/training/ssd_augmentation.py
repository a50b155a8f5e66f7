"""The paper's augmentation, which is SSD's: colour, zooming out, a crop by overlap, and a mirror."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from ssd7_ffam_tf.training.crops import GREY
from ssd7_ffam_tf.training.pictures import Held, Picture

_LEAST_OVERLAPS = (0.0, 0.1, 0.3, 0.5, 0.7, 0.9)
_TRIALS = 50


@dataclass(frozen=True)
class SsdAugmentation:
    size: tuple[int, int]
    any_orientation: bool = False
    mirror: bool = True

    def __call__(self, draw: Callable[[], Held], rng: random.Random) -> Picture:
        source = draw().picture
        whole = np.array(source.pixels.shape[1::-1], np.float64)
        zoom = rng.uniform(1, 4) if rng.random() < 0.5 else 1
        corner = -whole * (zoom - 1) * (rng.random(), rng.random())
        corner, extent = _choose_patch(corner, whole * zoom, source.boxes, rng)

        scaled = np.maximum(np.round(whole * self.size / extent), 1).astype(int)
        shift = np.round(-corner * scaled / whole)
        pixels = _distort_colour(
            cv2.resize(source.pixels, scaled.tolist(), interpolation=cv2.INTER_AREA), rng
        )
        pixels = cv2.warpAffine(pixels, np.column_stack([np.eye(2), shift]), self.size, borderValue=GREY)
        corners = source.boxes.reshape(-1, 2, 2) * scaled / whole + shift
        centres = corners.mean(axis=1)
        kept = ((centres > 0) & (centres < self.size)).all(axis=1)
        corners = corners[kept].clip(0, self.size)

        for axis, allowed in enumerate((self.mirror, self.any_orientation)):
            if allowed and rng.random() < 0.5:
                pixels = np.flip(pixels, 1 - axis)
                corners[..., axis] = self.size[axis] - corners[:, ::-1, axis]
        if self.any_orientation and self.size[0] == self.size[1] and rng.random() < 0.5:
            pixels, corners = pixels.swapaxes(0, 1), corners[..., ::-1]
        return Picture(pixels, corners.reshape(-1, 4).astype(np.float32), source.class_ids[kept])


def _choose_patch(
    corner: np.ndarray, extent: np.ndarray, boxes: np.ndarray, rng: random.Random
) -> tuple[np.ndarray, np.ndarray]:
    """The whole canvas, or a patch that overlaps some box by a randomly chosen least IoU."""
    least = rng.choice((None, *_LEAST_OVERLAPS))
    if least is None or not len(boxes):
        return corner, extent
    areas = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
    for _ in range(_TRIALS):
        scale = rng.uniform(0.3, 1)
        root = math.sqrt(np.clip(rng.uniform(0.5, 2), scale**2, scale**-2))
        size = extent * (scale * root, scale / root)
        start = corner + (extent - size) * (rng.random(), rng.random())
        shared = (
            (np.minimum(boxes[:, 2:], start + size) - np.maximum(boxes[:, :2], start)).clip(0).prod(axis=1)
        )
        if (shared / (areas + size.prod() - shared)).max() >= least:
            return start, size
    return corner, extent


def _distort_colour(pixels: np.ndarray, rng: random.Random) -> np.ndarray:
    def perhaps(centre: float, spread: float) -> float:
        return centre + rng.uniform(-spread, spread) * (rng.random() < 0.5)

    levels = np.arange(256)
    pixels = cv2.LUT(pixels, ((levels + perhaps(0, 32)) * perhaps(1, 0.5)).clip(0, 255).astype(np.uint8))
    # OpenCV's hue runs from 0 to 180.
    hue, saturation = (levels + round(perhaps(0, 18))) % 180, (levels * perhaps(1, 0.5)).clip(0, 255)
    table = np.dstack([hue, saturation, levels]).astype(np.uint8)
    return cv2.cvtColor(cv2.LUT(cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV), table), cv2.COLOR_HSV2RGB)
