"""Which files are labels, and in which format."""

import re
from collections import defaultdict
from pathlib import Path

from ssd7_ffam_tf.datasets.finder import PictureFinder
from ssd7_ffam_tf.datasets.formats.catalogue import FORMATS, YOLO, Format
from ssd7_ffam_tf.datasets.formats.yolo_project import describes_labels, is_class_list
from ssd7_ffam_tf.datasets.listing import Listing

_START_BYTES = 4096
_SUFFIXES = tuple(dict.fromkeys(suffix for each in FORMATS for suffix in each.suffixes))


def recognise(listing: Listing, finder: PictureFinder) -> dict[Format, list[Path]]:
    """The label files of each format that is present, in the order of FORMATS."""
    chosen, formats = listing.chosen, FORMATS
    if chosen and describes_labels(chosen):
        chosen, formats = None, (YOLO,)
    found: dict[Format, list[Path]] = defaultdict(list)
    unknown: list[Path] = []
    for path in [chosen] if chosen else listing.files(*_SUFFIXES):
        suited = [each for each in formats if path.suffix.lower() in each.suffixes]
        if suited and not is_class_list(path):
            start = _start(path)
            match = next((each for each in suited if re.search(each.signature, start, re.S)), None)
            (found[match] if match else unknown).append(path)

    # An empty or mangled file among its kind is read too, to give a background picture or an error.
    for each, files in found.items():
        if each.file_a_picture:
            folders = {path.parent for path in files}
            files += (
                path
                for path in unknown
                if path.suffix.lower() in each.suffixes
                and finder.with_stem(path.stem)
                and (path.parent in folders or path.stat().st_size == 0)
            )
            files.sort(key=str)
    return {each: found[each] for each in formats if found.get(each)}


def _start(path: Path) -> str:
    with path.open("rb", buffering=0) as file:
        # ASCII alone, so that a file in the wrong encoding is recognised and its reader can say so.
        return file.read(_START_BYTES).replace(b"\0", b"").replace(b"\r", b"\n").decode("ascii", "ignore")
