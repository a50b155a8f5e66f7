"""The splits that a data set names itself: in its labels, in list files, or by folder and file names."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ssd7_ffam_tf.datasets.finder import PictureFinder, count_shared
from ssd7_ffam_tf.datasets.findings import Findings
from ssd7_ffam_tf.datasets.formats import parsing
from ssd7_ffam_tf.datasets.formats.yolo_project import YoloProject
from ssd7_ffam_tf.datasets.listing import Listing
from ssd7_ffam_tf.datasets.pairing import Reading
from ssd7_ffam_tf.datasets.split_names import split_named, split_of_path

Membership = dict[Path, set[str]]  # each picture's splits; more than one is the set's own mistake


@dataclass(frozen=True)
class OwnSplits:
    members: Membership
    train_is_listed: bool = False  # so a picture in no list is meant to stay out

    @property
    def names(self) -> set[str]:
        return set().union(*self.members.values())


def find_own_splits(
    reading: Reading, listing: Listing, project: YoloProject, findings: Findings
) -> OwnSplits:
    stated = {
        picture: splits
        for picture, entries in reading.entries.items()
        if (splits := {split for entry in entries for split in entry.splits})
    }
    if stated:
        return OwnSplits(stated)
    listed = _listed(reading, listing, project, findings)
    listed_names = set().union(*listed.values())
    named = _named(reading)
    if listed_names == {"train"} and any(splits - {"train"} for splits in named.values()):
        listed_names, listed = set(), {}
    for picture, splits in named.items():
        if picture not in listed and splits - listed_names:
            listed[picture] = splits - listed_names
    return OwnSplits(dict(listed), train_is_listed="train" in listed_names)


def _named(reading: Reading) -> Membership:
    """By the names of label files and folders. What all the files' paths share says nothing."""
    files = {entry.file for entries in reading.entries.values() for entry in entries}
    file_skip, picture_skip = _shared_folders(files), _shared_folders(set(reading.entries))
    members = {}
    for picture, entries in reading.entries.items():
        splits = set()
        for entry in entries:
            own_name = () if reading.format.file_a_picture else (entry.file.stem,)
            splits.add(split_of_path(own_name) or split_of_path(entry.file.parts[file_skip:-1]))
        if len(files) == 1 or splits == {None}:
            splits = {split_of_path(picture.parts[picture_skip:-1])}
        if found := set(filter(None, splits)):
            members[picture] = found
    is_all_one = len(members) == len(reading.entries) and len(OwnSplits(members).names) == 1
    return {} if is_all_one else members


def _shared_folders(paths: set[Path]) -> int:
    return count_shared(*{path.parts[:-1] for path in paths})


def _listed(reading: Reading, listing: Listing, project: YoloProject, findings: Findings) -> Membership:
    sources = [source for settings in project.settings for source in settings.splits]
    for settings in project.settings:
        for where in settings.missing:
            findings.note("split paths that lead nowhere", where)
    if not sources:
        label_files = {entries[0].file for entries in reading.entries.values()}  # `test.jpg` has a `test.txt`
        sources = [(split, path) for split, path in _list_files(listing) if path not in label_files]
    if not sources:
        return {}
    finder, everything = PictureFinder(reading.entries), PictureFinder(listing.pictures)
    members: Membership = defaultdict(set)
    train_or_val = []
    for split, source in sources:
        if source.is_dir():
            pictures = [
                picture
                for picture, entries in reading.entries.items()
                if _is_under(picture, source) or _is_under(entries[0].file, source)
            ]
        else:
            pictures = list(_pictures_in_list(source, finder, everything, findings))
        if source.stem.lower() == "trainval":
            train_or_val += pictures
            continue
        for picture in pictures:
            members[picture].add(split)
    for picture in train_or_val:
        if "val" not in members[picture]:
            members[picture].add("train")
    return dict(members)


def _is_under(path: Path, folder: Path) -> bool:
    return path.parts[: len(folder.parts)] == folder.parts  # many times quicker than is_relative_to


def _list_files(listing: Listing) -> list[tuple[str, Path]]:
    """Files such as `train.txt`. VOC has more of them for its other tasks; detection's are in `Main`."""
    lists = [
        (split, path)
        for path in listing.files(".txt")
        if (split := split_named(re.sub(r"(?i)[_-]?(list|files|images|20\d\d)$", "", path.stem)))
    ]
    main = [(split, path) for split, path in lists if path.parent.name.lower() == "main"]
    return main or lists


def _pictures_in_list(
    file: Path, labelled: PictureFinder, everything: PictureFinder, findings: Findings
) -> Iterator[Path]:
    for line, text in parsing.read_lines(file):
        name = text if everything.named(text) else text.split()[0]  # the rest is a label file or a flag
        pictures = labelled.best_of(labelled.named(name), name, file)
        if not everything.named(name):
            findings.note("listed pictures that were not found", f"{file}:{line}")
        yield from pictures
