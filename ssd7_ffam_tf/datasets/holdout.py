"""Choosing val for a set that has none.

A picture's name alone picks its side, so adding pictures moves none. Near-duplicates follow the first
of their group. The exceptions keep a small or lopsided set usable.
"""

import hashlib
import itertools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ssd7_ffam_tf.datasets.finder import fold
from ssd7_ffam_tf.datasets.records import Sample
from ssd7_ffam_tf.datasets.similarity import group_near_duplicates

VAL_SHARE = 0.15
_LEAST_SHARE, _MOST_SHARE = 0.05, 0.35
_MOST_BOXES_A_GROUP = 0.25  # a group with a larger share of all boxes is needed in train
_RUN_LENGTH = 16  # on average, of the runs that one long video is cut into
_STEPS = ((1 + math.sqrt(5)) / 2, math.sqrt(2), math.sqrt(3))


class _Group(NamedTuple):
    draw: float  # the lowest go to val
    samples: list[Sample]


def hold_out(samples: Sequence[Sample], thumbnails: Sequence[np.ndarray]) -> set[Sample]:
    """About 15% of `samples`, leaving every class in the rest."""
    order = sorted(range(len(samples)), key=lambda index: _frame_order(samples[index]))
    groups = _groups([samples[index] for index in order], np.array([thumbnails[index] for index in order]))
    val = _choose(groups, len(samples))
    # One short burst, or groups that each hold the last of a class: single pictures are all that is left.
    return val or _choose([_Group(_chance(_name(sample)), [sample]) for sample in samples], len(samples))


def _groups(samples: list[Sample], thumbnails: np.ndarray) -> list[_Group]:
    by_first: dict[int, list[Sample]] = defaultdict(list)
    group_of_original: dict[str, int] = {}
    for sample, first in zip(samples, group_near_duplicates(thumbnails).tolist(), strict=True):
        if ".rf." in sample.image_path.name:  # Roboflow's augmented copies of one picture
            first = group_of_original.setdefault(_name(sample), first)
        by_first[first].append(sample)
    groups = []
    most_boxes = _MOST_BOXES_A_GROUP * _count_boxes(samples)
    for group in by_first.values():
        if len(group) > max(0.5 * len(samples), _RUN_LENGTH):
            groups += _runs(group)
        else:
            is_last_resort = len(group) > 1 and _count_boxes(group) > most_boxes
            groups.append(_Group(_chance(_name(group[0])) + is_last_resort, group))
    return groups


def _count_boxes(samples: list[Sample]) -> int:
    return sum(len(sample.boxes) for sample in samples)


def _runs(frames: list[Sample]) -> list[_Group]:
    """Consecutive frames. Names pick the cuts, so that they stay when frames are added."""
    runs: list[_Group] = []
    for name, copies in itertools.groupby(frames, _name):
        cut, draw = divmod(_chance(name) * _RUN_LENGTH, 1)
        if cut == 0 or not runs:
            runs.append(_Group(draw, []))
        runs[-1].samples.extend(copies)
    return runs


def _choose(groups: list[_Group], total: int) -> set[Sample]:
    in_train = Counter(class_id for group in groups for class_id in _classes(group.samples))
    val: set[Sample] = set()
    has_boxes = False
    for draw, group in sorted(groups, key=lambda group: group.draw):
        classes = _classes(group)
        is_wanted = draw < VAL_SHARE or len(val) < _LEAST_SHARE * total
        fits = len(val) + len(group) <= (_MOST_SHARE if has_boxes else 0.5) * total
        if (
            (is_wanted or (classes and not has_boxes))
            and fits
            and all(in_train[each] > 1 for each in classes)
        ):
            val.update(group)
            in_train.subtract(classes)
            has_boxes |= bool(classes)
    return val if has_boxes else set()


def _classes(group: list[Sample]) -> set[int]:
    return {class_id for sample in group for class_id in sample.class_ids[~sample.difficult].tolist()}


def _name(sample: Sample) -> str:
    return fold(sample.image_path.stem).partition(".rf.")[0]


def _chance(name: str) -> float:
    """From 0 to 1. Numbers step it by irrational amounts, which spreads a series more evenly than a hash."""
    numbers = map(int, reversed(re.findall(r"\d{1,9}", name)))
    steps = (number * step for number, step in zip(numbers, itertools.cycle(_STEPS)))
    return (_hash(re.sub(r"\d", "", name)) + sum(steps)) % 1


def _hash(text: str) -> float:
    return int.from_bytes(hashlib.sha256(text.encode(errors="replace")).digest()[:4]) / 2**32


def _frame_order(sample: Sample) -> str:
    """Sorts `frame_9` before `frame_10`."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), fold(str(sample.image_path)))
