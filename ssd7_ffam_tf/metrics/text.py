"""Scores and timings as text for a terminal."""

from collections.abc import Sequence

from ssd7_ffam_tf.metrics.evaluation import Evaluation
from ssd7_ffam_tf.metrics.speed import Benchmark, Timing

_TIMING_LABELS = {
    "inference": "inference, input to heads",
    "whole_file": "whole file, with its NMS",
    "against": "the other model",
    "read_and_fit": "read the picture and fit it",
    "network": "network",
    "decode": "decode and NMS",
    "detect_file": "detect, from the file",
    "detect_array": "detect, from a 640x480 array",
}


def evaluation_text(evaluation: Evaluation) -> str:
    scores, point = evaluation.scores, evaluation.at_threshold

    def row(name: str, boxes: int, *fractions: float) -> list[str]:
        return [name, str(boxes), *(f"{100 * fraction:.1f}" for fraction in fractions)]

    rows = [["class", "boxes", "AP50", "AP75", "AP50:95", "VOC AP", "VOC 11-point"]]
    rows += [
        row(c.name, c.boxes, c.ap50, c.ap75, c.ap50_95, c.voc_ap, c.voc_ap_11_point) for c in scores.per_class
    ]
    means = scores.map50, scores.map75, scores.map50_95, scores.voc_map, scores.voc_map_11_point
    rows.append(row("mean", sum(c.boxes for c in scores.per_class), *means))
    lines = [
        f"split: {evaluation.split}, {scores.pictures} pictures",
        _table(rows),
        f"at threshold {point.threshold:g}: precision {point.precision:.1%}, recall {point.recall:.1%}",
    ]
    if evaluation.classes_not_in_model:
        lines.append(f"left out, as the model lacks them: {', '.join(evaluation.classes_not_in_model)}")
    return "\n\n".join(lines)


def benchmark_text(result: Benchmark) -> str:
    def timings(title: str, named: dict[str, Timing]) -> str:
        rows = [
            [_TIMING_LABELS[name], *(f"{ms:.3f}" for ms in vars(timing).values())]
            for name, timing in named.items()
        ]
        return _table([[title, "median", "p90", "p99"], *rows])

    facts = [
        f"model: {result.model}, {result.model_bytes / 1000:.1f} kB, input {_size(result.input_size)}",
        f"picture: {result.picture or 'generated'}, {_size(result.picture_size)}, {result.objects} objects",
        f"machine: {result.machine}; threads: {result.threads}; runs: {result.runs}",
    ]
    if result.peak_memory_bytes:
        facts.append(f"peak memory of the process: {result.peak_memory_bytes / 1e6:.0f} MB")
    parts = [
        "\n".join(facts),
        timings("interpreter (ms)".ljust(28), result.interpreter),
        timings("Detector (ms)", result.stages),
    ]
    if other := result.against:
        parts.append(
            f"{other.speedup:.2f} times as fast as {other.model} ({other.model_bytes / 1000:.1f} kB)"
        )
    return "\n\n".join(parts)


def _size(size: tuple[int, int]) -> str:
    return f"{size[0]}x{size[1]}"


def _table(rows: Sequence[Sequence[str]]) -> str:
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join("  ".join([name.ljust(first), *map(str.rjust, cells, others)]) for name, *cells in rows)
