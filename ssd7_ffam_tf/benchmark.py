"""Time a model on this machine: one inference, each stage of detection, and the ratio to another model."""

import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path

from ssd7_ffam_tf import cli


def _parser() -> cli.Parser:
    parser = cli.Parser("benchmark", __doc__)
    parser.add_argument("--model", required=True, help="a .tflite file, or a released model's name")
    parser.add_argument("--against", metavar="OTHER", help="any other .tflite, timed in turn with ours")
    parser.add_argument("--image", type=Path, metavar="FILE", help="the picture (default: a generated one)")
    parser.add_argument("--runs", type=cli.number(int, 1, 1e6), default=200, help="default: %(default)s")
    parser.add_argument("--threads", type=cli.number(int, 1, 256), default=1, help="default: %(default)s")
    parser.add_argument("--json", action="store_true", help="print JSON")
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    flags = _parser().read(argv)

    from ssd7_ffam_tf.metrics.speed import benchmark
    from ssd7_ffam_tf.metrics.text import benchmark_text

    result = benchmark(flags.model, flags.against, flags.image, flags.runs, flags.threads)
    print(json.dumps(dataclasses.asdict(result), indent=2) if flags.json else benchmark_text(result))


if __name__ == "__main__":
    cli.run(main)
