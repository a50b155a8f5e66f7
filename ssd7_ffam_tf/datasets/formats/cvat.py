"""CVAT XML 1.1, for images and for video."""

import math
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from ssd7_ffam_tf.datasets.findings import place
from ssd7_ffam_tf.datasets.formats import parsing
from ssd7_ffam_tf.datasets.formats.context import Context
from ssd7_ffam_tf.datasets.labels import Box, Corners, Entry
from ssd7_ffam_tf.datasets.split_names import split_mentioned

SIGNATURE = r"<annotations[\s>]|<!DOCTYPE\s+annotations"


def read(path: Path, context: Context) -> Iterator[Entry]:
    root, lines = parsing.read_xml(path)
    context.declare(parsing.class_name(name.text, path) for name in root.findall("meta//label/name"))

    def add(shape: Element, label: str | None, entry: Entry) -> None:
        if shape.tag == "tag" or parsing.is_true(shape.get("outside")):
            return
        line = lines[shape]
        corners = _corners(shape, path, line)
        if corners is None:
            context.findings.note("points, lines, cuboids and skeletons, left out", place(path, line))
            return
        difficult = parsing.is_true(shape.findtext("attribute[@name='difficult']"))
        entry.boxes.append(Box(parsing.class_name(label, path, line), corners, line, difficult))

    for image in root.findall("image"):
        entry = _entry(path, image.attrib["name"], image.get("subset"))
        entry.stated_size = parsing.stated_size(image.get("width"), image.get("height"))
        for shape in image:
            add(shape, shape.get("label"), entry)
        yield entry

    frames: dict[tuple[str | None, int], Entry] = {}
    size = parsing.stated_size(
        *(root.findtext(f"meta//original_size/{side}") for side in ("width", "height"))
    )
    for track in root.findall("track"):
        for shape in track:
            subset, frame = track.get("subset"), int(shape.attrib["frame"])
            if (subset, frame) not in frames:
                frames[subset, frame] = _entry(path, f"frame_{frame:06}", subset)
                frames[subset, frame].stated_size = size
            add(shape, track.get("label"), frames[subset, frame])
    yield from frames.values()


def _entry(path: Path, name: str, subset: str | None) -> Entry:
    # A project's export keeps each subset's pictures in a folder of that name.
    if not subset:
        return Entry(path, name)
    split = split_mentioned(subset)
    return Entry(path, f"{subset}/{name}", splits=frozenset([split] if split else []))


def _corners(shape: Element, path: Path, line: int) -> Corners | None:
    def attributes(*names: str) -> list[float]:
        return parsing.numbers(map(shape.get, names), path, line, f"<{shape.tag}>'s {', '.join(names)}")

    turn = math.radians(attributes("rotation")[0]) if shape.get("rotation") else 0
    cos, sin = abs(math.cos(turn)), abs(math.sin(turn))
    if shape.tag == "box":
        x1, y1, x2, y2 = attributes("xtl", "ytl", "xbr", "ybr")
        if not turn:
            return x1, y1, x2, y2
        width, height = x2 - x1, y2 - y1
        return parsing.centred(
            (x1 + x2) / 2, (y1 + y2) / 2, width * cos + height * sin, width * sin + height * cos
        )
    if shape.tag == "ellipse":
        x, y, rx, ry = attributes("cx", "cy", "rx", "ry")
        return parsing.centred(x, y, 2 * math.hypot(rx * cos, ry * sin), 2 * math.hypot(rx * sin, ry * cos))
    if shape.tag == "mask":
        x, y, width, height = attributes("left", "top", "width", "height")
        return x, y, x + width, y + height
    if shape.tag == "polygon":
        values = shape.get("points", "").replace(";", ",").split(",")
        return parsing.bounds(parsing.numbers(values, path, line, "<polygon>'s points"))
    return None
