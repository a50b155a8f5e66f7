"""From a folder's files to one format's labels, their pictures and the set's own splits."""

import functools
from collections.abc import Callable
from pathlib import Path

from ssd7_ffam_tf.datasets.finder import PictureFinder
from ssd7_ffam_tf.datasets.findings import Findings
from ssd7_ffam_tf.datasets.formats import nwpu
from ssd7_ffam_tf.datasets.formats.catalogue import NWPU, YOLO, Format
from ssd7_ffam_tf.datasets.formats.yolo_project import YoloProject
from ssd7_ffam_tf.datasets.labels import Entry
from ssd7_ffam_tf.datasets.listing import Listing
from ssd7_ffam_tf.datasets.own_splits import OwnSplits, find_own_splits
from ssd7_ffam_tf.datasets.pairing import Reading, read_labels
from ssd7_ffam_tf.datasets.recognition import recognise
from ssd7_ffam_tf.errors import InputError

_NEARLY_ALL = 0.9


def choose_labels(listing: Listing, project: YoloProject) -> tuple[Reading, OwnSplits]:
    finder = PictureFinder(listing.pictures)
    files = recognise(listing, finder)
    if not files:
        raise InputError(
            f"{listing.chosen or listing.root}: no labels found. Pass the folder that holds them, "
            "in one of these formats: Pascal VOC, COCO JSON, YOLO, LabelMe, CVAT XML, CSV or NWPU"
        )
    if not listing.pictures:
        raise InputError(
            f"{listing.root}: there are labels here but no pictures; pass their folder as --images"
        )
    if NWPU in files:
        finder = PictureFinder(picture for picture in listing.pictures if not nwpu.is_negative(picture))

    @functools.cache
    def read(format: Format) -> Reading:
        return read_labels(format, files[format], finder, project)

    def covered(format: Format) -> set[Path]:
        if format.file_a_picture:  # known without reading them
            by_stem = {picture for file in files[format] for picture in finder.with_stem(file.stem)[:1]}
            if by_stem:
                return by_stem
        return set(read(format).entries)

    if len(files) > 1:  # such as Label Studio's notes.json, which starts as COCO does
        files = {
            each: files[each] for each in files if each.file_a_picture or not read(each).is_empty
        } or files
    coverage = {format: covered(format) for format in files} if len(files) > 1 else {}
    most = max(map(len, coverage.values()), default=0)
    reading = read(next(each for each in files if len(coverage.get(each, ())) >= _NEARLY_ALL * most))
    findings = reading.findings
    if not (reading.entries or findings.faults or reading.is_empty):
        raise InputError(
            f"{files[reading.format][0]}: none of the pictures that the {reading.format.name} labels name is "
            f"in {listing.pictures[0].parent}; pass their folder as --images"
        )

    others = [each for each in coverage if each != reading.format]
    for other in others:
        if coverage[other] or not other.file_a_picture:
            for file in files[other]:
                findings.note(f"{other.name} files, not used beside the {reading.format.name} labels", file)
    labelled_otherwise = set().union(*(coverage[each] for each in others if each.file_a_picture))
    if not findings.faults:  # or a picture whose labels have a fault would count as having none
        _add_backgrounds(reading, listing, project, labelled_otherwise)

    splits = find_own_splits(reading, listing, project, findings)
    if len(splits.names) < 2:
        shared = [each for each in others if not each.file_a_picture]
        splits = _borrowed_splits(reading, shared, read, listing, project) or splits
    return reading, splits


def _add_backgrounds(reading: Reading, listing: Listing, project: YoloProject, skip: set[Path]) -> None:
    """Pictures with no label file hold nothing in YOLO and NWPU; elsewhere nobody has labelled them yet."""
    if reading.format == NWPU:
        reading.entries |= {picture: [entry] for picture, entry in nwpu.negatives(listing.pictures).items()}
    folders = {picture.parts[:-1] for picture in reading.entries}
    stems = {(picture.parts[:-1], picture.stem) for picture in reading.entries}
    named = [source.parts for settings in project.settings for _, source in settings.splits]
    for picture in listing.pictures:
        folder = picture.parts[:-1]
        if picture in reading.entries or (reading.format == NWPU and nwpu.is_negative(picture)):
            continue
        if folder in folders or any(folder[: len(parts)] == parts for parts in named):
            if reading.format == YOLO and picture not in skip and (folder, picture.stem) not in stems:
                reading.entries[picture] = [Entry(picture)]
                reading.findings.note("pictures with no label file, taken as background", picture)
            else:
                reading.findings.note("pictures with no labels, left out", picture)


def _borrowed_splits(
    reading: Reading,
    others: list[Format],
    read: Callable[[Format], Reading],
    listing: Listing,
    project: YoloProject,
) -> OwnSplits | None:
    """Splits that only another format names, as `train_labels.csv` does beside a folder of XML."""
    for other in others:
        splits = find_own_splits(read(other), listing, project, Findings())
        members = {picture: names for picture, names in splits.members.items() if picture in reading.entries}
        if len(OwnSplits(members).names) > 1:
            return OwnSplits(members)
    return None
