"""report.html: one self-contained page about a finished run."""

import base64
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2
from PIL import Image

from ssd7_ffam_tf.datasets.records import Sample
from ssd7_ffam_tf.files import write_atomically
from ssd7_ffam_tf.metrics import Scores
from ssd7_ffam_tf.metrics.matching import FALSE_ALARM, HIT, IGNORED, match
from ssd7_ffam_tf.metrics.threshold import OperatingPoint, operating_points
from ssd7_ffam_tf.runtime.detections import Detections
from ssd7_ffam_tf.runtime.images import load_image
from ssd7_ffam_tf.training.charts import line_chart

PICTURES_EACH = 6
_THUMBNAIL_SIDE = 720
_MODEL_LABELS = {
    "float": "float",
    "post_training": "int8, post-training",
    "quantization_aware": "int8, quantization-aware",
}
_OUTCOME_NAMES = {HIT: "hit", FALSE_ALARM: "false alarm", IGNORED: "ignored"}


@dataclass(frozen=True)
class _Box:
    corners: list[float]  # in the thumbnail's pixels
    kind: str
    text: str


@dataclass(frozen=True)
class _Figure:
    name: str
    size: tuple[int, int]
    jpeg_base64: str
    boxes: list[_Box]
    counts: OperatingPoint


def write_report(
    path: Path,
    *,
    title: str,
    settings: Mapping[str, object],
    history: Sequence[Mapping[str, float]],
    scores: Mapping[str, Scores],
    kept: str,
    split: str,
    samples: Sequence[Sample],
    detections: Sequence[Detections],
    class_names: Sequence[str],
    score_threshold: float,
    model_bytes: int,
    problems: Sequence[str] = (),
) -> None:
    """`kept` is a key of `scores`; `detections` are that model's, on `samples`, at a low threshold."""
    shown = [found[found.scores >= score_threshold] for found in detections]
    counts = [operating_points([s], [d], [0.0])[0] for s, d in zip(samples, shown, strict=True)]
    best, worst = (
        [_figure(samples[at], shown[at], counts[at], class_names) for at in chosen]
        for chosen in _best_and_worst(counts)
    )
    charts = [
        line_chart("Loss", history, {"loss": "loss"}),
        line_chart("Validation", history, {"val_map50": "mAP50", "val_map50_95": "mAP50:95"}, scale=100),
        line_chart("Learning rate", history, {"learning_rate": "rate"}),
    ]
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["points"] = lambda fraction: f"{100 * fraction:.1f}"
    page = templates.get_template("report.html.jinja").render(
        title=title,
        settings=settings,
        last=history[-1] if history else None,
        charts=[chart for chart in charts if chart],
        scores=scores,
        model_labels=_MODEL_LABELS,
        kept=kept,
        split=split,
        float_classes={row.name: row for row in scores["float"].per_class},
        overall=operating_points(samples, shown, [score_threshold])[0],
        galleries={"Worst pictures": worst, "Best pictures": best},
        model_bytes=model_bytes,
        problems=problems,
    )
    # A file name that is not UTF-8 must not cost a finished run its report.
    write_atomically(Path(path), page.encode(errors="replace"))


def _best_and_worst(counts: Sequence[OperatingPoint]) -> tuple[list[int], list[int]]:
    """No picture is among both. A faultless one is never among the worst, nor an empty one among the best."""
    faults = [count.misses + count.false_alarms for count in counts]
    with_hits = [at for at, count in enumerate(counts) if count.hits]
    best = sorted(with_hits, key=lambda at: (-counts[at].f1, -counts[at].hits))
    best = best[: min(PICTURES_EACH, (len(counts) + 1) // 2)]
    faulty = [at for at in range(len(counts)) if faults[at] and at not in best]
    return best, sorted(faulty, key=lambda at: (-faults[at], counts[at].f1))[:PICTURES_EACH]


def _figure(sample: Sample, found: Detections, counts: OperatingPoint, class_names: Sequence[str]) -> _Figure:
    scale = _THUMBNAIL_SIDE / max(sample.size)
    size = max(1, round(sample.size[0] * scale)), max(1, round(sample.size[1] * scale))
    jpeg = io.BytesIO()
    Image.fromarray(load_image(sample.image_path, size if scale < 1 else None)).save(jpeg, "JPEG", quality=80)

    matches = match(sample, found)
    boxes = []
    for at, corners in enumerate((sample.boxes * scale).tolist()):
        kind = "ignored" if sample.difficult[at] else "labelled" if matches.found[at] else "missed"
        boxes.append(_Box(corners, kind, class_names[sample.class_ids[at]]))
    for at, corners in enumerate((found.boxes * scale).tolist()):
        text = f"{class_names[found.class_ids[at]]} {found.scores[at]:.2f}"
        boxes.append(_Box(corners, _OUTCOME_NAMES[matches.coco[at, 0]], text))
    return _Figure(sample.image_path.name, size, base64.b64encode(jpeg.getvalue()).decode(), boxes, counts)
