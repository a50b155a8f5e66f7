"""Write a trained model as an int8 .tflite for a target, at any input size, and check it."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from ssd7_ffam_tf import cli
from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.export.micro.footprint import MemoryBudget
from ssd7_ffam_tf.export.nms_tail import NMS_MODES
from ssd7_ffam_tf.export.packaging import TARGETS, LitertOptions


def main(argv: Sequence[str] | None = None) -> None:
    parser = cli.Parser("convert", __doc__)
    add = parser.add_argument
    add("--run_dir", metavar="DIR", help="a finished run")
    add("--model", metavar="NAME", help="or a released model")
    add("--target", choices=TARGETS, default="litert", help="default: litert, which has NMS and metadata")
    add("--output", type=Path, required=True, metavar="PATH", help="the .tflite to write, or a folder for it")
    add("--input_size", type=cli.size, metavar="WxH", help="default: the size that it was trained for")
    add(
        "--box_voting",
        action=argparse.BooleanOptionalAction,
        help="average each box with its neighbours', which fits objects better (default: as it was trained)",
    )
    add("--data", metavar="PATH", help="labelled pictures to check and score it on (default: the run's)")
    add("--images", type=Path, metavar="DIR", help="the pictures, where they lie apart from the labels")
    add = parser.add_argument_group("built into the litert target").add_argument
    built_in = LitertOptions()
    for name, kind in (("score_threshold", cli.number(float, 0, 1)), ("max_detections", cli.number(int, 1))):
        add(f"--{name}", type=kind, default=getattr(built_in, name), metavar="N", help="default: %(default)s")
    add("--nms", choices=NMS_MODES, default=built_in.nms, help="default: %(default)s")
    add = parser.add_argument_group(
        "the micro target, which writes C sources beside the .tflite (default: the run's limits)"
    ).add_argument
    add("--ram_kb", type=cli.number(int, 1), metavar="N", help="refuse a tensor arena of over N KiB")
    add("--flash_kb", type=cli.number(int, 1), metavar="N", help="refuse a model of over N KiB")
    flags = parser.read(argv)
    if bool(flags.run_dir) == bool(flags.model):
        raise InputError("give one of --run_dir and --model (see --help)")
    options = LitertOptions(flags.score_threshold, flags.max_detections, flags.nms)

    from ssd7_ffam_tf.export.exporting import export  # TensorFlow is slow to import

    exported = export(
        flags.run_dir or flags.model,
        flags.output,
        flags.target,
        flags.input_size,
        options,
        flags.data,
        flags.images,
        MemoryBudget(flags.ram_kb, flags.flash_kb),
        flags.box_voting,
    )
    print(exported)


if __name__ == "__main__":
    cli.run(main)
