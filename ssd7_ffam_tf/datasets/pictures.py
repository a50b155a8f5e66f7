"""Looking at the pictures themselves: their sizes, whether they are whole, and which are copies."""

import functools
import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ssd7_ffam_tf.datasets.findings import Findings
from ssd7_ffam_tf.datasets.progress import progress
from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.runtime.images import load_image, open_picture

THUMBNAIL_SIDE = 12
_ENDINGS = {b"\xff\xd8": b"\xff\xd9", b"\x89P": b"IEND\xaeB`\x82"}  # JPEG and PNG, by their first bytes
_TAIL_BYTES = 64
_MAX_THREADS = 8


class Header(NamedTuple):
    size: tuple[int, int]  # upright
    orientation: int  # EXIF's
    byte_count: int
    tail: bytes
    ends_well: bool  # if not, only decoding tells whether the file is whole


def read_headers(paths: Iterable[Path], findings: Findings) -> dict[Path, Header]:
    headers = {}
    for path in progress(list(paths), "reading pictures' headers"):
        try:
            with open_picture(path) as picture, path.open("rb", buffering=0) as file:
                ending = _ENDINGS.get(file.read(2))
                byte_count = file.seek(0, os.SEEK_END)
                file.seek(max(0, byte_count - _TAIL_BYTES))
                tail = file.read()
                ends_well = ending is not None and tail.endswith(ending)
                headers[path] = Header(picture.size, picture.orientation, byte_count, tail, ends_well)
        except InputError as error:
            findings.faults.append(_fault(error))
    return headers


def read_thumbnails(paths: Sequence[Path], findings: Findings) -> dict[Path, np.ndarray]:
    """Tiny copies of the pictures. Each is decoded to its end, so a damaged one becomes a fault."""

    def thumbnail(path: Path) -> np.ndarray | InputError:
        try:
            return load_image(path, (THUMBNAIL_SIDE, THUMBNAIL_SIDE))
        except InputError as error:
            return error

    thumbnails = {}
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS))
    try:
        for path, result in zip(
            progress(paths, "decoding pictures"), pool.map(thumbnail, paths), strict=True
        ):
            if isinstance(result, InputError):
                findings.faults.append(_fault(result))
            else:
                thumbnails[path] = result
    finally:
        pool.shutdown(cancel_futures=True)  # Ctrl-C must not wait for the queue
    return thumbnails


def copies_among(
    paths: Iterable[Path], others: Iterable[Path], headers: dict[Path, Header]
) -> dict[Path, Path]:
    """For each of `paths` that has one, a picture among `others` with the same bytes."""
    alike = defaultdict(list)
    for other in others:
        alike[headers[other]].append(other)

    @functools.cache
    def by_digest(header: Header) -> dict[bytes, Path]:
        return {_digest(other): other for other in reversed(alike[header])}

    twins = {path: by_digest(headers[path]).get(_digest(path)) for path in paths if headers[path] in alike}
    return {path: twin for path, twin in twins.items() if twin}


def _fault(error: InputError) -> str:
    return f"{error}; replace or delete the file"


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha1").digest()
