"""Scoring a model file on labelled pictures."""

import contextlib
import dataclasses
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from ssd7_ffam_tf.datasets.records import SPLITS, Dataset, Sample
from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.metrics.average_precision import Scores, score
from ssd7_ffam_tf.metrics.threshold import OperatingPoint, operating_points
from ssd7_ffam_tf.runtime.detections import Detections
from ssd7_ffam_tf.runtime.detector import Detector
from ssd7_ffam_tf.runtime.parallel import map_pictures
from ssd7_ffam_tf.runtime.tiles import TileMode

SCORING_THRESHOLD = 0.01


@dataclass(frozen=True)
class Evaluation:
    split: str
    scores: Scores
    at_threshold: OperatingPoint  # the model's own threshold
    classes_not_in_model: tuple[str, ...]  # labelled in the data, and left out of the scores

    def to_dict(self) -> dict[str, Any]:
        point = self.at_threshold
        return {
            "split": self.split,
            **self.scores.to_dict(),
            "at_threshold": {**vars(point), "precision": point.precision, "recall": point.recall},
            "classes_not_in_model": list(self.classes_not_in_model),
        }


def detect_all(
    model_path: str | Path, samples: Sequence[Sample], tile: TileMode = "off", progress: bool = False
) -> list[Detections]:
    """Each picture's detections down to SCORING_THRESHOLD, on every core."""
    detector = Detector(model_path, score_threshold=SCORING_THRESHOLD, threads=1, tile=tile)
    outcomes = map_pictures(lambda sample: detector.detect(sample.image_path), samples, lambda s: s.size)
    hidden = None if progress else True  # with None, tqdm shows the bar only on a terminal
    bar = tqdm(outcomes, total=len(samples), unit="picture", leave=False, disable=hidden)
    with contextlib.closing(outcomes), bar:
        return list(bar)


def scoring_detector(model: str | Path, tile: TileMode | None = None) -> Detector:
    """By default one inference a picture, unless the model has only seen pieces of its pictures."""
    detector = Detector(model, tile=tile or "off")
    return Detector(model, tile="auto") if detector.spec.trained_on_pieces and not tile else detector


def evaluate(
    detector: Detector, dataset: Dataset, split: str | None = None, progress: bool = False
) -> Evaluation:
    """Score `detector`'s model on `split`: by default the first of test, val and train that has boxes."""
    split, samples = _choose_split(dataset, split)
    in_model = _match_classes(dataset.class_names, detector.class_names)
    labelled = np.unique(np.concatenate([sample.class_ids[~sample.difficult] for sample in samples]))
    unknown = tuple(dataset.class_names[class_id] for class_id in labelled if in_model[class_id] < 0)
    if len(unknown) == len(labelled):
        raise InputError(
            f"the model and the data have no class name in common: the model has "
            f"{_some(detector.class_names)}; the data has {_some(unknown)}"
        )
    samples = [_relabel(sample, in_model) for sample in samples]
    detections = detect_all(detector.model_path, samples, detector.tile, progress)
    # Data that never labels a class cannot tell whether its detections are right.
    judged = [found[np.isin(found.class_ids, in_model)] for found in detections]
    (point,) = operating_points(samples, judged, [detector.score_threshold])
    return Evaluation(split, score(samples, detections, detector.class_names), point, unknown)


def _choose_split(dataset: Dataset, split: str | None) -> tuple[str, Sequence[Sample]]:
    splits = {name: dataset.splits[name] for name in reversed(SPLITS)}
    splits["all"] = tuple(sample for name in SPLITS for sample in splits[name])
    usable = [name for name, samples in splits.items() if any((~s.difficult).any() for s in samples)]
    if not usable:
        raise InputError("the data has no labelled box to score against")
    if split is not None and split not in usable:
        raise InputError(f"the data has no labelled box in a {split} split; choose from {', '.join(usable)}")
    return split or usable[0], splits[split or usable[0]]


def _match_classes(data_names: Sequence[str], model_names: Sequence[str]) -> np.ndarray:
    """Each data class's id in the model, or -1. "Storage_Tank" is "storage tank", unless ambiguous."""

    def loose(name: str) -> str:
        return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFC", name.strip()).casefold())

    exact = {name: class_id for class_id, name in enumerate(model_names)}
    alike: dict[str, int] = {}
    for class_id, name in enumerate(model_names):
        alike[loose(name)] = -1 if loose(name) in alike else class_id
    return np.array([exact.get(name, alike.get(loose(name), -1)) for name in data_names], np.int32)


def _relabel(sample: Sample, in_model: np.ndarray) -> Sample:
    class_ids = in_model[sample.class_ids]
    known = class_ids >= 0
    return dataclasses.replace(
        sample,
        boxes=sample.boxes[known],
        class_ids=class_ids[known],
        difficult=sample.difficult[known],
        crowd=sample.crowd[known],
    )


def _some(names: Sequence[str], most: int = 12) -> str:
    return ", ".join(map(repr, names[:most])) + (f" and {len(names) - most} more" if names[most:] else "")
