"""From boxes as a file states them to boxes that lie inside the upright picture. Every change is noted."""

import math
from pathlib import Path

from ssd7_ffam_tf.datasets.findings import Findings, place
from ssd7_ffam_tf.datasets.labels import Box, Corners, Entry
from ssd7_ffam_tf.datasets.pictures import Header

_ROUNDING = 0.05  # pixels that a box may overhang by unremarked: fractions are written to a few digits
_LEAST_SIDE = 0.01  # pixels; float32 cannot tell the sides of a thinner box apart


def mend_boxes(entry: Entry, picture: Path, header: Header, findings: Findings) -> list[Box]:
    def note(kind: str, box: Box) -> None:
        named = box.line or entry.file.stem == picture.stem
        findings.note(kind, place(entry.file, box.line) + ("" if named else f" ({picture.name})"))

    width, height = header.size
    boxes: dict[tuple[str, Corners], Box] = {}
    for box, (x1, y1, x2, y2) in zip(entry.boxes, _in_pixels(entry, picture, header, findings), strict=True):
        if x1 > x2 or y1 > y2:
            note("boxes with their corners the wrong way round, swapped", box)
            x1, y1, x2, y2 = min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)
        corners = max(x1, 0), max(y1, 0), min(x2, width), min(y2, height)
        if min(x2 - x1, y2 - y1) < _LEAST_SIDE:
            note("boxes with no area, dropped", box)
        elif not (corners[2] - corners[0] >= _LEAST_SIDE and corners[3] - corners[1] >= _LEAST_SIDE):
            note("boxes wholly outside their picture, dropped", box)
        elif (box.class_name, corners) in boxes:
            note("duplicate boxes, merged", box)
        else:
            if max(-x1, -y1, x2 - width, y2 - height) > _ROUNDING:
                note("boxes partly outside their picture, clipped", box)
            boxes[box.class_name, corners] = Box(box.class_name, corners, *box[2:])
    return list(boxes.values())


def _in_pixels(entry: Entry, picture: Path, header: Header, findings: Findings) -> list[Corners]:
    corners = [box.corners for box in entry.boxes]
    if entry.fractions:
        return _scaled(corners, *header.size)
    if not corners or entry.stated_size in (None, header.size):
        return corners
    assert entry.stated_size
    (width, height), (stated_width, stated_height) = header.size, entry.stated_size
    if header.orientation >= 5 and (stated_height, stated_width) == header.size:
        findings.note("pictures labelled before their EXIF rotation; boxes turned with them", picture)
        return [_turned(box, header) for box in corners]
    where = f"{picture} ({width}x{height}, not {stated_width:g}x{stated_height:g})"
    same_shape = math.isclose(width / height, stated_width / stated_height, rel_tol=0.01)
    fits_stated = all(x2 <= stated_width + 1 and y2 <= stated_height + 1 for _, _, x2, y2 in corners)
    if same_shape and fits_stated:
        findings.note("pictures resized since they were labelled; boxes scaled with them", where)
        return _scaled(corners, width / stated_width, height / stated_height)
    findings.note("pictures of another size than their labels state; boxes taken as they are", where)
    return corners


def _scaled(corners: list[Corners], x: float, y: float) -> list[Corners]:
    return [(x1 * x, y1 * y, x2 * x, y2 * y) for x1, y1, x2, y2 in corners]


def _turned(corners: Corners, header: Header) -> Corners:
    """EXIF orientations 5 to 8 swap the axes, and then mirror neither, x, both or y."""
    y1, x1, y2, x2 = corners
    if header.orientation in (6, 7):
        x1, x2 = header.size[0] - x2, header.size[0] - x1
    if header.orientation in (7, 8):
        y1, y2 = header.size[1] - y2, header.size[1] - y1
    return x1, y1, x2, y2
