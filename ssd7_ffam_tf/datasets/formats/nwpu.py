"""NWPU VHR-10: rows of `(x1,y1),(x2,y2),class`, and its fixed split."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ssd7_ffam_tf.datasets.formats import parsing
from ssd7_ffam_tf.datasets.formats.context import Context
from ssd7_ffam_tf.datasets.labels import Box, Entry
from ssd7_ffam_tf.errors import InputError

SIGNATURE = r"\A\s*\(\s*-?[\d.]+\s*,"
CLASS_NAMES = (
    "airplane",
    "ship",
    "storage tank",
    "baseball diamond",
    "tennis court",
    "basketball court",
    "ground track field",
    "harbor",
    "bridge",
    "vehicle",
)
_ROW = re.compile(r"\(([^,]+),([^,]+)\),\(([^,]+),([^,]+)\),(\d{1,9})")


def read(path: Path, context: Context) -> Iterator[Entry]:
    context.declare(CLASS_NAMES)
    entry = Entry(path, splits=_splits(path))
    for line, text in parsing.read_lines(path):
        row = _ROW.fullmatch(re.sub(r"\s*([(),])\s*", r"\1", text))
        if row is None:
            raise InputError(f"{path}:{line}: expected (x1,y1),(x2,y2),class, got {text!r:.80}")
        if not 1 <= int(row[5]) <= len(CLASS_NAMES):
            raise InputError(f"{path}:{line}: class {row[5]} is not from 1 to {len(CLASS_NAMES)}")
        x1, y1, x2, y2 = parsing.numbers(row.groups()[:4], path, line, "the corners")
        entry.boxes.append(Box(CLASS_NAMES[int(row[5]) - 1], (x1, y1, x2, y2), line))
    yield entry


def is_negative(picture: Path) -> bool:
    """Negative pictures are numbered from 001 like the others, and no label file means them."""
    return picture.parent.name.lower().startswith("negative")


def negatives(pictures: Iterable[Path]) -> dict[Path, Entry]:
    """The negative pictures of train and val. Test figures leave them out, as the paper's do."""
    entries = {picture: Entry(picture, splits=_splits(picture)) for picture in filter(is_negative, pictures)}
    return {picture: entry for picture, entry in entries.items() if "test" not in entry.splits}


def _splits(path: Path) -> frozenset[str]:
    if not path.stem.isdecimal():
        return frozenset()
    number = int(path.stem)
    return frozenset(["test" if number % 5 == 0 else "val" if number % 10 == 1 else "train"])
