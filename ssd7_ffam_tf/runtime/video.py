"""Reading and writing video files."""

import contextlib
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ssd7_ffam_tf.errors import InputError

_DEFAULT_RATE = 25.0
_MAX_RATE = 240.0  # a variable-rate file may state its clock's rate instead
# A container's length is an estimate, and its sound may run on.
_LEAST_SHARE_OF_LENGTH = 0.9


class Frame(NamedTuple):
    pixels: np.ndarray  # [height, width, 3] uint8 RGB
    number: int  # from 0; a camera's skipped frames count
    seconds: float  # from the first frame


class VideoReader(contextlib.AbstractContextManager):
    """Every frame of a file, upright."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._capture = _open(Path(path))
        if not self._capture.isOpened():
            raise InputError(f"{path}: damaged, or not a video in a known format")
        self._capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        rate = self._capture.get(cv2.CAP_PROP_FPS)
        self._length = self._capture.get(cv2.CAP_PROP_FRAME_COUNT) / rate if rate > 0 else 0
        self.rate = rate if 0 < rate <= _MAX_RATE else _DEFAULT_RATE

    def __iter__(self) -> Iterator[Frame]:
        seconds = 0.0
        for number in itertools.count():
            was_read, pixels = self._capture.read()
            if not was_read:
                break
            seconds = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000 or number / self.rate
            yield Frame(cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB), number, seconds)
        if number == 0:
            raise InputError(f"{self._path}: no frame of this video can be decoded")
        if seconds + 2 / self.rate < _LEAST_SHARE_OF_LENGTH * self._length:
            raise InputError(
                f"{self._path}: truncated or damaged: it ends at {seconds:.1f} s of {self._length:.1f} s"
            )

    def __exit__(self, *_: object) -> None:
        self._capture.release()


class VideoWriter(contextlib.AbstractContextManager):
    """An MPEG-4 file that is playable once closed. The first frame sets its size."""

    def __init__(self, path: Path, rate: float) -> None:
        self._path = path
        self._rate = rate
        self._writer: cv2.VideoWriter | None = None
        self._count = 0

    def write(self, pixels: np.ndarray, seconds: float | None = None) -> None:
        """Add a frame. Given its time, repeat or drop it so that the file plays at the true speed."""
        if self._writer is None:
            size = pixels.shape[1], pixels.shape[0]
            codec = cv2.VideoWriter.fourcc(*"mp4v")  # OpenCV's wheels have no H.264 encoder
            self._writer = cv2.VideoWriter(_checked(self._path), cv2.CAP_FFMPEG, codec, self._rate, size)
        if not self._writer.isOpened():
            raise InputError(f"{self._path}: cannot write a video of this size here")
        # A second's worth at most, or a slow encoder would fall ever further behind.
        copies = 1 if seconds is None else min(int(seconds * self._rate) + 1 - self._count, round(self._rate))
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
        for _ in range(copies):
            self._writer.write(pixels)
            self._count += 1

    def __exit__(self, *_: object) -> None:
        if self._writer is not None:
            self._writer.release()
        # OpenCV does not report a failed write.
        if self._count and not _open(self._path).isOpened():
            raise InputError(f"{self._path}: the video could not be finished; is the disk full?")


def _open(path: Path) -> cv2.VideoCapture:
    return cv2.VideoCapture(_checked(path), cv2.CAP_FFMPEG)


def _checked(path: Path) -> str:
    """An absolute path, which FFmpeg cannot take for an address."""
    name = str(path.resolve())
    try:
        name.encode()
    except UnicodeEncodeError as error:  # OpenCV would crash
        raise InputError(f"{path}: a video's path must be valid UTF-8; rename it") from error
    return name
