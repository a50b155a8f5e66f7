"""Train a detector on labelled pictures, quantize it to int8 and score it. The same command resumes a run."""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path

from ssd7_ffam_tf import cli
from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.training.settings import RECIPE_NAMES, SIZES, Settings

# Python's own start and exit, and a margin: --max_minutes is about the whole process.
_UNSEEN_SECONDS = 2


def _parser() -> cli.Parser:
    parser = cli.Parser("train", __doc__)
    switch = argparse.BooleanOptionalAction
    add = parser.add_argument
    add("--data", metavar="PATH", help="a folder or zip of labelled pictures, tfds:NAME or download:nwpu")
    add("--images", type=Path, metavar="DIR", help="the pictures, where they lie apart from the labels")
    add(
        "--run_dir",
        type=Path,
        metavar="DIR",
        help="where the run is written (default: runs/ and the data's name)",
    )
    add(
        "--overhead",
        action=switch,
        help="aerial or microscope pictures: flip and turn them, and tile large ones",
    )
    add("--mirror", action=switch, help="mirror pictures (the default); turn it off if left and right differ")
    add("--overwrite", action="store_true", help="start again in a folder that holds a run")

    add = parser.add_argument_group(
        "length (by default it suits the data; the first limit met ends it)"
    ).add_argument
    add("--max_minutes", type=cli.number(float, 0.01), metavar="N", help="fit the whole run into N minutes")
    add("--steps", type=cli.number(int, 1), metavar="N", help="float steps; with --seed, the run repeats")
    add("--qat_steps", type=cli.number(int, 1), metavar="N", help="quantization-aware steps (default: 5%%)")

    add = parser.add_argument_group("network").add_argument
    add("--size", choices=SIZES, help="for microcontrollers, for speed, or for accuracy")
    add("--architecture", metavar="NAME", help="a network by name, such as the paper's ssd7_ffam")
    add(
        "--init_from",
        metavar="RUN",
        help="fine-tune from a run's folder or a released model; classes may differ",
    )
    add(
        "--trunk_weights",
        metavar="SOURCE",
        help="for VGG-16 and ResNet-50: a .safetensors file, a model-hub name, or random (default: timm's)",
    )
    add("--input_size", type=cli.size, metavar="WxH", help="default: from the sizes of the boxes")
    add("--stretch", action="store_true", help="stretch pictures to fill the input, instead of padding them")

    add = parser.add_argument_group(
        "microcontroller (the network and the input are chosen to fit, unless given)"
    ).add_argument
    add("--ram_kb", type=cli.number(int, 1), metavar="N", help="KiB for TFLite Micro's tensor arena")
    add("--flash_kb", type=cli.number(int, 1), metavar="N", help="KiB for the model, without code")

    add = parser.add_argument_group("recipe").add_argument
    add("--recipe", choices=RECIPE_NAMES, help="default: tuned")
    add("--crop_size", type=cli.size, metavar="WxH", help="default: from the sizes of the boxes")
    add(
        "--batch_size",
        type=cli.number(int, 1, 4096),
        metavar="N",
        help="over all devices; default: the recipe's",
    )
    add("--learning_rate", type=cli.number(float, 1e-9, 1e30), metavar="RATE", help="default: the recipe's")
    add(
        "--weight_decay",
        type=cli.number(float, 0, 10),
        metavar="RATE",
        help="default: 0.1, growing in a long run",
    )
    add(
        "--recolour",
        type=cli.number(float, 0, 1),
        metavar="SHARE",
        help="give this share of crops a random hue, and twice as many random tones, "
        "if colour does not tell the classes apart (default: 0)",
    )
    add("--seed", type=cli.number(int, 0, 2**31 - 1), metavar="N", help="default: 0")
    add("--train_on_val", action=switch, help="train on the val split too")
    add("--score_test", action=switch, help="also report scores on the test split")
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    started = time.monotonic() - _UNSEEN_SECONDS
    flags = _parser().read(argv)
    if not flags.data:
        raise InputError("--data is needed: the folder or zip of your labelled pictures (see --help)")
    settings = Settings(**{name: value for name, value in vars(flags).items() if value is not None})

    from ssd7_ffam_tf.training.run import train  # TensorFlow is slow to import
    from ssd7_ffam_tf.training.results import describe_results  # isort: skip

    summary = train(settings, started)
    if summary:
        print(describe_results(summary, settings.folder))


if __name__ == "__main__":
    cli.run(main)
