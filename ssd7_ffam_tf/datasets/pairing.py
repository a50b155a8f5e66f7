"""Reading one format's label files, and giving each picture its entry."""

import filecmp
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from ssd7_ffam_tf.datasets.finder import PictureFinder, fit
from ssd7_ffam_tf.datasets.findings import Findings
from ssd7_ffam_tf.datasets.formats.catalogue import Format
from ssd7_ffam_tf.datasets.formats.context import Context
from ssd7_ffam_tf.datasets.formats.yolo_project import YoloProject
from ssd7_ffam_tf.datasets.labels import Entry
from ssd7_ffam_tf.errors import InputError


@dataclass
class Reading:
    format: Format
    declared_classes: tuple[str, ...]
    # Each picture's entries. The first gives its boxes; any of them may give its split.
    entries: dict[Path, list[Entry]]
    findings: Findings

    @property
    def is_empty(self) -> bool:
        return not (self.entries or self.findings.faults or self.findings.notes)


def read_labels(format: Format, files: list[Path], finder: PictureFinder, project: YoloProject) -> Reading:
    context = Context(project)
    findings = context.findings
    entries: dict[Path, list[Entry]] = defaultdict(list)
    for file in files:
        try:
            for entry in _entries(format, file, context):
                if picture := _picture_of(entry, format, finder, findings):
                    entries[picture].append(entry)
        except InputError as error:
            if format.file_a_picture and not finder.with_stem(file.stem):
                findings.note("unreadable files that look like labels but have no picture, left out", file)
            elif str(error) not in findings.faults[-1:]:
                findings.faults.append(str(error))
    for picture, rivals in entries.items():
        if len(rivals) > 1:
            entries[picture] = _settle(picture, rivals, format, findings)
    return Reading(format, tuple(context.classes), dict(entries), findings)


def _entries(format: Format, file: Path, context: Context) -> list[Entry]:
    # JSON and XML can hold anything where the format has a list or a field.
    try:
        return list(format.read(file, context))
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{file}: not {format.name} as expected: a record has no {error}") from error
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(
            f"{file}: not {format.name} as expected: a field has the wrong form ({error})"
        ) from error


def _picture_of(entry: Entry, format: Format, finder: PictureFinder, findings: Findings) -> Path | None:
    by_stem = finder.with_stem(entry.file.stem) if format.file_a_picture else []
    pictures = finder.best_of(by_stem or finder.named(entry.picture_name), entry.picture_name, entry.file)
    if not pictures:
        if entry.boxes or entry.picture_name or format.file_a_picture:
            name = "" if format.file_a_picture else f" {entry.picture_name}"
            findings.note("labels whose picture was not found, left out", f"{entry.file}{name}")
        return None
    for other in pictures[1:]:
        if not filecmp.cmp(pictures[0], other, shallow=False):
            raise InputError(
                f"{entry.file}: the labels fit both {pictures[0]} and {other}; "
                "remove one, or pass the right folder as --images"
            )
    return pictures[0]


def _settle(picture: Path, rivals: list[Entry], format: Format, findings: Findings) -> list[Entry]:
    """The entries that mean this picture, the one that counts first. Others' boxes are reported."""

    def claim(entry: Entry) -> tuple:
        its_fit = fit(picture, entry.picture_name, entry.file)
        if format.file_a_picture:
            return its_fit
        return its_fit.splits_agree, its_fit.folders_as_named, its_fit.name_is_exact

    first, *others = sorted(rivals, key=lambda entry: (claim(entry), len(entry.boxes)), reverse=True)
    known = {box[:2] for box in first.boxes}
    meant = [first]
    for other in others:
        extra = [box for box in other.boxes if box[:2] not in known]
        if (other.file, other.picture_name) == (first.file, first.picture_name):
            first.boxes += extra
        elif extra:
            findings.note("second sets of boxes for a picture, left out", f"{other.file} ({picture.name})")
        # `test/1.txt`, whose own picture is missing, must not put `train/1.jpg` in test.
        if claim(other) == claim(first) or not (extra or format.file_a_picture):
            meant.append(other)
    return meant
