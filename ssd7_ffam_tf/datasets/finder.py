"""Finding the picture that a label file means, however stale the path that it gives."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from ssd7_ffam_tf.datasets.split_names import split_mentioned
from ssd7_ffam_tf.runtime.images import PICTURE_SUFFIXES

PICTURE_FOLDERS = frozenset({"images", "image", "img", "imgs", "jpegimages", "pictures", "photos", "rgb"})
_FEW_NAMESAKES = 8


class Fit(NamedTuple):
    """How well a picture with the right stem suits a label. Greater is better; earlier fields count more."""

    splits_agree: bool  # not `val/1.jpg` for `train.json`
    folders_as_named: int
    folders_shared: int  # with the label file, from the top
    names_shared: int  # further down: `images/day2/` with `labels/day2/`
    is_beside: bool
    is_in_picture_folder: bool
    shallowness: int
    name_is_exact: bool
    case_is_exact: bool


def fold(name: str) -> str:
    """A name as Windows and macOS compare it."""
    return unicodedata.normalize("NFC", name).casefold()


class PictureFinder:
    def __init__(self, pictures: Iterable[Path]) -> None:
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        self._by_folder: dict[Path, dict[str, list[Path]]] = {}  # for each stem's first picture
        for picture in pictures:
            self._by_stem[fold(picture.stem)].append(picture)

    def with_stem(self, stem: str) -> list[Path]:
        """The pictures of a label file with this stem: `a.txt` and `a.jpg.txt` both mean `a.jpg`."""
        return self._by_stem.get(fold(stem)) or self.named(stem)

    def named(self, name: str) -> list[Path]:
        """The pictures with the stem of `name`, which may be a path and may lack its suffix."""
        last = fold(name.replace("\\", "/").rpartition("/")[2])
        stem, dot, suffix = last.rpartition(".")
        return self._by_stem.get(stem if dot + suffix in PICTURE_SUFFIXES else last, [])

    def best_of(self, namesakes: list[Path], name: str, file: Path) -> list[Path]:
        """The namesake that `file` most likely means by `name`; several, if they fit alike."""
        if len(namesakes) > _FEW_NAMESAKES:
            namesakes = self._in_rarest_folder(namesakes, f"{file.with_suffix('').as_posix()}/{name}")
        if len(namesakes) < 2:
            return namesakes
        fits = [fit(picture, name, file) for picture in namesakes]
        best = max(fits)
        if not best.splits_agree and fits.count(best) > 1:
            return []  # they belong to the other splits
        return [picture for picture, its_fit in zip(namesakes, fits, strict=True) if its_fit == best]

    def _in_rarest_folder(self, namesakes: list[Path], path: str) -> list[Path]:
        """Those under the most telling folder name in `path`: a thousand videos may each have a `1.jpg`."""
        by_folder = self._by_folder.setdefault(namesakes[0], {})
        if not by_folder:
            for picture in namesakes:
                for folder in set(map(fold, picture.parts[:-1])):
                    by_folder.setdefault(folder, []).append(picture)
        parts = fold(path).replace("\\", "/").split("/")
        return min((by_folder[part] for part in parts if part in by_folder), key=len, default=namesakes)


def fit(picture: Path, name: str, file: Path) -> Fit:
    *folders, picture_name = fold(picture.as_posix()).split("/")
    *named_folders, named_file = fold(name).replace("\\", "/").split("/")
    file_parts = fold(file.with_suffix("").as_posix()).split("/")
    shared_start = count_shared(folders, file_parts[:-1])
    own_folders, own_file_parts = folders[shared_start:], file_parts[shared_start:]
    shared_end = count_shared(folders[::-1], named_folders[::-1])
    splits = set(map(split_mentioned, own_folders)) - {None}
    file_splits = set(map(split_mentioned, own_file_parts)) - {None}
    return Fit(
        not (splits and file_splits and splits.isdisjoint(file_splits)),
        shared_end,
        shared_start,
        len(set(own_folders) & set(own_file_parts)) + len(splits & file_splits),
        not own_folders,
        not PICTURE_FOLDERS.isdisjoint(own_folders),
        -len(own_folders),
        picture_name in (named_file, file_parts[-1]),
        picture.stem == file.stem or picture.stem in name,
    )


def count_shared(*paths: Sequence[str]) -> int:
    """How many leading parts the paths have in common."""
    return len(os.path.commonprefix([tuple(path) for path in paths]))  # noqa: RUF071 (of parts)
