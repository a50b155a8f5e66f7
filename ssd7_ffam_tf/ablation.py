"""Train networks with and without fusion and attention, and compare them. The same command resumes."""

import argparse
import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path

from ssd7_ffam_tf import cli
from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.training.ablation_table import SEEDS, ablation_text
from ssd7_ffam_tf.training.settings import RECIPE_NAMES, Settings


def _parser() -> cli.Parser:
    parser = cli.Parser("ablation", __doc__)
    add = parser.add_argument
    add("--data", metavar="PATH", help="labelled pictures, as for train")
    add("--images", type=Path, metavar="DIR", help="the pictures, where they lie apart from the labels")
    add("--run_dir", type=Path, default=Path("runs/ablation"), metavar="DIR", help="default: %(default)s")
    add("--steps", type=cli.number(int, 1), default=3000, metavar="N", help="a run; default: %(default)s")
    add("--architectures", nargs="+", default=list(SEEDS), metavar="NAME", help="default: all nine")
    add("--seeds", type=cli.number(int, 1, 100), metavar="N", help="default: 3 if tuned, 1 if the paper's")
    add("--json", action="store_true", help="print JSON, with each seed's scores as fractions")

    add = parser.add_argument_group("as for train, and the same in every run").add_argument
    add("--recipe", choices=RECIPE_NAMES)
    add("--input_size", type=cli.size, metavar="WxH")
    add("--batch_size", type=cli.number(int, 1, 4096), metavar="N")
    for switch in ("--overhead", "--mirror", "--score_test"):
        add(switch, action=argparse.BooleanOptionalAction)
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    flags = vars(_parser().read(argv))
    architectures, seeds, as_json = (flags.pop(name) for name in ("architectures", "seeds", "json"))
    if not flags["data"]:
        raise InputError("--data is needed, such as download:nwpu (see --help)")
    settings = Settings(**{name: value for name, value in flags.items() if value is not None})

    from ssd7_ffam_tf.training.ablation import ablate  # TensorFlow is slow to import

    result = ablate(settings, {name: seeds or SEEDS.get(name, 1) for name in architectures})
    print(json.dumps(dataclasses.asdict(result), indent=2) if as_json else ablation_text(result))


if __name__ == "__main__":
    cli.run(main)
