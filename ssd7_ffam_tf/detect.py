"""Find objects in pictures, folders, videos or a camera's frames."""

import argparse
import os
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

from ssd7_ffam_tf import cli

FORMATS = ("image", "json", "csv", "coco", "yolo", "voc")
_MAX_CAMERA_THREADS = 4  # a network this small gains nothing from more


def _formats(text: str) -> tuple[str, ...]:
    names = tuple(dict.fromkeys(name.strip().lower() for name in text.split(",")))
    if not set(names) <= set(FORMATS):
        raise argparse.ArgumentTypeError(f"expected some of {','.join(FORMATS)}, got {text!r}")
    return names


def _read_flags(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = cli.Parser("detect", __doc__)
    add = parser.add_argument
    add(
        "sources",
        nargs="+",
        metavar="SOURCE",
        help="a picture, a folder, a video, a USB camera (camera, camera:N, /dev/videoN) "
        "or a Raspberry Pi camera (picamera, picamera:N)",
    )
    add("--model", required=True, help="a .tflite file, a run's folder or a released model's name")
    add(
        "--output_dir",
        type=Path,
        metavar="DIR",
        help="save annotated pictures and videos, or what --save names",
    )
    add("--save", type=_formats, metavar="LIST", help=f"some of {','.join(FORMATS)} (default: image)")
    add("--coco_ids", type=Path, metavar="FILE", help="with --save coco, use this annotation file's ids")
    add("--json", action="store_true", help="print one line of JSON for each picture or frame")
    add("--show", action="store_true", help="show a window; a key moves to the next picture, and Q quits")
    add("--score_threshold", type=cli.number(float, 0, 1), metavar="SCORE", help="default: the model's own")
    add("--max_detections", type=cli.number(int, 1), metavar="N", help="for each picture (default: all)")
    add("--tile", choices=("auto", "on", "off"), default="auto", help="cut large scenes up (default: auto)")
    add("--threads", type=cli.number(int, 1, 256), metavar="N", help="default: one for each core")
    add("--delegate", metavar="LIBRARY", help="an external LiteRT delegate's shared library")
    add("--camera_size", type=cli.size, default="640x480", metavar="WxH", help="default: 640x480")
    add("--max_frames", type=cli.number(int, 1), metavar="N", help="stop a video or a camera after N frames")
    flags = parser.read(argv)
    if flags.save and not flags.output_dir:
        parser.error("--save needs --output_dir")
    if flags.coco_ids and "coco" not in (flags.save or ()):
        parser.error("--coco_ids needs --save coco")
    return flags


def main(argv: Sequence[str] | None = None) -> int:
    flags = _read_flags(argv)
    # Read once, as each library loads: keep their logs quiet, and start no threads that would idle.
    for name, value in (
        ("OPENCV_LOG_LEVEL", "OFF"),
        ("OPENCV_FFMPEG_LOGLEVEL", "-8"),
        ("OPENCV_FOR_THREADS_NUM", "1"),
        ("OPENBLAS_NUM_THREADS", "1"),
    ):
        os.environ.setdefault(name, value)

    from ssd7_ffam_tf.runtime import pipeline
    from ssd7_ffam_tf.runtime.detector import Detector
    from ssd7_ffam_tf.runtime.parallel import core_count
    from ssd7_ffam_tf.runtime.sources import find_sources

    failures = pipeline.Failures()
    output_dir = flags.output_dir and flags.output_dir.expanduser()
    sources = find_sources(flags.sources, output_dir, failures.add)
    if not sources:
        return 1
    # Files are shared among the cores. A camera has one frame at a time, and its reader needs a core.
    inference_threads = 1
    if sources[0].kind == "camera":
        inference_threads = flags.threads or min(max(core_count() - 1, 1), _MAX_CAMERA_THREADS)
    detector = Detector(
        flags.model,
        flags.score_threshold,
        inference_threads,
        flags.max_detections,
        flags.tile,
        flags.delegate,
    )
    options = pipeline.Options(
        output_dir=output_dir,
        save=flags.save or ("image",),
        coco_ids=flags.coco_ids,
        json=flags.json,
        show=flags.show,
        threads=flags.threads or core_count(),
        camera_size=flags.camera_size,
        max_frames=flags.max_frames,
    )
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: print(f"warning: {message}", file=sys.stderr)
        pipeline.run(detector, sources, options, failures)
    return 1 if failures.count else 0


if __name__ == "__main__":
    cli.run(main)
