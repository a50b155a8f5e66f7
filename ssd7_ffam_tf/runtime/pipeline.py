"""The `detect` command's work: from sources, through a detector, to every output that was asked for."""

import contextlib
import itertools
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.runtime import label_files
from ssd7_ffam_tf.runtime.cameras import DEFAULT_SIZE, Camera
from ssd7_ffam_tf.runtime.detector import Detector
from ssd7_ffam_tf.runtime.drawing import draw
from ssd7_ffam_tf.runtime.images import read_size
from ssd7_ffam_tf.runtime.output_folder import OutputFolder
from ssd7_ffam_tf.runtime.parallel import PIXELS_UNDER_WAY, run_ahead
from ssd7_ffam_tf.runtime.results import Result
from ssd7_ffam_tf.runtime.sources import Source
from ssd7_ffam_tf.runtime.video import Frame, VideoReader, VideoWriter
from ssd7_ffam_tf.runtime.window import Window, WindowClosed

RECORDING_RATE = 15  # frames a second in a camera's video
_JPEG_QUALITY = 92


@dataclass(frozen=True)
class Options:
    output_dir: Path | None = None
    save: tuple[str, ...] = ("image",)
    coco_ids: Path | None = None
    json: bool = False
    show: bool = False
    threads: int = 1
    camera_size: tuple[int, int] = DEFAULT_SIZE
    max_frames: int | None = None


class Failures:
    """Errors that spoil one file and not the run."""

    def __init__(self) -> None:
        self.count = 0

    def add(self, error: Exception) -> None:
        self.count += 1
        print(f"error: {error}", file=sys.stderr)


class _FrameRate:
    """Frames a second over the latest few, told on standard error now and then."""

    def __init__(self, name: str) -> None:
        self.text = ""
        self._name = name
        self._told = time.monotonic()
        self._times = deque([self._told], maxlen=30)
        self._interval = 1 if sys.stderr.isatty() else 60  # a service's log should stay small

    def tick(self) -> None:
        now = time.monotonic()
        self._times.append(now)
        self.text = f"{(len(self._times) - 1) / max(now - self._times[0], 1e-6):.1f} fps"
        if now - self._told >= self._interval:
            self._told = now
            self.tell()

    def tell(self) -> None:
        if self.text:
            print(f"{self._name}: {self.text}", file=sys.stderr)


def run(detector: Detector, sources: Sequence[Source], options: Options, failures: Failures) -> None:
    with contextlib.suppress(WindowClosed), contextlib.ExitStack() as outputs:
        if threading.current_thread() is threading.main_thread():
            # A service is stopped with SIGTERM; close the files as Ctrl-C does.
            outputs.callback(
                signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler)
            )
        pipeline = _Pipeline(detector, options, failures)
        pipeline.open_outputs(sources, outputs)
        for kind, group in itertools.groupby(sources, lambda source: source.kind):
            if kind == "picture":
                pipeline.pictures(group)
                continue
            for source in group:
                try:
                    (pipeline.video if kind == "video" else pipeline.camera)(source)
                except InputError as error:
                    failures.add(error)


class _Pipeline:
    def __init__(self, detector: Detector, options: Options, failures: Failures) -> None:
        self._detector = detector
        self._options = options
        self._failures = failures
        self._writers: dict[str, label_files.Add] = {}
        self._window: Window | None = None
        self._annotated_folder: OutputFolder | None = None

    def open_outputs(self, sources: Sequence[Source], outputs: contextlib.ExitStack) -> None:
        options = self._options
        if options.show:
            self._window = outputs.enter_context(Window())
        if options.output_dir is None:
            return
        for_pictures = [name for name in options.save if name in label_files.PICTURES_ONLY]
        if for_pictures and any(source.kind != "picture" for source in sources):
            message = f"--save {','.join(for_pictures)} is for pictures; for frames use json or csv"
            if not any(source.kind == "picture" for source in sources):
                raise InputError(message)
            print(f"note: {message}", file=sys.stderr)
        path = options.output_dir
        if sources[0].kind == "camera":  # a recording cannot be made again, so none replaces another
            path = _new_folder(path, time.strftime("%Y%m%d-%H%M%S"))
        folder = OutputFolder(path, (source.location for source in sources))
        batch = label_files.Batch(folder, self._detector.class_names, sources, options.coco_ids)
        for name in options.save:
            if name == "image":
                self._annotated_folder = folder
            else:
                self._writers[name] = outputs.enter_context(label_files.WRITERS[name](batch))

    def pictures(self, sources: Iterable[Source]) -> None:
        outcomes = run_ahead(self._detect_picture, sources, self._options.threads, _picture_share)
        with contextlib.closing(outcomes):
            for outcome in outcomes:
                try:
                    result, refusal = outcome.result()
                except InputError as error:
                    self._failures.add(error)
                    continue
                if refusal:
                    self._failures.add(refusal)
                self._emit(result)

    def video(self, source: Source) -> None:
        rate = _FrameRate(source.location)
        with VideoReader(source.location) as reader:
            outcomes = run_ahead(
                lambda frame: self._detect_frame(source, frame),
                itertools.islice(reader, self._options.max_frames),
                self._options.threads,
                lambda frame: frame.pixels.size / PIXELS_UNDER_WAY,
            )
            with contextlib.closing(outcomes):
                self._stream(source, (outcome.result() for outcome in outcomes), reader.rate, rate)

    def camera(self, source: Source) -> None:
        with Camera(source.location, self._options.camera_size) as camera:
            rate = _FrameRate(source.location)
            frames = itertools.islice(camera, self._options.max_frames)
            results = (self._detect_frame(source, frame, rate.text) for frame in frames)
            self._stream(source, results, RECORDING_RATE, rate)

    def _stream(self, source: Source, results: Iterable[Result], file_rate: float, rate: _FrameRate) -> None:
        with contextlib.ExitStack() as stack:
            stack.callback(rate.tell)
            writer = None
            if self._annotated_folder:
                path = stack.enter_context(self._annotated_folder.creating(f"{source.stem}.mp4"))
                writer = stack.enter_context(VideoWriter(path, file_rate))
            for result in results:
                if writer:
                    writer.write(
                        np.asarray(result.annotated), result.seconds if source.kind == "camera" else None
                    )
                rate.tick()
                self._emit(result)

    def _detect_picture(self, source: Source) -> tuple[Result, InputError | None]:
        """The result, and why its annotated picture was not saved, if so. This runs on many threads."""
        found = self._detector.detect(source.location)
        if not (self._window or self._annotated_folder):
            return Result(source, found), None
        annotated = draw(source.location, found)
        result = Result(source, found, annotated if self._window else None)
        if self._annotated_folder:
            suffix = source.name.suffix if source.name.suffix.lower() in (".jpg", ".jpeg", ".png") else ".jpg"
            try:
                with self._annotated_folder.creating(source.stem + suffix) as path:
                    annotated.save(path, quality=_JPEG_QUALITY, subsampling=0, compress_level=1)
            except InputError as refusal:
                return result, refusal
        return result, None

    def _detect_frame(self, source: Source, frame: Frame, caption: str = "") -> Result:
        found = self._detector.detect(frame.pixels)
        annotated = draw(frame.pixels, found, caption) if self._window or self._annotated_folder else None
        return Result(source, found, annotated, frame.number, frame.seconds)

    def _emit(self, result: Result) -> None:
        for name, add in self._writers.items():
            if result.frame is None or name not in label_files.PICTURES_ONLY:
                try:
                    add(result)
                except InputError as error:
                    self._failures.add(error)
        print(result.to_json() if self._options.json else _printable(result.to_text()), flush=True)
        if self._window and result.annotated:
            self._window.show(result.annotated, _printable(result.source.location), result.frame is None)


def _picture_share(source: Source) -> float:
    try:
        width, height = read_size(source.location)
    except InputError:  # told when its turn comes
        return 0
    return width * height / PIXELS_UNDER_WAY


def _new_folder(parent: Path, name: str) -> Path:
    path = parent / name
    while path.exists():  # a Pi without a network can repeat a time
        path = path.with_name(f"{path.name}_")
    return path


def _printable(text: str) -> str:
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)
