"""COCO JSON: images, categories and annotations, joined by id."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ssd7_ffam_tf.datasets.formats import parsing
from ssd7_ffam_tf.datasets.formats.context import Context
from ssd7_ffam_tf.datasets.labels import Box, Corners, Entry
from ssd7_ffam_tf.errors import InputError

SIGNATURE = r'\A[^\[{]*\{.*?"(images|annotations|categories|licenses|info)"\s*:'


def read(path: Path, context: Context) -> Iterator[Entry]:
    document = parsing.read_json(path)
    if not {"images", "annotations"} <= document.keys():
        return  # some other JSON, or a test set's list of pictures
    if any("caption" in annotation for annotation in document["annotations"][:1]):
        return
    names = {_id(each["id"]): parsing.class_name(each["name"], path) for each in document["categories"]}
    context.declare(names.values())
    entries = {}
    for image in document["images"]:
        if _id(image["id"]) in entries:
            raise InputError(f"{path}: two images have the id {image['id']!r}")
        name = image.get("file_name") or image.get("coco_url") or image["file_name"]
        size = parsing.stated_size(image.get("width"), image.get("height"))
        entries[_id(image["id"])] = Entry(path, str(name), stated_size=size)

    for position, annotation in enumerate(document["annotations"]):
        what = f"annotation {annotation.get('id', position)}"
        entry, name = entries.get(_id(annotation["image_id"])), names.get(_id(annotation["category_id"]))
        if name is None:
            raise InputError(
                f"{path}: {what} has category_id {annotation['category_id']!r}, which is not listed"
            )
        corners = _corners(annotation, path, what)
        if entry is None:
            context.findings.note("annotations of an image_id that is not listed, left out", f"{path} {what}")
        elif corners is None:
            context.findings.note("annotations with no bbox or polygon, left out", f"{path} {what}")
        else:
            crowd = parsing.is_true(annotation.get("iscrowd"))
            entry.boxes.append(
                Box(name, corners, 0, crowd or parsing.is_true(annotation.get("ignore")), crowd)
            )
    yield from entries.values()


def _id(value: Any) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _corners(annotation: dict, path: Path, what: str) -> Corners | None:
    if box := annotation.get("bbox"):
        if not isinstance(box, list) or len(box) != 4:
            raise InputError(f"{path}: {what}: expected a bbox of x, y, width and height, got {box!r:.60}")
        x, y, width, height = parsing.numbers(box, path, 0, f"the bbox of {what}")
        return x, y, x + width, y + height
    polygons = annotation.get("segmentation")
    if isinstance(polygons, list) and (outline := [value for polygon in polygons for value in polygon]):
        return parsing.bounds(parsing.numbers(outline, path, 0, f"the polygon of {what}"))
    return None
