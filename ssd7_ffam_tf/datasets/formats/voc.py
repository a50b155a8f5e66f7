"""Pascal VOC: one XML file a picture. The LabelMe web tool's XML has the same frame."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from ssd7_ffam_tf.datasets.findings import place
from ssd7_ffam_tf.datasets.formats import parsing
from ssd7_ffam_tf.datasets.formats.context import Context
from ssd7_ffam_tf.datasets.labels import Box, Corners, Entry
from ssd7_ffam_tf.errors import InputError

SIGNATURE = r"<annotation[\s>/]|<!DOCTYPE\s+(?!annotations)\w+\s*\["


def read(path: Path, context: Context) -> Iterator[Entry]:
    root, lines = parsing.read_xml(path)
    if root.tag != "annotation":
        raise InputError(f"{path}: expected <annotation>, got <{root.tag}>")
    size = parsing.stated_size(root.findtext("size/width"), root.findtext("size/height"))
    entry = Entry(path, root.findtext("filename", "").strip(), stated_size=size)
    for thing in root.iter("object"):
        if parsing.is_true(thing.findtext("deleted")):
            continue
        line = lines[thing]
        corners = _corners(thing, path, line)
        if corners is None:
            context.findings.note("objects with no <bndbox>, left out", place(path, line))
            continue
        name = parsing.class_name(thing.findtext("name"), path, line)
        entry.boxes.append(Box(name, corners, line, parsing.is_true(thing.findtext("difficult"))))
    yield entry


def _corners(thing: Element, path: Path, line: int) -> Corners | None:
    # Children only: a <part> has a <bndbox> of its own.
    for tag in ("bndbox", "segm/box"):
        if (box := thing.find(tag)) is not None:
            values = map(box.findtext, ("xmin", "ymin", "xmax", "ymax"))
            x1, y1, x2, y2 = parsing.numbers(values, path, line, "<xmin>, <ymin>, <xmax> and <ymax>")
            return x1, y1, x2, y2
    outline = [point.findtext(axis) for point in thing.findall("polygon/pt") for axis in "xy"]
    return parsing.bounds(parsing.numbers(outline, path, line, "<polygon>")) if outline else None
