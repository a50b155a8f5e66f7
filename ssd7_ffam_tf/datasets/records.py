"""The record that every reader gives."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

SPLITS = ("train", "val", "test")


@dataclass(frozen=True, eq=False)
class Sample:
    """One picture and its labels. Boxes lie inside the upright picture and have an area."""

    image_path: Path
    size: tuple[int, int]  # width, height of the upright picture
    boxes: np.ndarray  # [N, 4] float32: x1 y1 x2 y2 in pixels
    class_ids: np.ndarray  # [N] int32, into Dataset.class_names
    difficult: np.ndarray  # [N] bool: neither a miss nor a false alarm; true for crowds too
    crowd: np.ndarray  # [N] bool: a region of many objects (COCO's iscrowd)


@dataclass(frozen=True, eq=False)
class Dataset:
    class_names: tuple[str, ...]
    splits: Mapping[str, tuple[Sample, ...]]  # every name in SPLITS; a split may be empty
    problems: tuple[str, ...] = ()  # what was mended or looks wrong, each with its file
    format: str = ""  # of the labels, such as "Pascal VOC"
    own_splits: tuple[str, ...] = (
        SPLITS  # the splits that the set itself names; any other val is held out here
    )
