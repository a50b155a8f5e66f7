"""A trained model apart from any input size or target: what `convert` and `--init_from` read."""

import json
from dataclasses import dataclass
from pathlib import Path

from ssd7_ffam_tf import archive
from ssd7_ffam_tf.archive import Arrays
from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.runtime.model_file import PRETRAINED, released_models
from ssd7_ffam_tf.runtime.spec import ModelSpec, with_tuples

WEIGHTS_FILE, METRICS_FILE = "weights.npz", "metrics.json"


@dataclass(frozen=True)
class TrainedModel:
    spec: ModelSpec
    float_weights: Arrays  # with batch norm, to train on from
    folded_weights: Arrays  # those that the int8 model rounds
    ranges: dict[str, tuple[float, float]]

    def to_bytes(self) -> bytes:
        header = {"spec": self.spec.to_json(), "ranges": self.ranges}
        return archive.pack("weights", header, {"float": self.float_weights, "folded": self.folded_weights})


def load_trained(source: str | Path) -> TrainedModel:
    """From a run's folder, a weights file or a released model's name."""
    path = Path(source).expanduser()
    if (path / WEIGHTS_FILE).is_file():
        path /= WEIGHTS_FILE
    elif str(source) in released_models():
        path = PRETRAINED / f"{source}.npz"
    elif path.suffix == ".tflite":
        raise InputError(
            f"{source}: a .tflite holds no float weights; give the folder of the run that made it"
        )
    elif not path.is_file():
        raise InputError(
            f"{source} is neither a finished run (a folder with {WEIGHTS_FILE}) nor a released model "
            f"({', '.join(released_models())})"
        )
    header, groups = archive.unpack("weights", path.read_bytes(), path)
    spec = ModelSpec.from_json(header["spec"])
    return TrainedModel(spec, groups["float"], groups["folded"], with_tuples(header["ranges"]))


def source_of_data(run_dir: str | Path) -> tuple[str | None, Path | None]:
    """The `--data` and `--images` that a run was trained with, if they are still to be had."""
    try:
        summary = json.loads(Path(run_dir, METRICS_FILE).expanduser().read_bytes())
        data, images = summary["data"], summary["images"]
    except (OSError, ValueError, KeyError):
        return None, None
    if any(Path(path).is_absolute() and not Path(path).exists() for path in (data, images) if path):
        return None, None
    return data, images and Path(images)
