"""From what `--data` and `--images` say to the files that are meant."""

import os
import re
from pathlib import Path

from ssd7_ffam_tf.datasets.cache import cache_folder
from ssd7_ffam_tf.datasets.finder import PICTURE_FOLDERS
from ssd7_ffam_tf.datasets.formats.yolo_project import YoloProject, describes_labels
from ssd7_ffam_tf.datasets.listing import Listing
from ssd7_ffam_tf.datasets.split_names import split_named
from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.runtime.images import is_picture, list_pictures

_OTHER_ARCHIVES = (".tar", ".tgz", ".gz", ".xz", ".bz2", ".rar", ".7z")


def open_source(source: str, images: Path | None) -> tuple[Listing, YoloProject]:
    path = _local_path(source)
    if path.is_dir():
        listing = Listing(path)
    else:  # with --images, a label file in a crowded folder such as Downloads needs nothing below it
        listing = Listing(path.parent, path, top_only=images is not None and not describes_labels(path))
    project = YoloProject(listing)
    if not path.is_relative_to(cache_folder()) and (describes_labels(path) or not listing.pictures):
        for settings in project.settings:  # a data.yaml may lie apart from its set
            for _, target in settings.splits:
                for folder in _picture_and_label_folders(target if target.is_dir() else target.parent):
                    listing.add(folder)
    if images is not None:
        folder = _local_path(str(images))
        listing.pictures = list_pictures(folder) if folder.is_dir() else []
        if not listing.pictures:
            raise InputError(f"--images {images}: expected a folder or a zip with pictures in it")
    elif not listing.pictures:
        listing.pictures = _pictures_nearby(listing.root)
    return listing, project


def _local_path(source: str) -> Path:
    scheme, colon, name = source.partition(":")
    if colon and scheme == "download":
        from ssd7_ffam_tf.datasets.download import downloaded

        return downloaded(name)
    if colon and scheme == "tfds":
        from ssd7_ffam_tf.datasets.tfds_source import exported

        return exported(name)
    # Not `resolve`: a linked file keeps the name and the neighbours that the user sees.
    path = Path(os.path.abspath(os.path.expanduser(source)))  # noqa: PTH100, PTH111
    if not source or not path.exists():
        raise InputError(f"{source or repr(source)}: no such folder or file")
    if path.is_file() and path.suffix.lower() == ".zip":
        from ssd7_ffam_tf.datasets.archives import unpacked

        return unpacked(path)
    if path.is_file() and path.suffix.lower() in _OTHER_ARCHIVES:
        raise InputError(f"{source}: only zip archives are read; unpack it and pass the folder")
    return path


def _picture_and_label_folders(folder: Path) -> list[Path]:
    """Ultralytics finds labels by putting `labels` for the last `images` in a picture's path."""
    labels = Path(re.sub(r"^(.*/)images(/|$)", r"\1labels\2", folder.as_posix()))
    return [folder, labels] if labels.is_dir() else [folder]


def _pictures_nearby(labels: Path) -> list[Path]:
    """The pictures of a folder that holds labels alone, such as `annotations` or `labels/train`."""
    for above in labels.parents[:2]:
        neighbours = sorted(above.glob("[!.]*"))
        pictures = [path for path in neighbours if is_picture(path)] if above == labels.parent else []
        for path in neighbours:
            name = path.name.lower()
            is_split = above == labels.parent and split_named(name.rstrip("0123456789"))  # COCO's `val2017`
            if (name in PICTURE_FOLDERS or name.endswith(" image set") or is_split) and path.is_dir():
                pictures += list_pictures(path)
        if pictures:
            return pictures
    return []
