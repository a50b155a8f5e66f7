"""Precision and recall at a score threshold, and the threshold to suggest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ssd7_ffam_tf.datasets.records import Sample
from ssd7_ffam_tf.metrics.matching import FALSE_ALARM, HIT, match
from ssd7_ffam_tf.runtime.detections import Detections
from ssd7_ffam_tf.runtime.spec import ModelSpec

_CANDIDATES = np.arange(5, 91) / 100
_NEAR_BEST = 0.98


@dataclass(frozen=True)
class OperatingPoint:
    """What a threshold keeps, over all classes, at IoU 0.5."""

    threshold: float
    hits: int
    false_alarms: int
    misses: int

    @property
    def precision(self) -> float:
        return self.hits / max(1, self.hits + self.false_alarms)

    @property
    def recall(self) -> float:
        return self.hits / max(1, self.hits + self.misses)

    @property
    def f1(self) -> float:
        return 2 * self.hits / max(1, 2 * self.hits + self.false_alarms + self.misses)


def operating_points(
    samples: Sequence[Sample], detections: Sequence[Detections], thresholds: Sequence[float]
) -> list[OperatingPoint]:
    limits = np.array(thresholds, np.float32)[:, None]
    hits, false_alarms = np.zeros((2, len(thresholds)), int)
    for sample, found in zip(samples, detections, strict=True):
        outcomes = match(sample, found).coco[:, 0]
        hits += (found.scores[outcomes == HIT] >= limits).sum(axis=1)
        false_alarms += (found.scores[outcomes == FALSE_ALARM] >= limits).sum(axis=1)
    boxes = sum(int((~sample.difficult).sum()) for sample in samples)
    return [
        OperatingPoint(threshold, hit, false, boxes - hit)
        for threshold, hit, false in zip(thresholds, hits.tolist(), false_alarms.tolist(), strict=True)
    ]


def suggest_threshold(samples: Sequence[Sample], detections: Sequence[Detections]) -> float:
    """The middle one of the thresholds whose F1 is within 2% of the best.

    On a few pictures the very best threshold lies just under one box's score, and suits no other pictures.
    """
    f1 = np.array([point.f1 for point in operating_points(samples, detections, _CANDIDATES.tolist())])
    if not f1.any():
        return ModelSpec.score_threshold
    good = _CANDIDATES[f1 >= _NEAR_BEST * f1.max()]
    return float(good[len(good) // 2])
