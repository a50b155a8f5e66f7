"""YOLO: one text file a picture, in fractions of its sides. Also the one-file list of Keras YOLO."""

import re
from collections.abc import Iterator
from pathlib import Path

from ssd7_ffam_tf.datasets.formats import parsing
from ssd7_ffam_tf.datasets.formats.context import Context
from ssd7_ffam_tf.datasets.formats.yolo_project import ClassList
from ssd7_ffam_tf.datasets.labels import Box, Corners, Entry
from ssd7_ffam_tf.datasets.limits import MAX_CLASSES
from ssd7_ffam_tf.errors import InputError

SIGNATURE = r"(?m)^[ \t]*[\w.]+([ \t,]+-?[\d.][\d.eE+-]*){3}"
LIST_SIGNATURE = r"(?m)\.[a-zA-Z]{3,4} ([\d.-]+,){4}\d+(\s|$)"
_LIST_BOX = re.compile(r"(?:[^,\s]+,){4}[^,\s]+")
# A box that overhangs its picture passes 1 by a little; pixels pass it by far.
_LARGEST_FRACTION = 1.5


def read(path: Path, context: Context) -> Iterator[Entry]:
    classes = _classes(path, context)
    entry = Entry(path, fractions=True)
    for line, text in parsing.read_lines(path):
        if text.startswith("#"):
            continue
        class_id, *values = parsing.numbers(_fields(text), path, line, "every field")
        corners = _corners(values[:4] if classes and classes.keypoints else values, path, line)
        entry.boxes.append(Box(_name(class_id, classes, path, line), corners, line))
    yield entry


def read_list(path: Path, context: Context) -> Iterator[Entry]:
    """Rows of `picture x1,y1,x2,y2,class ...` in pixels: Roboflow's `_annotations.txt`."""
    classes = _classes(path, context)
    for line, text in parsing.read_lines(path):
        words = text.split(" ")
        first_box = next((n for n, word in enumerate(words) if _LIST_BOX.fullmatch(word)), len(words))
        entry = Entry(path, " ".join(words[:first_box]).strip())
        for word in filter(None, words[first_box:]):
            if not _LIST_BOX.fullmatch(word):
                raise InputError(f"{path}:{line}: expected x1,y1,x2,y2,class, got {word!r:.60}")
            x1, y1, x2, y2, class_id = parsing.numbers(word.split(","), path, line, "x1,y1,x2,y2,class")
            entry.boxes.append(Box(_name(class_id, classes, path, line), (x1, y1, x2, y2), line))
        yield entry


def _classes(path: Path, context: Context) -> ClassList | None:
    classes, is_new = context.project.classes_for(path.parent)
    if is_new and classes:
        context.declare(classes.names.values())
        for rival in classes.rivals:
            context.findings.note_once(f"class lists that differ from {classes.file.name}, not used", rival)
    elif is_new:
        context.findings.note("folders with no class list, so classes are named by number", path.parent)
    return classes


def _fields(text: str) -> list[str]:
    words = text.split()
    if len(words) >= 5 and all(re.fullmatch(r"-?\d+(,\d+)?", word) for word in words):
        return [word.replace(",", ".") for word in words]  # decimal commas
    return text.replace(",", " ").split() or [text]


def _corners(values: list[float], path: Path, line: int) -> Corners:
    is_box = len(values) in (4, 5)  # a fifth value is a detector's score
    if not is_box and (len(values) < 6 or len(values) % 2):
        raise InputError(
            f"{path}:{line}: expected `class x y width height` or a polygon, got {len(values) + 1} fields"
        )
    if (largest := max(values)) > _LARGEST_FRACTION:
        raise InputError(
            f"{path}:{line}: {largest:g} looks like pixels; YOLO coordinates are fractions from 0 to 1"
        )
    return parsing.centred(*values[:4]) if is_box else parsing.bounds(values)


def _name(class_id: float, classes: ClassList | None, path: Path, line: int) -> str:
    if not (class_id.is_integer() and 0 <= class_id < MAX_CLASSES):
        raise InputError(
            f"{path}:{line}: class {class_id:g} is not a whole number from 0 to {MAX_CLASSES - 1}"
        )
    if classes is None:
        return str(int(class_id))
    if int(class_id) not in classes.names:
        raise InputError(
            f"{path}:{line}: class {class_id:g} is past the {len(classes.names)} names in {classes.file}"
        )
    return classes.names[int(class_id)]
