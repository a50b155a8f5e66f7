"""Large scenes: when to cut one into tiles, at what scale, and where."""

import dataclasses
import math
from collections.abc import Callable
from typing import Literal

import numpy as np

from ssd7_ffam_tf.runtime.detections import Detections
from ssd7_ffam_tf.runtime.images import Picture
from ssd7_ffam_tf.runtime.letterbox import Placement, pad, place
from ssd7_ffam_tf.runtime.seams import Tile, merge_tiles
from ssd7_ffam_tf.runtime.spec import ModelSpec

TileMode = Literal["auto", "on", "off"]
TILE_MODES = ("auto", "on", "off")

OVERLAP = 0.3  # of the input's shorter side
# Training varies the scale, so a model bears objects this many times smaller than usual.
TOLERATED_SHRINK = 1.3
# More than cameras and phones give: such a picture is a scene, whatever the model was trained on.
SCENE_PIXELS = 70_000_000


def shrink(picture_size: tuple[int, int], input_size: tuple[int, int]) -> float:
    """How many times smaller a picture gets to fit the input."""
    return max(picture_size[0] / input_size[0], picture_size[1] / input_size[1])


def excess(picture_size: tuple[int, int], spec: ModelSpec) -> float:
    """How many times more a picture must shrink than any that the model is known to handle."""
    known = max(shrink(spec.largest_picture_size, spec.input_size), _usual_shrink(spec) * TOLERATED_SHRINK)
    return shrink(picture_size, spec.input_size) / known


def needs_tiles(picture_size: tuple[int, int], spec: ModelSpec, mode: TileMode) -> bool:
    if mode == "auto":
        is_scene = spec.fixed_scale or picture_size[0] * picture_size[1] > SCENE_PIXELS
        return is_scene and excess(picture_size, spec) > 1
    return mode == "on" and shrink(picture_size, spec.input_size) > _usual_shrink(spec)


def detect_in_tiles(
    picture: Picture, spec: ModelSpec, detect: Callable[[np.ndarray, Placement], Detections]
) -> Detections:
    """Scale the picture as the usual training picture was, and `detect` in overlapping inputs."""
    usual = place(_usual_size(spec), dataclasses.replace(spec, input_size=_trained_size(spec)))
    width, height = (
        # Never past twice the size: a model trained on thumbnails would fill the memory.
        max(1, round(side * min(fitted / whole, 2)))
        for side, fitted, whole in zip(picture.size, usual.fitted_size, usual.picture_size, strict=True)
    )
    scene = picture.pixels((width, height))
    overlap = round(OVERLAP * min(spec.input_size))

    def look(left: int, top: int) -> Tile:
        part = scene[top : top + spec.input_size[1], left : left + spec.input_size[0]]
        size = part.shape[1], part.shape[0]
        found = detect(pad(part, spec.input_size), Placement(size, size))
        return Tile((left, top, left + size[0], top + size[1]), found)

    lefts = tile_starts(width, spec.input_size[0], overlap)
    grid = [[look(left, top) for left in lefts] for top in tile_starts(height, spec.input_size[1], overlap)]
    found = merge_tiles(grid, overlap)
    boxes = Placement(picture.size, (width, height)).to_picture(found.boxes)
    return Detections(boxes, found.scores, found.class_ids, spec.class_names, picture.size)


def tile_starts(length: int, tile: int, overlap: int) -> list[int]:
    """The fewest evenly spread tiles that cover `length` and share `overlap` or more."""
    if length <= tile:
        return [0]
    steps = math.ceil((length - tile) / (tile - overlap))
    return [(length - tile) * step // steps for step in range(steps + 1)]


def _usual_shrink(spec: ModelSpec) -> float:
    return shrink(_usual_size(spec), _trained_size(spec))


def _trained_size(spec: ModelSpec) -> tuple[int, int]:
    return spec.trained_input_size or spec.input_size


def _usual_size(spec: ModelSpec) -> tuple[int, int]:
    return spec.median_picture_size if min(spec.median_picture_size) else spec.input_size
