"""Anchors, and SSD's coding of a box as offsets from one.

Anchors are (y, x, height, width) with the centre first, and offsets are in the same order: the one that
TFLite's detection operator reads. Boxes are (x1, y1, x2, y2) everywhere.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ssd7_ffam_tf.runtime.spec import AnchorLevel

CENTRE_SCALE = 10.0
SIZE_SCALE = 5.0
MAX_LOG_SIZE = 4.0  # keeps exp finite while a model is untrained


def make_anchors(levels: Sequence[AnchorLevel]) -> np.ndarray:
    """[anchors, 4] in input pixels, ordered by level, row, column and size, as the heads are."""
    parts = []
    for level in levels:
        columns, rows = level.grid
        anchors = np.empty((rows, columns, len(level.sizes), 4), np.float32)
        anchors[..., 0] = (np.arange(rows)[:, None, None] + 0.5) * level.step[1]
        anchors[..., 1] = (np.arange(columns)[:, None] + 0.5) * level.step[0]
        anchors[..., 2:] = np.array(level.sizes)[:, ::-1]
        parts.append(anchors.reshape(-1, 4))
    return np.concatenate(parts)


class Neighbourhood(NamedTuple):
    """A row for each anchor of the 3x3 cells round a point, on every level. Pairs are x, y.

    Its cell is `floor(point / step) + move`, and its number is `first + sum(cell * stride)`.
    """

    step: np.ndarray
    grid: np.ndarray
    move: np.ndarray
    stride: np.ndarray
    first: np.ndarray


def neighbourhood(levels: Sequence[AnchorLevel]) -> Neighbourhood:
    table, first = [], 0
    for level in levels:
        (columns, rows), per_cell = level.grid, len(level.sizes)
        stride = per_cell, per_cell * columns
        for right, down, anchor in np.ndindex(3, 3, per_cell):
            table.append((level.step, level.grid, (right - 1, down - 1), stride, first + anchor))
        first += columns * rows * per_cell
    return Neighbourhood(*(np.array(column, np.float32) for column in zip(*table, strict=True)))


def decode(offsets: Any, anchors: Any, xp: Any = np) -> Any:
    """Boxes [..., 4] from offsets. `xp` is the array library, so that training shares this code."""
    centre = anchors[..., :2] + offsets[..., :2] / CENTRE_SCALE * anchors[..., 2:]
    half = anchors[..., 2:] * xp.exp(xp.minimum(offsets[..., 2:] / SIZE_SCALE, MAX_LOG_SIZE)) / 2
    return xp.concatenate([(centre - half)[..., ::-1], (centre + half)[..., ::-1]], axis=-1)


def encode(boxes: Any, anchors: Any, xp: Any = np) -> Any:
    """Offsets [..., 4] that `decode` turns into `boxes`."""
    centre = ((boxes[..., :2] + boxes[..., 2:]) / 2)[..., ::-1]
    size = (boxes[..., 2:] - boxes[..., :2])[..., ::-1]
    shift = (centre - anchors[..., :2]) / anchors[..., 2:]
    return xp.concatenate([shift * CENTRE_SCALE, xp.log(size / anchors[..., 2:]) * SIZE_SCALE], axis=-1)
