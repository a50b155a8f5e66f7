"""Turning crops' hues, so that a network with few pictures learns shapes and not their colours."""

import dataclasses
import math
import random
from collections.abc import Callable

import cv2
import numpy as np

from ssd7_ffam_tf.training.pictures import Held, Picture
from ssd7_ffam_tf.training.pipeline import Augmentation

_GREY_AXIS = np.ones(3) / math.sqrt(3)


def with_any_hue(augmentation: Augmentation, share: float) -> Augmentation:
    """`augmentation`, with the hues of this share of its crops turned by a random angle."""

    def augment(draw: Callable[[], Held], rng: random.Random) -> Picture:
        crop = augmentation(draw, rng)
        if rng.random() >= share:
            return crop
        return dataclasses.replace(crop, pixels=turn_hues(crop.pixels, rng.uniform(-math.pi, math.pi)))

    return augment


def turn_hues(pixels: np.ndarray, radians: float) -> np.ndarray:
    """Greys stay. A third of a turn takes red to green."""
    rotation, _ = cv2.Rodrigues(_GREY_AXIS * radians)
    return cv2.transform(pixels, rotation)
