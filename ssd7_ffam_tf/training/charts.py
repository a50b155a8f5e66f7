"""The geometry of the report's line charts."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

_MAX_POINTS = 400
_MAX_INTERVALS = 5


@dataclass(frozen=True)
class Chart:
    """Positions run from 0 to 1, from the bottom left. A tick is its position and its text."""

    title: str
    lines: dict[str, list[list[float]]]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def line_chart(
    title: str, history: Sequence[Mapping[str, float]], labels: Mapping[str, str], scale: float = 1
) -> Chart | None:
    """A line against `step` for each key of `labels`, times `scale`. None if no row has one."""
    lines = {}
    for key, label in labels.items():
        rows = [(row["step"], row[key] * scale) for row in history if math.isfinite(row.get(key, math.nan))]
        if rows:
            parts = np.array_split(np.array(rows), min(len(rows), _MAX_POINTS))
            lines[label] = np.array([part.mean(axis=0) for part in parts])
    if not lines:
        return None
    last_step, highest = np.concatenate(list(lines.values())).max(axis=0).tolist()
    (x_end, x_ticks), (y_end, y_ticks) = _axis(last_step), _axis(highest)
    return Chart(
        title, {name: (line / (x_end, y_end)).tolist() for name, line in lines.items()}, x_ticks, y_ticks
    )


def _axis(highest: float) -> tuple[float, list[tuple[float, str]]]:
    """The end of an axis from 0 to `highest` or a little more, and ticks at round numbers."""
    highest = highest if highest > 0 else 1
    unit = 10 ** math.floor(math.log10(highest / _MAX_INTERVALS))
    step = next(unit * n for n in (1, 2, 5, 10) if unit * n * _MAX_INTERVALS >= highest)
    count = math.ceil(highest / step)
    return count * step, [(at / count, f"{at * step:g}") for at in range(count + 1)]
