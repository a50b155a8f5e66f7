"""COCO's and VOC's average precision."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ssd7_ffam_tf.datasets.records import Sample
from ssd7_ffam_tf.metrics.matching import HIT, IGNORED, match
from ssd7_ffam_tf.runtime.detections import Detections

_COCO_RECALLS = np.linspace(0, 1, 101)
_VOC_RECALLS = np.arange(11) / 10
_AT_IOU_75 = 5


@dataclass(frozen=True)
class ClassScores:
    """One class's average precisions, as fractions. The first three are COCO's."""

    name: str
    boxes: int  # labelled, and not difficult
    ap50: float
    ap75: float
    ap50_95: float
    voc_ap: float  # the area under the whole curve (VOC2010 and later)
    voc_ap_11_point: float  # VOC2007


@dataclass(frozen=True)
class Scores:
    """Means over `per_class`, which leaves out the classes that have no labelled box; 0 if none has."""

    map50: float
    map75: float
    map50_95: float
    voc_map: float
    voc_map_11_point: float
    pictures: int
    per_class: tuple[ClassScores, ...]

    def to_dict(self) -> dict[str, Any]:
        per_class = [dataclasses.asdict(row) for row in self.per_class]
        return {**vars(self), "per_class": {row.pop("name"): row for row in per_class}}


def score(samples: Sequence[Sample], detections: Sequence[Detections], class_names: Sequence[str]) -> Scores:
    """Score one `Detections` a sample. Both sides' class ids index `class_names`. Every detection counts."""
    matches = [match(sample, found) for sample, found in zip(samples, detections, strict=True)]
    per_class = []
    if matches:
        # Equal scores, common in int8, keep the pictures' order, as in pycocotools.
        order = np.argsort(-np.concatenate([found.scores for found in detections]), kind="stable")
        class_ids = np.concatenate([found.class_ids for found in detections])[order]
        coco = np.concatenate([matched.coco for matched in matches])[order]
        voc = np.concatenate([matched.voc for matched in matches])[order]
        labelled = np.concatenate([sample.class_ids[~sample.difficult] for sample in samples])
        for class_id, boxes in zip(*np.unique(labelled, return_counts=True), strict=True):
            own = class_ids == class_id
            per_class.append(_score_class(class_names[class_id], int(boxes), coco[own], voc[own]))

    def mean(field: str) -> float:
        return sum(getattr(row, field) for row in per_class) / max(1, len(per_class))

    return Scores(
        map50=mean("ap50"),
        map75=mean("ap75"),
        map50_95=mean("ap50_95"),
        voc_map=mean("voc_ap"),
        voc_map_11_point=mean("voc_ap_11_point"),
        pictures=len(samples),
        per_class=tuple(per_class),
    )


def _score_class(name: str, boxes: int, coco: np.ndarray, voc: np.ndarray) -> ClassScores:
    by_iou = [_sampled(_precision_at_hits(outcomes), boxes, _COCO_RECALLS) for outcomes in coco.T]
    voc_precision = _precision_at_hits(voc)
    return ClassScores(
        name=name,
        boxes=boxes,
        ap50=by_iou[0],
        ap75=by_iou[_AT_IOU_75],
        ap50_95=sum(by_iou) / len(by_iou),
        voc_ap=float(voc_precision.sum() / boxes),
        voc_ap_11_point=_sampled(voc_precision, boxes, _VOC_RECALLS),
    )


def _precision_at_hits(outcomes: np.ndarray) -> np.ndarray:
    """For each hit among ranked outcomes, the best precision at its recall or beyond."""
    ranks = np.flatnonzero(outcomes[outcomes != IGNORED] == HIT) + 1
    precision = np.arange(1, len(ranks) + 1) / ranks
    return np.maximum.accumulate(precision[::-1])[::-1]


def _sampled(precision: np.ndarray, boxes: int, recalls: np.ndarray) -> float:
    reached = np.arange(1, len(precision) + 1) / boxes
    return float(np.append(precision, 0)[np.searchsorted(reached, recalls)].mean())
