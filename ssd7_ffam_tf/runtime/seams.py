"""Making one box of an object that several tiles saw, whole or in part."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ssd7_ffam_tf.runtime.detections import Detections

# A box centred within this share of the overlap from a seam is left to the neighbour, which sees more of it.
MARGIN = 0.4
# A box's side within this share of the overlap from a seam may be where the tile ends, not the object.
CUT_DISTANCE = 0.1
SAME_OBJECT_IOU = 0.5
_OUTWARD = np.array([-1, -1, 1, 1], np.float32)


class Tile(NamedTuple):
    window: tuple[int, int, int, int]  # x1 y1 x2 y2 in the scene
    found: Detections  # in the tile's own pixels


class _View(NamedTuple):
    window: np.ndarray
    rows: np.ndarray  # its boxes, among those of all tiles


def merge_tiles(grid: Sequence[Sequence[Tile]], overlap: int) -> Detections:
    """The objects of rows of tiles, in the scene's pixels, best first.

    Only tiles that overlap are compared, so the time grows with the area and no faster.
    """
    scene = np.array([0, 0, *grid[-1][-1].window[2:]])
    views = {}
    parts = []
    count = 0
    for row, tiles in enumerate(grid):
        for column, (corners, found) in enumerate(tiles):
            window = np.array(corners, np.float32)
            seams = np.where(window == scene, _OUTWARD * np.inf, window)
            boxes = found.boxes + window[[0, 1, 0, 1]]
            centres = (boxes + boxes[:, [2, 3, 0, 1]]) / 2
            own = ((seams - centres) * _OUTWARD >= MARGIN * overlap).all(axis=1)
            cut = (seams - boxes[own]) * _OUTWARD < CUT_DISTANCE * overlap
            parts.append((boxes[own], found.scores[own], found.class_ids[own], cut))
            views[row, column] = _View(window, np.arange(count, count + len(cut)))
            count += len(cut)
    boxes, scores, class_ids, cut = map(np.concatenate, zip(*parts, strict=True))

    twins = defaultdict(list)
    for first, second in _neighbours(views):
        for a, b in _same_objects(first, second, boxes, class_ids):
            twins[a].append(b)
            twins[b].append(a)

    order = np.argsort(-scores, kind="stable")
    kept = np.ones(count, bool)
    settled = np.zeros(count, bool)
    was_cut = np.logical_or.reduce(cut, axis=1)
    for best in filter(twins.__contains__, order.tolist()):
        if settled[best]:
            continue
        settled[best] = True
        pieces = [best]
        for piece in pieces:
            for twin in sorted(twins[piece], key=lambda row: -scores[row]):
                # A chain of whole boxes could lead to the next object in a crowd.
                if settled[twin] or not (piece == best or was_cut[piece] or was_cut[twin]):
                    continue
                settled[twin], kept[twin] = True, False
                # Where the tile cut the object off, the twin shows how it goes on.
                longer = cut[best] & ((boxes[twin] - boxes[best]) * _OUTWARD > 0)
                boxes[best, longer], cut[best, longer] = boxes[twin, longer], cut[twin, longer]
                pieces.append(twin)
        if not was_cut[best]:
            # Whole views vote: keeping the highest score would give a false alarm several chances.
            whole = [piece for piece in pieces if not was_cut[piece]]
            boxes[best], scores[best] = (
                np.average(boxes[whole], 0, scores[whole].astype(float) + 1e-6),
                scores[whole].mean(),
            )
    order = np.argsort(-scores, kind="stable")
    return Detections(boxes, scores, class_ids)[order[kept[order]]]


def _neighbours(views: dict[tuple[int, int], _View]) -> Iterator[tuple[_View, _View]]:
    # Evenly spread tiles can reach the next but one.
    steps = [step for step in itertools.product(range(3), range(-2, 3)) if step > (0, 0)]
    for (row, column), view in views.items():
        for down, right in steps if len(view.rows) else ():
            other = views.get((row + down, column + right))
            if other is not None and len(other.rows):
                yield view, other


def _same_objects(first: _View, second: _View, boxes: np.ndarray, class_ids: np.ndarray) -> list[list[int]]:
    """Pairs of rows that agree inside the area that both tiles see."""
    low = np.maximum(first.window[:2], second.window[:2])
    high = np.minimum(first.window[2:], second.window[2:])
    if (high <= low).any():
        return []

    def shared_parts(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        starts, ends = np.maximum(boxes[rows, :2], low), np.minimum(boxes[rows, 2:], high)
        inside = (ends > starts).all(axis=1)
        return rows[inside], starts[inside], ends[inside]

    rows_a, starts_a, ends_a = shared_parts(first.rows)
    rows_b, starts_b, ends_b = shared_parts(second.rows)
    a, b = np.nonzero(class_ids[rows_a, None] == class_ids[rows_b])
    if len(a) == 0:
        return []
    both = (np.minimum(ends_a[a], ends_b[b]) - np.maximum(starts_a[a], starts_b[b])).clip(0).prod(axis=1)
    either = (ends_a - starts_a).prod(axis=1)[a] + (ends_b - starts_b).prod(axis=1)[b] - both
    return np.stack([rows_a[a], rows_b[b]], axis=1)[both > SAME_OBJECT_IOU * either].tolist()
