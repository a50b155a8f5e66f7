"""Fitting a picture to a model's input, and finding the way back."""

from dataclasses import dataclass

import cv2
import numpy as np

from ssd7_ffam_tf.runtime.images import ImageSource, Picture, open_picture
from ssd7_ffam_tf.runtime.spec import ModelSpec

PAD_VALUE = 128
# Halving a JPEG to a little too small and enlarging it is quicker. Below this, small networks lose accuracy.
LEAST_DETAIL = 0.9


@dataclass(frozen=True)
class Placement:
    """A picture of `picture_size` fills `fitted_size` at the input's top left. Both are (width, height)."""

    picture_size: tuple[int, int]
    fitted_size: tuple[int, int]

    def to_picture(self, boxes: np.ndarray) -> np.ndarray:
        """Boxes [N, 4] in input pixels as boxes in the picture's pixels, clipped to the picture."""
        limits = np.array(self.picture_size * 2, np.float32)
        scaled = boxes * (limits / np.array(self.fitted_size * 2, np.float32))
        return np.minimum(np.maximum(scaled, 0), limits)


def place(picture_size: tuple[int, int], spec: ModelSpec) -> Placement:
    if spec.resize == "stretch":
        return Placement(picture_size, spec.input_size)
    width, height = picture_size
    scale = min(spec.input_size[0] / width, spec.input_size[1] / height)
    return Placement(picture_size, (max(1, round(width * scale)), max(1, round(height * scale))))


def pad(fitted: np.ndarray, input_size: tuple[int, int]) -> np.ndarray:
    """`fitted` at the top left of a new mid-grey input."""
    below, right = input_size[1] - fitted.shape[0], input_size[0] - fitted.shape[1]
    return cv2.copyMakeBorder(
        fitted, 0, below, 0, right, cv2.BORDER_CONSTANT, value=(PAD_VALUE, PAD_VALUE, PAD_VALUE)
    )


def fit(picture: Picture, spec: ModelSpec) -> tuple[np.ndarray, Placement]:
    """The model's input, [height, width, 3] uint8, and where the picture lies in it."""
    placement = place(picture.size, spec)
    return pad(picture.pixels(placement.fitted_size, LEAST_DETAIL), spec.input_size), placement


def load_input(source: ImageSource, spec: ModelSpec) -> tuple[np.ndarray, Placement]:
    with open_picture(source) as picture:
        return fit(picture, spec)
