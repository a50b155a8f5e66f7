"""Results as the files that other tools read. Each format has a folder of its own in the output.

A writer is a context manager that gives a function, to be called with each result in turn.
"""

import contextlib
import csv
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.runtime.coco_ids import CocoIds
from ssd7_ffam_tf.runtime.output_folder import OutputFolder
from ssd7_ffam_tf.runtime.results import Result
from ssd7_ffam_tf.runtime.sources import Source

Add = Callable[[Result], None]
_CORNERS = ("xmin", "ymin", "xmax", "ymax")


@dataclass(frozen=True)
class Batch:
    """What a writer knows before the first result."""

    folder: OutputFolder
    class_names: Sequence[str]
    sources: Sequence[Source]
    coco_ids: Path | None = None


@contextlib.contextmanager
def json_lines(batch: Batch) -> Iterator[Add]:
    with batch.folder.creating("json/detections.jsonl") as path, path.open("w", buffering=1) as file:
        yield lambda result: print(result.to_json(), file=file)


@contextlib.contextmanager
def csv_table(batch: Batch) -> Iterator[Add]:
    has_frames = any(source.kind != "picture" for source in batch.sources)
    with (
        batch.folder.creating("csv/detections.csv") as path,
        # Excel needs the mark at the start to read UTF-8.
        path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file,
    ):
        table = csv.writer(file)
        table.writerow(["filename", *["frame"] * has_frames, "width", "height", "class", *_CORNERS, "score"])

        def add(result: Result) -> None:
            start = [
                _as_text(str(result.source.name)),
                *[result.frame] * has_frames,
                *result.found.picture_size,
            ]
            table.writerows([*start, _as_text(row.class_name), *row.box, row.score] for row in result.rows())
            file.flush()

        yield add


def _as_text(cell: str) -> str:
    """Keeps a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


@contextlib.contextmanager
def coco(batch: Batch) -> Iterator[Add]:
    """A results list for pycocotools, and the same boxes as a data set for labelling tools."""
    names = [source.name for source in batch.sources if source.kind == "picture"]
    ids = (
        CocoIds.read(batch.coco_ids, batch.class_names)
        if batch.coco_ids
        else CocoIds.make(names, batch.class_names)
    )
    results_file, dataset_file = "coco/results.json", "coco/annotations.json"
    batch.folder.check(results_file)
    batch.folder.check(dataset_file)
    images: list[dict] = []
    boxes: list[dict] = []

    def add(result: Result) -> None:
        image_id = ids.image(result.source.name)
        width, height = result.found.picture_size
        images.append(
            {"id": image_id, "file_name": str(result.source.name), "width": width, "height": height}
        )
        for _, class_id, score, (x1, y1, x2, y2) in result.rows():
            bbox = [x1, y1, round(x2 - x1, 2), round(y2 - y1, 2)]
            boxes.append(
                {"image_id": image_id, "category_id": ids.categories[class_id], "bbox": bbox, "score": score}
            )

    try:
        yield add
    finally:
        categories = [
            {"id": number, "name": name}
            for number, name in zip(ids.categories, batch.class_names, strict=True)
        ]
        annotations = [
            {"id": number, **box, "area": round(box["bbox"][2] * box["bbox"][3], 2), "iscrowd": 0}
            for number, box in enumerate(boxes, 1)
        ]
        dataset = {"info": {}, "images": images, "categories": categories, "annotations": annotations}
        batch.folder.write(results_file, json.dumps(boxes))
        batch.folder.write(dataset_file, json.dumps(dataset))


@contextlib.contextmanager
def yolo(batch: Batch) -> Iterator[Add]:
    batch.folder.write(
        "yolo/classes.txt", "".join(" ".join(name.splitlines()) + "\n" for name in batch.class_names)
    )

    def add(result: Result) -> None:
        if result.source.stem.casefold() == "classes":
            raise InputError(f"{result.source.location}: YOLO keeps that name for classes.txt; rename it")
        width, height = result.found.picture_size
        lines = [
            f"{class_id} {(x1 + x2) / 2 / width:.6f} {(y1 + y2) / 2 / height:.6f} "
            f"{(x2 - x1) / width:.6f} {(y2 - y1) / height:.6f}\n"
            for _, class_id, _, (x1, y1, x2, y2) in result.rows()
        ]
        batch.folder.write(f"yolo/{result.source.stem}.txt", "".join(lines))

    yield add


@contextlib.contextmanager
def voc(batch: Batch) -> Iterator[Add]:
    def element(parent: ElementTree.Element, **children: object) -> ElementTree.Element:
        for tag, value in children.items():
            ElementTree.SubElement(parent, tag).text = str(value)
        return parent

    def add(result: Result) -> None:
        width, height = result.found.picture_size
        root = element(ElementTree.Element("annotation"), filename=result.source.name.name)
        element(ElementTree.SubElement(root, "size"), width=width, height=height, depth=3)
        for row in result.rows():
            node = element(
                ElementTree.SubElement(root, "object"), name=row.class_name, truncated=0, difficult=0
            )
            # Whole pixels, since many tools parse them as integers.
            x1, y1, x2, y2 = map(round, row.box)
            x1, y1 = min(x1, width - 1), min(y1, height - 1)
            element(
                ElementTree.SubElement(node, "bndbox"),
                xmin=x1,
                ymin=y1,
                xmax=max(x2, x1 + 1),
                ymax=max(y2, y1 + 1),
            )
        ElementTree.indent(root)
        batch.folder.write(f"voc/{result.source.stem}.xml", ElementTree.tostring(root, "unicode") + "\n")

    yield add


WRITERS = {"json": json_lines, "csv": csv_table, "coco": coco, "yolo": yolo, "voc": voc}
PICTURES_ONLY = ("coco", "yolo", "voc")
