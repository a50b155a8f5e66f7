"""An ablation's results, as Markdown tables beside the first paper's figures."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mean

# The paper's MiB with 20 classes and its VOC2007 mAP (Table 2), and its NWPU mAP (Table 1).
PUBLISHED = {
    "ssd7": ("1.21", "36.6", "70.7"),
    "ssd7_am": ("1.22", "37.6", ""),
    "fpssd7": ("1.54", "41.7", ""),
    "ssd7_ff": ("1.92", "44.2", ""),
    "fpssd7_am": ("1.55", "44.2", ""),
    "ssd7_ffam": ("1.93", "44.7", "83.7"),
}
FEWEST_SEEDS = 3  # to say anything about noise
_TUNED = ("ssd7_ffam_tuned", "ssd7_ff_tuned", "ssd7_am_tuned")
SEEDS = dict.fromkeys(PUBLISHED, 1) | dict.fromkeys(_TUNED, FEWEST_SEEDS)
# The network with both fusion and attention, which each variant is compared with.
_WHOLE = dict.fromkeys(PUBLISHED, "ssd7_ffam") | dict.fromkeys(_TUNED, "ssd7_ffam_tuned")


@dataclass(frozen=True)
class Variant:
    architecture: str
    input_size: str
    map50: tuple[float, ...]  # of the int8 model, for each seed
    map50_95: tuple[float, ...]
    parameters: int  # trainable
    model_bytes: int
    median_ms: float


@dataclass(frozen=True)
class Ablation:
    data: str
    split: str
    recipe: str
    steps: int
    variants: tuple[Variant, ...]


def ablation_text(result: Ablation) -> str:
    header = ["network", "input", "seeds", "mAP50", "mAP50:95", "float MiB", "int8 kB", "int8 ms"]
    header += ["paper's MiB (20 classes)", "paper's VOC mAP", "paper's NWPU mAP"]
    title = (
        f"{result.data}, {result.split} split; {result.recipe} recipe, {result.steps:,} steps; int8 scores"
    )
    parts = [title, _markdown(header, [_row(variant) for variant in result.variants])]

    by_name = {variant.architecture: variant for variant in result.variants}
    changes = []
    for name, variant in by_name.items():
        whole = by_name.get(_WHOLE.get(name, name), variant)
        if whole is not variant:
            both = _change(variant.map50, whole.map50), _change(variant.map50_95, whole.map50_95)
            changes.append([name, whole.architecture, *both])
    if changes:
        parts.append(_markdown(["network", "against", "mAP50", "mAP50:95"], changes))
    return "\n\n".join(parts)


def _row(variant: Variant) -> list[str]:
    return [
        variant.architecture,
        variant.input_size,
        str(len(variant.map50)),
        _mean_and_range(variant.map50),
        _mean_and_range(variant.map50_95),
        f"{variant.parameters * 4 / 2**20:.2f}",
        f"{variant.model_bytes / 1000:.0f}",
        f"{variant.median_ms:.2f}",
        *PUBLISHED.get(variant.architecture, ("", "", "")),
    ]


def _mean_and_range(scores: Sequence[float]) -> str:
    spread = f" ({100 * min(scores):.1f} to {100 * max(scores):.1f})" if len(scores) > 1 else ""
    return f"{100 * mean(scores):.1f}{spread}"


def _change(scores: Sequence[float], others: Sequence[float]) -> str:
    verdict = "within the noise"
    if min(len(scores), len(others)) < FEWEST_SEEDS:
        verdict = "too few seeds to tell"
    elif max(scores) < min(others):
        verdict = "every seed lower"
    elif min(scores) > max(others):
        verdict = "every seed higher"
    return f"{100 * (mean(scores) - mean(others)):+.1f}, {verdict}"


def _markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = (header, ["-" * width for width in widths], *rows)
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
