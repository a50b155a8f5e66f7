"""The end of a run: three models are scored, and the better int8 one is written with its report."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ssd7_ffam_tf import metrics
from ssd7_ffam_tf.datasets.records import Sample
from ssd7_ffam_tf.datasets.subsets import spread
from ssd7_ffam_tf.export.conversion import CHECKED_PICTURES, Converted, convert
from ssd7_ffam_tf.export.nms_tail import MAX_DETECTIONS
from ssd7_ffam_tf.export.packaging import LitertOptions
from ssd7_ffam_tf.export.trained import METRICS_FILE, WEIGHTS_FILE, TrainedModel
from ssd7_ffam_tf.files import write_atomically
from ssd7_ffam_tf.runtime.metadata import labels_text
from ssd7_ffam_tf.training import folder as files
from ssd7_ffam_tf.training.budget import Clock
from ssd7_ffam_tf.training.checkpoint import FLOAT, QAT, Checkpoint
from ssd7_ffam_tf.training.report import write_report
from ssd7_ffam_tf.training.scoring import Scored, score_file
from ssd7_ffam_tf.training.settings import Settings

POST_TRAINING = "post_training"
FORMAT_VERSION = 1
Splits = Mapping[str, Sequence[Sample]]  # those to score; choices are made on the first


@dataclass(frozen=True)
class Candidate:
    """An int8 model, with its scores on each split."""

    trained: TrainedModel
    converted: Converted
    scored: Mapping[str, Scored]

    @classmethod
    def make(cls, trained: TrainedModel, splits: Splits) -> "Candidate":
        pictures = [sample.image_path for sample in spread(next(iter(splits.values())), CHECKED_PICTURES)]
        converted = convert(trained, "litert", pictures)
        content, _ = converted.checked_file()
        names = trained.spec.class_names
        return cls(trained, converted, {name: score_file(content, splits[name], names) for name in splits})


def write_results(
    settings: Settings,
    checkpoint: Checkpoint,
    splits: Splits,
    float_scores: Mapping[str, metrics.Scores],
    candidates: Mapping[str, Candidate],
    problems: Sequence[str],
    clock: Clock,
) -> dict[str, Any]:
    """Write the run's files, and give the content of metrics.json."""
    scores = {
        split: {FLOAT: float_scores[split]} | {name: c.scored[split].scores for name, c in candidates.items()}
        for split in splits
    }
    split, samples = next(iter(splits.items()))
    kept = max(candidates, key=lambda name: scores[split][name].map50 + scores[split][name].map50_95)
    best = candidates[kept]
    detections = best.scored[split].detections
    spec = dataclasses.replace(
        best.converted.spec, score_threshold=metrics.suggest_threshold(samples, detections)
    )
    # The file's own NMS must have room for the most crowded picture.
    options = LitertOptions()
    room = max(options.max_detections, *(2 * len(sample.boxes) for sample in samples))
    options = dataclasses.replace(options, max_detections=min(room, MAX_DETECTIONS))
    content, _ = dataclasses.replace(best.converted, spec=spec).checked_file(options)

    folder = settings.folder
    steps = {"steps": checkpoint.phases[FLOAT].step, "qat_steps": checkpoint.phases[QAT].step}
    steps["weights_of_step"] = checkpoint.best_step
    write_atomically(folder / WEIGHTS_FILE, dataclasses.replace(best.trained, spec=spec).to_bytes())
    write_atomically(folder / files.MODEL, content)
    write_atomically(folder / files.LABELS, labels_text(spec))
    write_report(
        folder / files.REPORT,
        title=settings.data_name,
        settings={"recipe": settings.recipe, **checkpoint.plan.describe(), **steps, "seed": settings.seed},
        history=checkpoint.history,
        scores=scores[split],
        kept=kept,
        split=split,
        samples=samples,
        detections=detections,
        class_names=spec.class_names,
        score_threshold=spec.score_threshold,
        model_bytes=len(content),
        problems=problems,
    )
    summary = {
        "format_version": FORMAT_VERSION,
        "kept": kept,
        "chosen_on": split,
        "score_threshold": spec.score_threshold,
        "model_bytes": len(content),
        "minutes": round(clock() / 60, 2),
        **steps,
        "data": _located(settings.data),
        "images": settings.images and _located(str(settings.images)),
        "flags": checkpoint.flags,
        "plan": checkpoint.plan.describe(),
        "scores": {split: {name: s.to_dict() for name, s in scores[split].items()} for split in splits},
    }
    write_atomically(folder / METRICS_FILE, json.dumps(summary, indent=2))
    return summary


def describe_results(summary: Mapping[str, Any], folder: Path) -> str:
    lines = [f"{'':26} mAP50  mAP50:95"]
    for split, models in summary["scores"].items():
        for name, scores in models.items():
            figures = f"{100 * scores['map50']:6.1f} {100 * scores['map50_95']:9.1f}"
            lines.append(
                f"{split:6} {name.replace('_', '-'):18} {figures}{'  kept' * (name == summary['kept'])}"
            )
    size, threshold = summary["model_bytes"] / 1000, summary["score_threshold"]
    lines.append(f"{folder / files.MODEL}: int8, {size:.0f} kB, suggested threshold {threshold:g}")
    lines.append(f"{folder / files.REPORT}: curves, classes and pictures")
    return "\n".join(lines)


def _located(source: str) -> str:
    """A source as `convert` can find it from any folder."""
    return str(Path(source).resolve()) if Path(source).exists() else source
