"""What `convert` does: write one target's file, having checked it on pictures, and describe it."""

import json
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ssd7_ffam_tf.datasets import load_dataset
from ssd7_ffam_tf.datasets.records import Dataset
from ssd7_ffam_tf.datasets.scenes import write_scenes
from ssd7_ffam_tf.datasets.subsets import spread
from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.export.conversion import CHECKED_PICTURES, convert
from ssd7_ffam_tf.export.micro.checking import check_micro
from ssd7_ffam_tf.export.micro.footprint import Footprint, MemoryBudget
from ssd7_ffam_tf.export.micro.sources import firmware_sources
from ssd7_ffam_tf.export.operators import describe_operators
from ssd7_ffam_tf.export.packaging import LitertOptions, Target
from ssd7_ffam_tf.export.trained import METRICS_FILE, load_trained, source_of_data
from ssd7_ffam_tf.files import write_atomically
from ssd7_ffam_tf.metrics.evaluation import Evaluation, evaluate, scoring_detector


@dataclass(frozen=True)
class Exported:
    path: Path
    input_size: tuple[int, int]
    content: bytes
    steps_off: float
    evaluation: Evaluation | None  # None where there were no labelled pictures
    footprint: Footprint | None = None  # of the micro target, as are the sources beside its file
    sources: Sequence[str] = ()

    def __str__(self) -> str:
        width, height = self.input_size
        pictures = "real" if self.evaluation else "generated"
        accuracy = "not measured; --data names labelled pictures"
        if self.evaluation:
            scores = self.evaluation.scores
            accuracy = f"{100 * scores.map50:.1f} mAP50, {100 * scores.map50_95:.1f} mAP50:95"
            accuracy += f" on {scores.pictures} {self.evaluation.split} pictures"
        firmware = f"\nmemory: {self.footprint}\nsources: {', '.join(self.sources)}" if self.footprint else ""
        return (
            f"{self.path}: int8, input {width}x{height}, {len(self.content) / 1000:.0f} kB\n"
            f"operators: {describe_operators(self.content)}\n"
            f"check: {self.steps_off:.2f} int8 steps from the Keras model, on {pictures} pictures\n"
            f"accuracy: {accuracy}{firmware}"
        )


def export(
    source: str | Path,
    output: Path,
    target: Target = "litert",
    input_size: tuple[int, int] | None = None,
    options: LitertOptions | None = None,
    data: str | None = None,
    images: Path | None = None,
    budget: MemoryBudget | None = None,
    box_voting: bool | None = None,
) -> Exported:
    """`source` is a run's folder or a released model's name. A file that fails its check is not written."""
    if budget and target != "micro":
        raise InputError("--ram_kb and --flash_kb are for --target micro")
    trained = load_trained(source)
    if box_voting and trained.spec.score_activation == "softmax":
        raise InputError("--box_voting is for models of the tuned recipe; this one has the paper's")
    if box_voting is not None:
        trained = replace(trained, spec=replace(trained.spec, box_voting=box_voting))
    path = output if output.suffix == ".tflite" else output / f"model_{target}.tflite"
    if path.parent.is_file():
        raise InputError(f"--output must be a .tflite file or a folder, but {path.parent} is another file")
    if not data:
        data, images = source_of_data(source)

    with tempfile.TemporaryDirectory() as scratch:
        if not data:
            write_scenes(Path(scratch, "scenes"), CHECKED_PICTURES, seed=0)
        dataset = load_dataset(data or str(Path(scratch, "scenes")), images)
        converted = convert(trained, target, _pictures(dataset), input_size)
        content, steps_off = converted.checked_file(options)
        footprint, sources = None, {}
        if target == "micro":
            inputs = [pixels for pixels, *_ in converted.expected]
            footprint = check_micro(content, inputs, _with_limits_of_run(budget or MemoryBudget(), source))
            sources = firmware_sources(content, footprint)
        evaluation = None
        if data:
            trial = Path(scratch, "model.tflite")
            trial.write_bytes(content)
            has_val = any(len(sample.boxes) for sample in dataset.splits["val"])
            evaluation = evaluate(scoring_detector(trial), dataset, "val" if has_val else None, progress=True)
    write_atomically(path, content)
    for name, text in sources.items():
        write_atomically(path.with_name(name), text)
    return Exported(path, converted.spec.input_size, content, steps_off, evaluation, footprint, list(sources))


def _with_limits_of_run(budget: MemoryBudget, source: str | Path) -> MemoryBudget:
    """A limit that is not given is the one that the run was trained for."""
    try:
        flags = json.loads(Path(source, METRICS_FILE).expanduser().read_bytes())["flags"]
    except (OSError, ValueError, KeyError):
        return budget
    return MemoryBudget(**{name: limit or flags.get(name) for name, limit in vars(budget).items()})


def _pictures(dataset: Dataset) -> Sequence[Path]:
    samples = dataset.splits["val"] or dataset.splits["train"] or dataset.splits["test"]
    return [sample.image_path for sample in spread(samples, CHECKED_PICTURES)]
