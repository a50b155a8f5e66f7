"""The label formats, and how to tell a file of each."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ssd7_ffam_tf.datasets.formats import coco, cvat, labelme, nwpu, table, voc, yolo
from ssd7_ffam_tf.datasets.formats.context import Context
from ssd7_ffam_tf.datasets.labels import Entry


@dataclass(frozen=True)
class Format:
    name: str
    suffixes: tuple[str, ...]
    signature: str  # a pattern that the start of such a file holds
    read: Callable[[Path, Context], Iterator[Entry]]
    file_a_picture: bool = False  # each label file has its picture's stem
    numbers_classes: bool = False  # a class keeps its number though it has no boxes


NWPU = Format("NWPU VHR-10", (".txt",), nwpu.SIGNATURE, nwpu.read, file_a_picture=True, numbers_classes=True)
YOLO = Format("YOLO", (".txt",), yolo.SIGNATURE, yolo.read, file_a_picture=True, numbers_classes=True)
# Where a folder holds the same labels in several formats, the earlier one says more or rounds less.
FORMATS: tuple[Format, ...] = (
    NWPU,
    Format("Pascal VOC", (".xml",), voc.SIGNATURE, voc.read, file_a_picture=True),
    Format("LabelMe", (".json",), labelme.SIGNATURE, labelme.read, file_a_picture=True),
    Format("COCO", (".json",), coco.SIGNATURE, coco.read),
    Format("CVAT", (".xml",), cvat.SIGNATURE, cvat.read),
    Format("YOLO list", (".txt",), yolo.LIST_SIGNATURE, yolo.read_list, numbers_classes=True),
    YOLO,
    Format("CSV", (".csv", ".tsv"), table.SIGNATURE, table.read),
)
