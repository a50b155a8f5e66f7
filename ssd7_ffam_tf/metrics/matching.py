"""Which of a picture's detections found a labelled box, by COCO's rule and by VOC's."""

from dataclasses import dataclass

import numpy as np

from ssd7_ffam_tf.datasets.records import Sample
from ssd7_ffam_tf.runtime.detections import Detections

COCO_IOUS = np.linspace(0.5, 0.95, 10)
FALSE_ALARM, HIT, IGNORED = 0, 1, 2
_PAIRS_AT_ONCE = 1 << 18  # bounds memory on a scene with thousands of objects


@dataclass(frozen=True, eq=False)
class Matches:
    """Each detection's outcome (FALSE_ALARM, HIT or IGNORED), in the order of the detections."""

    coco: np.ndarray  # [detections, 10]: at each of COCO_IOUS
    voc: np.ndarray  # [detections]: at IoU 0.5
    found: np.ndarray  # [labelled boxes] bool: hit at IoU 0.5, by COCO's rule


def match(sample: Sample, detections: Detections) -> Matches:
    """Detections claim boxes of their own class, highest score first.

    COCO's take the closest box that is still free. VOC's take the closest box, and are false alarms if it is
    taken. A difficult box or a crowd absorbs any number of detections.
    """
    rows, columns, overlaps = _overlapping_pairs(sample, detections)
    lost_scores = -detections.scores[rows]
    is_difficult = sample.difficult.tolist()

    # One bit for each IoU threshold, so that a single pass over the pairs settles all ten.
    reached = (1 << np.searchsorted(COCO_IOUS, overlaps, side="right")) - 1
    hit, ignored = [0] * len(detections.scores), [0] * len(detections.scores)
    taken = [0] * len(is_difficult)
    order = np.lexsort((-columns, -overlaps, sample.difficult[columns], rows, lost_scores))
    for row, column, bits in np.stack([rows, columns, reached], axis=1)[order].tolist():
        bits &= ~hit[row]
        if is_difficult[column]:
            ignored[row] |= bits
        else:
            hit[row] |= bits & ~taken[column]
            taken[column] |= bits

    order = np.lexsort((columns, -overlaps, rows, lost_scores))
    closest = order[np.diff(rows[order], prepend=-1) != 0]
    voc = np.full(len(detections.scores), FALSE_ALARM, np.int8)
    voc[rows[closest[np.unique(columns[closest], return_index=True)[1]]]] = HIT
    voc[rows[closest[sample.difficult[columns[closest]]]]] = IGNORED
    return Matches(
        coco=HIT * _unpack(hit) + IGNORED * _unpack(ignored), voc=voc, found=_unpack(taken)[:, 0] > 0
    )


def _unpack(bits: list[int]) -> np.ndarray:
    return (np.array(bits, np.int16)[:, None] >> np.arange(len(COCO_IOUS), dtype=np.int16) & 1).astype(
        np.int8
    )


def _overlapping_pairs(sample: Sample, detections: Detections) -> tuple[np.ndarray, ...]:
    """Detection index, labelled box index and overlap, of each same-class pair that reaches IoU 0.5."""
    step = max(1, _PAIRS_AT_ONCE // max(1, len(sample.boxes)))
    parts = []
    for start in range(0, max(1, len(detections.scores)), step):
        rows, columns = np.nonzero(detections.class_ids[start : start + step, None] == sample.class_ids)
        rows += start
        overlaps = _overlap(detections.boxes[rows], sample.boxes[columns], sample.crowd[columns])
        close = overlaps >= COCO_IOUS[0]
        parts.append((rows[close], columns[close], overlaps[close]))
    return tuple(map(np.concatenate, zip(*parts, strict=True)))


def _overlap(detected: np.ndarray, labelled: np.ndarray, crowd: np.ndarray) -> np.ndarray:
    """IoU, row by row; against a crowd, the share of the detection that lies inside it."""
    a, b = detected.T.astype(np.float64), labelled.T.astype(np.float64)
    common = np.maximum(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0).prod(axis=0)
    whole = (a[2:] - a[:2]).prod(axis=0) + np.where(crowd, 0, (b[2:] - b[:2]).prod(axis=0) - common)
    return common / np.maximum(whole, 1e-12)
