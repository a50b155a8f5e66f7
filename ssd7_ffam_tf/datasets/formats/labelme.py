"""LabelMe: one JSON file of shapes a picture."""

import math
from collections.abc import Iterator
from pathlib import Path

from ssd7_ffam_tf.datasets.formats import parsing
from ssd7_ffam_tf.datasets.formats.context import Context
from ssd7_ffam_tf.datasets.labels import Box, Entry

SIGNATURE = r'\A[^\[{]*\{.*?"(shapes|imagePath|imageData)"\s*:'
_NO_AREA = ("point", "points", "line", "linestrip")


def read(path: Path, context: Context) -> Iterator[Entry]:
    document = parsing.read_json(path)
    outlines: dict[tuple[str, str], list[float]] = {}
    for number, shape in enumerate(document["shapes"], 1):
        name, kind = parsing.class_name(shape["label"], path), shape.get("shape_type") or "polygon"
        if kind in _NO_AREA or not shape["points"]:
            context.findings.note("points and lines, left out", f"{path} shape {number}")
            continue
        values = [value for x, y in shape["points"] for value in (x, y)]
        outline = parsing.numbers(values, path, 0, f"shape {number}")
        if kind == "circle":  # its centre, and a point on its rim
            diameter = 2 * math.dist(outline[:2], outline[2:])
            outline = list(parsing.centred(outline[0], outline[1], diameter, diameter))
        # Polygons that share a label and a group are the visible parts of one object.
        is_part = kind == "polygon" and shape.get("group_id") is not None
        owner = f"group {shape['group_id']}" if is_part else f"shape {number}"
        outlines.setdefault((name, owner), []).extend(outline)
    boxes = [Box(name, parsing.bounds(outline)) for (name, _), outline in outlines.items()]
    size = parsing.stated_size(document.get("imageWidth"), document.get("imageHeight"))
    yield Entry(path, str(document.get("imagePath") or ""), boxes, size)
