"""Box voting: a kept box moves to the mean of the boxes that the cells round it give for the same object.

Training teaches about ten of those cells the same box, and their errors partly cancel. The `litert` form
(`export.voting_tail`) and the firmware's decoder vote as this does.
"""

from collections.abc import Sequence

import numpy as np

from ssd7_ffam_tf.runtime.anchors import neighbourhood
from ssd7_ffam_tf.runtime.spec import AnchorLevel

# A voter's weight is its score times what is left of this, after each of its edges' distances from the kept
# box's is taken off, as a share of that box's side.
TOLERANCE = 0.6
# A coarse cell's centre is a corner of finer cells. This share of a cell keeps rounding from choosing one.
NUDGE = 0.01
TINY = 1e-9
_SIDES = np.tile(np.array([[-1, 0], [0, -1], [1, 0], [0, 1]], np.float32), 2)  # width, height, width, height


class Voters:
    """Finds the anchors round each box's centre. Past a map's edge, the cell at the edge stands in."""

    def __init__(self, levels: Sequence[AnchorLevel]) -> None:
        near = neighbourhood(levels)
        # All voters' columns and then all their rows lie on one axis: NumPy is slow on a short last one.
        across, down = 0.5 / near.step.T
        self._to_cells = np.tile(np.block([[across, 0 * down], [0 * across, down]]), (2, 1))
        self._move = near.move.T.ravel() + NUDGE
        self._last = near.grid.T.ravel() - 1
        self._stride = near.stride.T.ravel().astype(np.intp)
        self._first = near.first.astype(np.intp)

    def of(self, boxes: np.ndarray) -> np.ndarray:
        """Anchors' numbers, [boxes, voters]."""
        cells = np.minimum(np.maximum(boxes @ self._to_cells + self._move, 0), self._last).astype(np.intp)
        cells *= self._stride
        return cells[:, : len(self._first)] + cells[:, len(self._first) :] + self._first


def vote(boxes: np.ndarray, proposed: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """`boxes` [N, 4], moved by their voters' boxes [N * voters, 4] and scores for their class [N, voters]."""
    shifts = (proposed.T.reshape(4, *scores.shape) - boxes.T[..., None]).swapaxes(0, 1)  # [N, 4, voters]
    per_side = 1 / np.maximum(boxes @ _SIDES, TINY)
    weights = scores * np.maximum(TOLERANCE - (per_side[:, None] @ np.abs(shifts))[:, 0], 0)
    return boxes + (shifts @ weights[..., None])[..., 0] / (weights.sum(1, keepdims=True) + TINY)
