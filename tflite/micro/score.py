"""Score a micro model as firmware runs it: the C resizing, the TFLite Micro interpreter, the C decoding."""

import json
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from ssd7_ffam_tf import cli
from ssd7_ffam_tf.datasets import load_dataset
from ssd7_ffam_tf.datasets.records import SPLITS
from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.export.micro.host import FORMATS, HostFirmware
from ssd7_ffam_tf.metrics.average_precision import score
from ssd7_ffam_tf.metrics.evaluation import SCORING_THRESHOLD
from ssd7_ffam_tf.runtime.decoding import MAX_CANDIDATES
from ssd7_ffam_tf.runtime.images import load_image


def main(argv: Sequence[str] | None = None) -> None:
    parser = cli.Parser("score", __doc__)
    parser.prog = "score.py"
    add = parser.add_argument
    add("--model", type=Path, required=True, help="the .tflite that convert --target micro wrote")
    add("--data", required=True, metavar="PATH", help="labelled pictures, with the model's classes")
    add("--images", type=Path, metavar="DIR", help="the pictures, if not with the labels")
    add("--split", choices=SPLITS, default="test", help="default: test")
    add("--format", choices=FORMATS, default=FORMATS[0], help="of the frames; default: %(default)s")
    add("--json", action="store_true", help="print JSON, with scores as fractions")
    flags = parser.read(argv)

    firmware, dataset = HostFirmware(flags.model.read_bytes()), load_dataset(flags.data, flags.images)
    class_names, samples = firmware.spec.class_names, dataset.splits[flags.split]
    if tuple(dataset.class_names) != class_names:
        raise InputError(f"the model's classes are {class_names}, and the data's are {dataset.class_names}")
    if not any(len(sample.boxes) for sample in samples):
        raise InputError(
            f"the data has no labelled box in a {flags.split} split; choose another with --split"
        )
    detections = [
        firmware.detect(load_image(sample.image_path), flags.format, SCORING_THRESHOLD, MAX_CANDIDATES)
        for sample in tqdm(samples, unit="picture", leave=False, disable=None)
    ]
    scores = score(samples, detections, class_names)
    if flags.json:
        print(json.dumps(scores.to_dict(), indent=2))
    else:
        print(f"{100 * scores.map50:.1f} mAP50, {100 * scores.map50_95:.1f} mAP50:95", end=" ")
        print(f"on {len(samples)} {flags.split} pictures, as {flags.format}\n{firmware.footprint}")


if __name__ == "__main__":
    cli.run(main)
