"""What lies around YOLO labels: Ultralytics' `data.yaml`, Darknet's `obj.data`, and class lists."""

import functools
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from ssd7_ffam_tf.datasets.finder import count_shared
from ssd7_ffam_tf.datasets.formats import parsing
from ssd7_ffam_tf.datasets.limits import MAX_YAML_BYTES
from ssd7_ffam_tf.datasets.listing import Listing
from ssd7_ffam_tf.datasets.split_names import split_mentioned, split_named
from ssd7_ffam_tf.errors import InputError

SETTINGS_SUFFIXES = (".yaml", ".yml", ".data")
_CLASS_LIST_SUFFIXES = (".names", ".labels", ".txt")
_CLASS_LIST = re.compile(
    r"(?i).*\.(names|labels)|(_|predefined_)?(class(es)?|labels?|names)([_-]?(names|list|map))?\.txt"
)
_USUAL_NAMES = ("data.yaml", "dataset.yaml", "obj.data", "obj.names")
_LEVELS_UP = 2  # from `train/labels` to the top of a set


@dataclass(frozen=True)
class ClassList:
    file: Path
    names: dict[int, str]
    keypoints: bool = False  # rows go on after the box
    rivals: tuple[Path, ...] = ()  # other lists in the same folder, with other names


@dataclass(frozen=True)
class Settings:
    file: Path
    classes: ClassList | None
    splits: list[tuple[str, Path]]  # each a folder of pictures or a list file
    missing: list[str]  # the paths that lead nowhere


class YoloProject:
    def __init__(self, listing: Listing) -> None:
        self._listing = listing
        self._by_folder: dict[Path, ClassList | None] = {}

    @functools.cached_property
    def settings(self) -> list[Settings]:
        """One a folder at most: the one that the user named, or the one with the usual name."""
        chosen = self._listing.chosen
        if chosen and chosen.suffix.lower() in SETTINGS_SUFFIXES:
            return [_read_settings(chosen)]
        files = sorted(filter(_is_settings, self._listing.files(*SETTINGS_SUFFIXES)), key=_precedence)
        return [_read_settings(file) for file in {file.parent: file for file in reversed(files)}.values()]

    def classes_for(self, folder: Path) -> tuple[ClassList | None, bool]:
        """The class list nearest to a folder of labels, and whether the folder is asked about anew."""
        is_new = folder not in self._by_folder
        if is_new:
            self._by_folder[folder] = self._nearest_classes(folder)
        return self._by_folder[folder], is_new

    def _nearest_classes(self, folder: Path) -> ClassList | None:
        def rank(classes: ClassList) -> tuple:
            shared = count_shared(classes.file.parent.parts, folder.parts)
            is_above = shared == len(classes.file.parent.parts)
            # Ultralytics reads data.yaml alone, whatever classes.txt a labelling tool left behind.
            rules = is_above and classes.file.suffix.lower() in (".yaml", ".yml")
            return classes.file != self._listing.chosen, not rules, -shared, not is_above

        ranked = sorted(self._class_lists, key=rank)
        if not ranked:
            return None
        best = ranked[0]
        rivals = [other.file for other in ranked if rank(other) == rank(best) and other.names != best.names]
        return replace(best, rivals=tuple(rivals))

    @functools.cached_property
    def _class_lists(self) -> list[ClassList]:
        lists = [settings.classes for settings in self.settings if settings.classes]
        lists += _plain_lists(self._listing.files(*_CLASS_LIST_SUFFIXES))
        for folder in self._listing.root.parents[:_LEVELS_UP]:
            if lists:
                break
            files = sorted(filter(Path.is_file, folder.glob("[!.]*.*")), key=_precedence)
            lists = [
                each.classes for each in map(_read_settings, filter(_is_settings, files)) if each.classes
            ]
            lists += _plain_lists(files)
        return lists


def describes_labels(path: Path) -> bool:
    """Whether the file stands for the YOLO labels around it."""
    return path.suffix.lower() in SETTINGS_SUFFIXES or is_class_list(path)


def is_class_list(path: Path) -> bool:
    return bool(_CLASS_LIST.fullmatch(path.name))


def _plain_lists(files: list[Path]) -> list[ClassList]:
    lists = map(_read_class_list, sorted(filter(is_class_list, files), key=_precedence))
    return [classes for classes in lists if classes.names]


def _read_class_list(path: Path) -> ClassList:
    names = (parsing.class_name(text, path, line) for line, text in parsing.read_lines(path))
    return ClassList(path, dict(enumerate(names)))


def _precedence(path: Path) -> tuple:
    return path.suffix.lower() == ".data", path.name.lower() not in _USUAL_NAMES, path.suffix.lower(), path


def _is_settings(path: Path) -> bool:
    if path.suffix.lower() not in SETTINGS_SUFFIXES:
        return False
    with path.open("rb") as file:
        return bool(
            re.search(rb"""\bnames["']?[ \t]*[:=]|\bnc:.*\btrain:|\btrain:.*\bnc:""", file.read(2**16), re.S)
        )


def _read_settings(path: Path) -> Settings:
    fields = _darknet_fields(path) if path.suffix.lower() == ".data" else _yaml_fields(path)
    base = fields.get("path")
    folders = [path.parent]
    if base and isinstance(base, str):
        folders += _existing(base, [path.parent, path.parent.parent], whole=True)
    splits, missing = [], []
    for key, value in fields.items():
        if split := split_named(key):
            for name in value if isinstance(value, list) else [value]:
                if isinstance(name, str) and name not in ("", "null", "None", "~"):
                    found = next(_existing(name, folders[::-1]), None)
                    splits += [(split, found)] if found else []
                    missing += [] if found else [f"{path} ({key}: {name})"]
    return Settings(path, _classes_in(fields, path), splits, missing)


def _darknet_fields(path: Path) -> dict[str, Any]:
    pairs = (text.partition("=") for _, text in parsing.read_lines(path) if not text.startswith("#"))
    return {
        key.strip(): value.strip() for key, _, value in pairs if key.strip() != "eval"
    }  # eval is a metric


def _yaml_fields(path: Path) -> dict[str, Any]:
    try:
        # Every value stays text: a class named `no` or `010` is not a truth value or a number.
        fields = yaml.load(parsing.read_text(path, MAX_YAML_BYTES), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        line = f":{mark.line + 1}" if mark else ""
        raise InputError(f"{path}{line}: not valid YAML: {getattr(error, 'problem', error)}") from error
    return fields if isinstance(fields, dict) else {}


def _classes_in(fields: dict[str, Any], path: Path) -> ClassList | None:
    names = fields.get("names")
    if not names:
        return None
    if isinstance(names, str):
        found = next(filter(Path.is_file, _existing(names, [path.parent])), None)
        return _read_class_list(found) if found else None
    pairs = list(names.items() if isinstance(names, dict) else enumerate(names))
    if not all(
        re.fullmatch(r"\d{1,9}", str(key)) and isinstance(name, str) and name.strip() for key, name in pairs
    ):
        raise InputError(f"{path}: `names` must be a list of class names, or a map from numbers to them")
    by_id = {int(key): parsing.class_name(name, path) for key, name in pairs}
    return ClassList(path, dict(sorted(by_id.items())), keypoints="kpt_shape" in fields)


def _existing(name: str, folders: list[Path], whole: bool = False) -> Iterator[Path]:
    """What a path may mean now that the set has moved: `../train` and `/content/x/train` are `./train`.

    The set's own folder comes first, so that a copy of a set never reads the original.
    """
    name = name.replace("\\", "/")
    parts = [part for part in name.split("/") if part not in ("", ".", "..")]
    # `valid/images` must not shrink to `images`.
    last_start = max((n for n, part in enumerate(parts) if split_mentioned(part)), default=len(parts) - 1)
    shortened = [] if whole else ["/".join(parts[start:]) for start in range(last_start + 1)]
    for tail in (*shortened, name):
        for folder in folders:
            path = Path(os.path.normpath(folder / tail))
            if os.path.exists(path):  # noqa: PTH110 (unlike Path.exists, it takes any text)
                yield path
