"""Box voting: a kept box moves to the mean of the boxes that the cells round it give for the same object.

Training teaches about ten of those cells the same box, so their errors partly cancel, and a box that few of
them share is more often a false alarm. `export.voting_tail` and the firmware's decoder vote as this does.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ssd7_ffam_tf.runtime.anchors import neighbourhood
from ssd7_ffam_tf.runtime.spec import AnchorLevel, ModelSpec

# A voter's weight is its score times what is left of this, after each of its edges' distances from the kept
# box's is taken off, as a share of that box's side.
TOLERANCE = 0.6
# A score falls as the fourth root of the votes' weight, where that is under this many times the score.
QUORUM = 4.0
# Its odds are then multiplied by this, so that a threshold keeps about as many objects as with no vote.
LIFT = 1.4
# A coarse cell's centre is a corner of finer cells. This share of a cell keeps rounding from choosing one.
NUDGE = 0.01
# Where room is fixed, NMS keeps at least this many: the best box before the vote may not be the best after.
LEAST_ROOM = 16
TINY = 1e-9
_SIDES = np.tile(np.array([[-1, 0], [0, -1], [1, 0], [0, 1]], np.float32), 2)  # width, height, width, height


class Voters:
    """Finds the anchors round each box's centre. Past a map's edge, the cell at the edge stands in."""

    def __init__(self, levels: Sequence[AnchorLevel]) -> None:
        near = neighbourhood(levels)
        # All voters' columns and then all their rows lie on one axis: NumPy is slow on a short last one.
        across, down = 0.5 / near.step.T
        # Takes a box's corners to its centre, counted in each voter's cells.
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


def vote(
    boxes: np.ndarray, scores: np.ndarray, voters_boxes: np.ndarray, voters_scores: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """New `boxes` [N, 4] and `scores`, from voters' boxes [N * voters, 4] and scores [N, voters]."""
    shifts = (voters_boxes.T.reshape(4, *voters_scores.shape) - boxes.T[..., None]).swapaxes(0, 1)
    per_side = 1 / np.maximum(boxes @ _SIDES, TINY)
    weights = voters_scores * np.maximum(TOLERANCE - (per_side[:, None] @ np.abs(shifts))[:, 0], 0)
    totals = weights.sum(1) + TINY
    moved = boxes + (shifts @ weights[..., None])[..., 0] / totals[:, None]
    return moved, with_odds_times(scores * np.minimum(totals / (QUORUM * scores), 1) ** 0.25, LIFT)


def with_odds_times(scores: Any, factor: float) -> Any:
    return scores / (scores * (1 - 1 / factor) + 1 / factor)


def lowest_hopeful(threshold: float, spec: ModelSpec) -> float:
    """The lowest score that can reach `threshold` by the end."""
    return with_odds_times(threshold, 1 / LIFT) if spec.box_voting else threshold
