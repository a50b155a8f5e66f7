"""Changing crops' hues and tones, so that a network with few pictures learns shapes and not their colours."""

import dataclasses
import math
import random
from collections.abc import Callable

import cv2
import numpy as np

from ssd7_ffam_tf.training.pictures import Held, Picture
from ssd7_ffam_tf.training.pipeline import Augmentation

_GREY_AXIS = np.ones(3) / math.sqrt(3)
_LEVELS = np.arange(256)[None, :, None] / 255
_GREY_SHARE = 0.3  # of the crops whose tones are bent


def recoloured(augmentation: Augmentation, share: float) -> Augmentation:
    """`augmentation`, with the hues of `share` of its crops turned, and the tones of twice as many bent."""

    def augment(draw: Callable[[], Held], rng: random.Random) -> Picture:
        crop = augmentation(draw, rng)
        pixels = crop.pixels
        if rng.random() < share:
            pixels = turn_hues(pixels, rng.uniform(-math.pi, math.pi))
        if rng.random() < 2 * share:
            gammas = np.exp([rng.uniform(-0.3, 0.3) for _ in range(3)]) * math.exp(rng.uniform(-0.6, 0.6))
            pixels = bend_tones(pixels, gammas)
            if rng.random() < _GREY_SHARE:
                pixels = cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        return dataclasses.replace(crop, pixels=pixels)

    return augment


def turn_hues(pixels: np.ndarray, radians: float) -> np.ndarray:
    """Greys stay. A third of a turn takes red to green."""
    rotation, _ = cv2.Rodrigues(_GREY_AXIS * radians)
    return cv2.transform(pixels, rotation)


def bend_tones(pixels: np.ndarray, gammas: np.ndarray) -> np.ndarray:
    """Each channel, as a fraction of white, to its power in `gammas`."""
    return cv2.LUT(pixels, np.rint(255 * _LEVELS**gammas).astype(np.uint8))
