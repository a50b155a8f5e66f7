"""The ids by which a COCO results file names pictures and classes."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

from ssd7_ffam_tf.errors import InputError

Id = int | str


class CocoIds:
    def __init__(self, images: Iterable[tuple[PurePosixPath, Id]], categories: Sequence[Id]) -> None:
        self.categories = categories  # one for each of the model's classes
        self._images = defaultdict(list)
        for name, image_id in images:
            self._images[name.name].append((name, image_id))

    @classmethod
    def make(cls, names: Sequence[PurePosixPath], class_names: Sequence[str]) -> "CocoIds":
        """Classes count from 1. So do pictures, unless each is named by its own number, as in COCO."""
        numbers = [int(name.stem) for name in names if name.stem.isdecimal()]
        image_ids = numbers if len(set(numbers)) == len(names) else range(1, len(names) + 1)
        return cls(zip(names, image_ids, strict=True), range(1, len(class_names) + 1))

    @classmethod
    def read(cls, path: Path, class_names: Sequence[str]) -> "CocoIds":
        """The ids that a COCO annotation file uses, matched by name."""
        try:
            content = json.loads(path.read_bytes())
            images = [(PurePosixPath(i["file_name"].replace("\\", "/")), i["id"]) for i in content["images"]]
            categories = {str(category["name"]).strip(): category["id"] for category in content["categories"]}
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise InputError(f"{path}: not a COCO annotation file ({error!r})") from error
        if missing := [name for name in class_names if name not in categories]:
            raise InputError(f"{path}: no category named {', '.join(missing)}")
        return cls(images, [categories[name] for name in class_names])

    def image(self, name: PurePosixPath) -> Id:
        namesakes = self._images.get(name.name, [])
        matches = [entry for entry in namesakes if entry[0] == name] or namesakes
        if len(matches) != 1:
            raise InputError(f"{name}: the --coco_ids file has {len(matches)} pictures of this name")
        return matches[0][1]
