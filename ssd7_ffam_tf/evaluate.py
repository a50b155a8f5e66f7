"""Score a model on labelled pictures: COCO and VOC average precision, for each class."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

from ssd7_ffam_tf import cli


def _parser() -> cli.Parser:
    parser = cli.Parser("evaluate", __doc__)
    parser.add_argument("--model", required=True, help="a .tflite file, or a released model's name")
    parser.add_argument("--data", required=True, metavar="PATH", help="labelled pictures, as for train")
    parser.add_argument("--images", type=Path, metavar="DIR", help="the pictures, if not with the labels")
    parser.add_argument(
        "--split",
        choices=("train", "val", "test", "all"),
        help="default: the first of test, val and train that has boxes",
    )
    parser.add_argument(
        "--tile",
        choices=("auto", "on", "off"),
        help="cut large scenes into tiles, as detect does (default: off, unless training cut them too)",
    )
    parser.add_argument("--json", action="store_true", help="print JSON, with scores as fractions")
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    flags = _parser().read(argv)

    from ssd7_ffam_tf.datasets import load_dataset
    from ssd7_ffam_tf.metrics.evaluation import evaluate, scoring_detector
    from ssd7_ffam_tf.metrics.text import evaluation_text

    detector = scoring_detector(flags.model, flags.tile)
    dataset = load_dataset(flags.data, flags.images)
    for problem in dataset.problems:
        print(f"warning: {problem}", file=sys.stderr)
    result = evaluate(detector, dataset, flags.split, progress=True)
    if flags.split is None and result.split != "test":
        total = sum(map(len, dataset.splits.values()))
        print(
            f"the data has no labelled test split, so {result.split} was scored: "
            f"{result.scores.pictures} of {total} pictures (--split all scores every one)",
            file=sys.stderr,
        )
    print(json.dumps(result.to_dict(), indent=2) if flags.json else evaluation_text(result))


if __name__ == "__main__":
    cli.run(main)
