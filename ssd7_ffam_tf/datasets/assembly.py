"""From labels and pictures to the splits of a Dataset."""

import itertools
from collections import defaultdict
from pathlib import Path

import numpy as np

from ssd7_ffam_tf.datasets.finder import fold
from ssd7_ffam_tf.datasets.findings import Findings
from ssd7_ffam_tf.datasets.holdout import hold_out
from ssd7_ffam_tf.datasets.labels import Box
from ssd7_ffam_tf.datasets.limits import MAX_BOXES_A_PICTURE, MAX_CLASSES
from ssd7_ffam_tf.datasets.mending import mend_boxes
from ssd7_ffam_tf.datasets.own_splits import OwnSplits
from ssd7_ffam_tf.datasets.pairing import Reading
from ssd7_ffam_tf.datasets.pictures import Header, copies_among, read_headers, read_thumbnails
from ssd7_ffam_tf.datasets.records import SPLITS, Dataset, Sample
from ssd7_ffam_tf.errors import InputError


def assemble(reading: Reading, own: OwnSplits, decode_up_to: float) -> Dataset:
    """What goes wrong is added to the reading's findings. A set of up to `decode_up_to` bytes is decoded."""
    findings = reading.findings
    headers = read_headers(sorted(reading.entries, key=str), findings)
    boxes = {}
    for picture, header in headers.items():
        entry = reading.entries[picture][0]
        if len(entry.boxes) > MAX_BOXES_A_PICTURE:
            findings.faults.append(
                f"{entry.file}: {picture.name} has {len(entry.boxes):,} boxes; "
                f"the limit is {MAX_BOXES_A_PICTURE:,}"
            )
        else:
            boxes[picture] = mend_boxes(entry, picture, header, findings)
    class_names = _class_names(reading, {box.class_name for each in boxes.values() for box in each})
    ids = {name: class_id for class_id, name in enumerate(class_names)}

    members = _members(list(boxes), own, headers, findings)
    own_splits = tuple(split for split in SPLITS if members[split] and split in own.names)
    to_part = [] if members["val"] else members["train"]
    decode_all = sum(header.byte_count for header in headers.values()) <= decode_up_to
    doubtful = [picture for picture, header in headers.items() if decode_all or not header.ends_well]
    to_decode = list(dict.fromkeys([*to_part, *doubtful]))
    thumbnails = read_thumbnails(to_decode, findings)
    damaged = set(to_decode) - thumbnails.keys()

    splits = {
        split: [
            _sample(each, headers[each], boxes[each], ids) for each in members[split] if each not in damaged
        ]
        for split in SPLITS
    }
    if to_part and (train := splits["train"]):
        val = hold_out(train, [thumbnails[sample.image_path] for sample in train])
        splits["train"] = [sample for sample in train if sample not in val]
        splits["val"] = [sample for sample in train if sample in val]
    _note_leaks(splits, headers, findings)
    if not findings.faults:
        for split in ("train", "val"):
            if not splits[split]:
                findings.note("splits with no pictures", split)
        _note_classes(class_names, splits["train"], findings)
    frozen = {split: tuple(samples) for split, samples in splits.items()}
    return Dataset(class_names, frozen, format=reading.format.name, own_splits=own_splits)


def _class_names(reading: Reading, used: set[str]) -> tuple[str, ...]:
    declared = [name for name in reading.declared_classes if name in used or reading.format.numbers_classes]
    others = sorted(used.difference(declared), key=lambda name: name.zfill(9) if name.isdecimal() else name)
    if len(declared) + len(others) > MAX_CLASSES:
        raise InputError(
            f"the labels have {len(declared) + len(others):,} classes; the limit is {MAX_CLASSES:,}"
        )
    return (*declared, *others)


def _members(
    pictures: list[Path], own: OwnSplits, headers: dict[Path, Header], findings: Findings
) -> dict[str, list[Path]]:
    members = {split: [each for each in pictures if split in own.members.get(each, ())] for split in SPLITS}
    loose = [picture for picture in pictures if picture not in own.members]
    copies = copies_among(loose, set(pictures) & own.members.keys(), headers)
    for picture in loose:
        if picture in copies:
            findings.note("copies, outside the splits, of pictures in a split, left out", picture)
        elif own.train_is_listed:
            findings.note("labelled pictures that no split lists, left out", picture)
        else:
            members["train"].append(picture)
    if members["val"] and members["val"] == members["train"]:
        findings.note("val is the same as train, so 15% of it is held out instead", members["val"][0].parent)
        members["val"] = []
    return members


def _sample(picture: Path, header: Header, boxes: list[Box], ids: dict[str, int]) -> Sample:
    return Sample(
        picture,
        header.size,
        np.array([box.corners for box in boxes], np.float32).reshape(-1, 4),
        np.array([ids[box.class_name] for box in boxes], np.int32),
        np.array([box.difficult for box in boxes], bool),
        np.array([box.crowd for box in boxes], bool),
    )


def _note_leaks(splits: dict[str, list[Sample]], headers: dict[Path, Header], findings: Findings) -> None:
    paths = {split: [sample.image_path for sample in samples] for split, samples in splits.items()}
    for first, second in itertools.combinations(SPLITS, 2):
        for picture, twin in copies_among(paths[second], paths[first], headers).items():
            where = picture if twin == picture else f"{picture} (same as {twin.name})"
            findings.note(f"pictures in both {first} and {second}", where)


def _note_classes(class_names: tuple[str, ...], train: list[Sample], findings: Findings) -> None:
    spellings = defaultdict(list)
    for name in class_names:
        spellings[fold(name).replace("_", " ").replace("-", " ")].append(repr(name))
    for names in spellings.values():
        if len(names) > 1:
            findings.note("class names that look like one class, kept apart", " and ".join(names))
    trained = {class_id for sample in train for class_id in sample.class_ids.tolist()}
    for class_id, name in enumerate(class_names):
        if class_id not in trained:
            findings.note("classes with no boxes in train", name)
