"""What `detect` was asked to look at, and a name for each that no other has."""

# ruff: noqa: PTH100  (pathlib has no abspath that leaves links alone)

import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal

from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.runtime.images import is_picture, list_files

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".mts", ".wmv", ".h264", ".mjpeg"}
)
# Photos that cannot be read here. In a folder they get an error, since silence would pass for "no objects".
_OTHER_PHOTO_SUFFIXES = frozenset({".heic", ".heif", ".avif"})
_CAMERA = re.compile(r"(pi)?camera(:\d{1,3})?|/dev/video\d+|/dev/v4l/.+")


@dataclass(frozen=True)
class Source:
    kind: Literal["picture", "video", "camera"]
    location: str  # as the user gave it
    name: PurePosixPath  # from the folder that holds all the sources
    stem: str  # `name` without its suffix, unless another source would then share it


def find_sources(
    arguments: Sequence[str], output_dir: Path | None, on_error: Callable[[Exception], None]
) -> list[Source]:
    """The camera, or else the pictures and videos, each once, with folders searched to any depth."""
    for argument in arguments:
        if _CAMERA.fullmatch(argument) and not (Path(argument).is_file() or Path(argument).is_dir()):
            if len(arguments) > 1:
                raise InputError(f"{argument}: a camera must be the only source")
            return [Source("camera", argument, PurePosixPath("camera"), "camera")]

    files: dict[str, Path] = {}
    roots = []
    for argument in arguments:
        path = Path(argument).expanduser()
        try:
            found = _files_in(path, output_dir)
        except (InputError, OSError) as error:
            on_error(error)
            continue
        roots.append(os.path.abspath(path if path.is_dir() else path.parent))
        files.update((os.path.abspath(file), file) for file in found)
    if not files:
        return []

    root = os.path.commonpath(roots)
    names = [PurePosixPath(Path(file).relative_to(root).as_posix()) for file in files]
    return [
        Source("video" if _is_video(path) else "picture", str(path), name, stem)
        for path, name, stem in zip(files.values(), names, _unique_stems(names), strict=True)
    ]


def _files_in(path: Path, output_dir: Path | None) -> list[Path]:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder (cameras are camera:N and picamera:N)")
    if not path.is_dir():
        return [path]
    files = [
        file
        for file in list_files(path)
        if is_picture(file) or _is_video(file) or file.suffix.lower() in _OTHER_PHOTO_SUFFIXES
    ]
    if output_dir and path.resolve() in output_dir.resolve().parents:
        earlier_results = path / output_dir.resolve().relative_to(path.resolve())
        files = [file for file in files if not file.is_relative_to(earlier_results)]
    if not files:
        raise InputError(f"{path}: no pictures or videos in this folder")
    return files


def _is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def _unique_stems(names: Sequence[PurePosixPath]) -> list[str]:
    """Unique in any letter case too, as the output may be on a memory card."""
    stems = [str(name.with_suffix("")) for name in names]
    uses = Counter(stem.casefold() for stem in stems)
    for index, name in enumerate(names):
        if uses[stems[index].casefold()] > 1:
            stem = str(name)
            while stem.casefold() in uses:
                stem += "_"
            stems[index] = stem
            uses[stem.casefold()] = 1
    return stems
