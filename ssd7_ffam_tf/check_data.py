"""Check labelled pictures before training: counts, box sizes, and problems with their files and lines."""

import json
import math
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ssd7_ffam_tf import cli
from ssd7_ffam_tf.errors import InputError

DECODE_UP_TO_MB = 500
_PLACES_SHOWN, _PLACES_IN_JSON = 20, 1000


def _parser() -> cli.Parser:
    parser = cli.Parser("check_data", __doc__)
    parser.add_argument(
        "--data",
        required=True,
        metavar="PATH",
        help="a folder, a label file, a zip, download:nwpu or tfds:NAME",
    )
    parser.add_argument("--images", type=Path, metavar="DIR", help="the pictures, if not with the labels")
    parser.add_argument(
        "--input_size",
        type=cli.size,
        metavar="WxH",
        help="measure boxes at this input (default: as train picks)",
    )
    parser.add_argument(
        "--contact_sheet", type=Path, metavar="FILE", help="write a .jpg or .png of pictures with their boxes"
    )
    parser.add_argument(
        "--decode_all",
        action="store_true",
        help=f"decode every picture, even in a set of more than {DECODE_UP_TO_MB} MB",
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    flags = _parser().read(argv)

    from ssd7_ffam_tf.datasets import contact_sheet, summary
    from ssd7_ffam_tf.datasets.loading import fault_message, inspect_dataset
    from ssd7_ffam_tf.datasets.sizing import choose_input_size

    if flags.contact_sheet:
        contact_sheet.check_sheet_path(flags.contact_sheet)
    dataset, faults = inspect_dataset(
        flags.data,
        flags.images,
        decode_up_to=math.inf if flags.decode_all else DECODE_UP_TO_MB * 10**6,
        places_shown=_PLACES_IN_JSON if flags.json else _PLACES_SHOWN,
    )
    dataset = replace(dataset, problems=(*faults, *dataset.problems))
    input_size = flags.input_size or choose_input_size(dataset.splits["train"])
    has_pictures = any(dataset.splits.values())
    if flags.json:
        print(json.dumps(summary.describe(dataset, input_size), indent=2))
    elif has_pictures:
        print(summary.full_summary(dataset, input_size))
    if flags.contact_sheet and has_pictures:
        contact_sheet.write_contact_sheet(dataset, flags.contact_sheet)
        print(f"wrote {flags.contact_sheet}", file=sys.stderr)
    if faults:
        raise InputError(fault_message(faults))


if __name__ == "__main__":
    cli.run(main)
