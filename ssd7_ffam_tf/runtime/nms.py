"""Greedy non-maximum suppression within each class.

OpenCV's loop compares each box with every kept one, which in a crowd takes longer than the network. So in a
crowd only boxes that lie in the same column of the picture are compared, and all of those at once.
"""

import cv2
import numpy as np

# Boxes are taken this many at a time, which bounds the pairs when all lie on top of each other.
_BLOCK = 1024
CROWD = 200  # boxes
# OpenCV keeps classes apart only where coordinates are positive, and a box can hang over the input's edge.
_POSITIVE = 2.0**20


def suppress(boxes: np.ndarray, scores: np.ndarray, class_ids: np.ndarray, max_iou: float) -> np.ndarray:
    """The rows to keep, best first. Of equal scores the earlier row wins."""
    if 0 < len(boxes) < CROWD:
        rectangles = boxes.astype(float)
        rectangles[:, 2:] -= rectangles[:, :2]
        rectangles[:, :2] += _POSITIVE
        best = cv2.dnn.NMSBoxesBatched(rectangles.tolist(), scores.tolist(), class_ids.tolist(), 0, max_iou)
        return np.asarray(best, int)
    ranked = np.argsort(-scores, kind="stable")
    kept = ranked[:0]
    for start in range(0, len(ranked), _BLOCK):
        rows = np.concatenate([kept, ranked[start : start + _BLOCK]])
        first, second = _overlapping_pairs(boxes.T.take(rows, 1).T, class_ids[rows], max_iou)
        kept = rows[_survivors(np.minimum(first, second), np.maximum(first, second), len(rows))]
    return kept


def _overlapping_pairs(
    boxes: np.ndarray, class_ids: np.ndarray, max_iou: float
) -> tuple[np.ndarray, np.ndarray]:
    shifts = class_ids * (float(boxes.max() - boxes.min()) + 1)  # lays the classes side by side
    order = np.argsort(boxes[:, 0] + shifts)
    x1, y1, x2, y2 = boxes.T.take(order, 1)
    shifts = shifts[order]
    # A later box that shares less than `max_iou` of this one's width cannot pass it.
    ends = np.searchsorted(x1 + shifts, x2 - max_iou * (x2 - x1) + shifts)
    starts = np.arange(1, len(boxes) + 1)
    counts = np.maximum(ends - starts, 0)
    a = np.repeat(starts - 1, counts)
    b = np.arange(len(a)) + np.repeat(starts + counts - np.cumsum(counts), counts)

    heights = np.minimum(y2.repeat(counts), y2.take(b)) - np.maximum(y1.repeat(counts), y1.take(b))
    touching = np.flatnonzero(heights > 0)
    a, b = a[touching], b[touching]
    shared = heights[touching] * (np.minimum(x2[a], x2[b]) - x1[b])
    areas = (x2 - x1) * (y2 - y1)
    (over,) = (shared > max_iou * (areas[a] + areas[b] - shared)).nonzero()
    return order[a[over]], order[b[over]]


def _survivors(better: np.ndarray, worse: np.ndarray, count: int) -> np.ndarray:
    """A box stays unless a better one that stays overlaps it. Each round settles one more link of a chain."""
    stays = np.ones(count, bool)
    while True:
        before, stays = stays, np.ones(count, bool)
        stays[worse.compress(before.take(better))] = False
        if (stays == before).all():
            return stays
