"""TensorFlow Datasets as a source. A set is written once to the cache, as pictures and COCO labels."""

import contextlib
import hashlib
import io
import json
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from tqdm import tqdm

from ssd7_ffam_tf.datasets.cache import cached
from ssd7_ffam_tf.datasets.split_names import split_mentioned
from ssd7_ffam_tf.datasets.tfds_builders import tfds
from ssd7_ffam_tf.errors import InputError


def exported(names: str) -> Path:
    """The folder that holds the sets of `voc/2007` or `voc/2007+voc/2012`."""
    builders = [_prepared(name.removeprefix("tfds:")) for name in re.split(r"\s*[+,]\s*", names.strip())]
    # A set that is prepared again gets a new folder.
    versions = [
        (each.data_dir, Path(each.data_dir, "dataset_info.json").stat().st_mtime_ns) for each in builders
    ]

    def fill(folder: Path) -> None:
        for builder in builders:
            _export(builder, folder)

    return cached("tfds-" + hashlib.sha256(ascii(versions).encode()).hexdigest()[:16], fill)


def _prepared(name: str) -> Any:
    try:
        builder = tfds.builder(name)
        _Fields(builder)  # before a download that could take hours
        if not builder.is_prepared():
            with contextlib.redirect_stdout(sys.stderr):  # it prints its progress
                builder.download_and_prepare()
    except InputError:
        raise
    except tfds.core.DatasetNotFoundError as error:
        raise InputError(f"tfds:{name}: TensorFlow Datasets has no such set") from error
    except Exception as error:  # each builder fails in ways of its own
        raise InputError(f"tfds:{name}: TensorFlow Datasets could not prepare it: {error}") from error
    return builder


class _Fields:
    """Where a set keeps its picture, its boxes and their classes."""

    def __init__(self, builder: Any) -> None:
        features = builder.info.features
        self._image = _key_of(features, tfds.features.Image, "image")
        self._objects = next(
            (
                key
                for key in sorted(features, key=lambda key: key != "objects")
                if isinstance(features[key], tfds.features.Sequence)
                and _key_of(features[key].feature, tfds.features.BBoxFeature)
            ),
            None,
        )
        objects = features[self._objects].feature if self._objects else features
        self._box = _key_of(objects, tfds.features.BBoxFeature, "bbox")
        if not (self._image and self._box):
            raise InputError(
                f"tfds:{builder.name}: the set has no pictures with boxes; it has {', '.join(features)}"
            )
        # Some sets have one class for a whole picture.
        self._object_label = _key_of(objects, tfds.features.ClassLabel, "label")
        self._picture_label = _key_of(features, tfds.features.ClassLabel, "label")
        self.class_names = ["object"]
        if self._object_label or self._picture_label:
            label = objects[self._object_label] if self._object_label else features[self._picture_label]
            self.class_names = label.names
        self._y_is_up = builder.name == "kitti"  # its builder measures from the bottom of the picture

    @property
    def decoders(self) -> dict:
        return {self._image: tfds.decode.SkipDecoding()}

    def picture(self, example: dict) -> bytes:
        return example[self._image]

    def annotations(self, example: dict, width: int, height: int) -> Iterator[dict]:
        objects = example[self._objects] if self._objects else example
        boxes = np.reshape(objects[self._box], (-1, 4)).tolist()
        labels = objects.get(self._object_label, example.get(self._picture_label, 0))
        columns = (
            labels,
            objects.get("is_difficult", 0),
            objects.get("is_crowd", objects.get("is_group_of", 0)),
        )
        for (y1, x1, y2, x2), label, difficult, crowd in zip(
            boxes, *(np.broadcast_to(column, len(boxes)).tolist() for column in columns), strict=True
        ):
            top = 1 - y2 if self._y_is_up else y1
            box = [
                round(value, 3) for value in (x1 * width, top * height, (x2 - x1) * width, (y2 - y1) * height)
            ]
            yield {"category_id": label, "bbox": box, "ignore": int(difficult), "iscrowd": int(crowd)}


def _key_of(features: Any, kind: type, usual: str = "") -> str | None:
    if not isinstance(features, tfds.features.FeaturesDict):
        return None
    keys = sorted(features, key=lambda key: (key != usual, key))
    return next((key for key in keys if isinstance(features[key], kind)), None)


def _export(builder: Any, folder: Path) -> None:
    fields = _Fields(builder)
    title = builder.info.full_name.rpartition("/")[0]
    for name, info in builder.info.splits.items():
        split = split_mentioned(name)
        labels = _export_split(builder, name, info.num_examples, fields, folder / split) if split else None
        if not labels:
            print(
                f"tfds:{title}: split {name!r} is left out: it has no boxes, or no known role",
                file=sys.stderr,
            )


def _export_split(builder: Any, name: str, count: int, fields: _Fields, folder: Path) -> bool:
    """Whether the split has boxes. A test split without them is only a list of pictures."""
    prefix = re.sub(r"\W", "_", f"{builder.info.full_name.rpartition('/')[0]}_{name}")
    pictures = folder / prefix
    pictures.mkdir(parents=True, exist_ok=True)
    images = []
    annotations: list[dict] = []
    examples = builder.as_dataset(split=name, decoders=fields.decoders).as_numpy_iterator()
    for number, example in enumerate(tqdm(examples, prefix, count, leave=False, delay=1)):
        content = fields.picture(example)
        with Image.open(io.BytesIO(content)) as image:
            (width, height), suffix = image.size, ".png" if image.format == "PNG" else ".jpg"
        file_name = f"{prefix}_{number:07}{suffix}"
        (pictures / file_name).write_bytes(content)
        images.append({"id": number, "file_name": file_name, "width": width, "height": height})
        annotations += ({"image_id": number, **each} for each in fields.annotations(example, width, height))
    if not annotations:
        shutil.rmtree(pictures)
        return False
    categories = [{"id": number, "name": name} for number, name in enumerate(fields.class_names)]
    labels = {"categories": categories, "images": images, "annotations": annotations}
    (pictures / "labels.json").write_text(json.dumps(labels))
    return True
