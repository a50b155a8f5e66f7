"""Choosing a network and an input that fit a microcontroller, by measuring them untrained."""

import bisect
import functools
import math
from collections.abc import Sequence

import numpy as np

from ssd7_ffam_tf.backend import keras
from ssd7_ffam_tf.export.conversion import convert
from ssd7_ffam_tf.export.micro.footprint import Footprint, MemoryBudget, measure
from ssd7_ffam_tf.export.packaging import package
from ssd7_ffam_tf.export.quantization import calibrate
from ssd7_ffam_tf.export.trained import TrainedModel
from ssd7_ffam_tf.models.assembly import build_for
from ssd7_ffam_tf.models.weights import named_variables
from ssd7_ffam_tf.runtime.spec import ModelSpec

Size = tuple[int, int]
# A small input costs more accuracy than a narrow network does, so one that allows this many times the
# pixels is preferred.
WORTHWHILE_GAIN = 1.25


def fit_budget(specs: Sequence[ModelSpec], sizes: Sequence[Size], budget: MemoryBudget) -> tuple[str, Size]:
    """The largest architecture that fits, and the latest of `sizes` that it allows. `sizes` must grow."""
    trials = sorted((_Trial(spec, sizes, budget) for spec in specs), key=lambda trial: -trial.weight_count)
    choice, first = None, 0
    for trial in trials:
        if (index := trial.largest_fit(first)) is not None:
            choice = trial.architecture, sizes[index]
            first = bisect.bisect_left(sizes, WORTHWHILE_GAIN * math.prod(sizes[index]), key=math.prod)
    if choice:
        return choice
    nearest = trials[-1]
    name = "{} at {}x{}".format(nearest.architecture, *sizes[0])
    if len(specs) * len(sizes) > 1:
        name = f"even the smallest choice, {name},"
    raise budget.refusal(nearest.footprint(0), name)


class _Trial:
    """One architecture with random weights, converted at as few of `sizes` as will do."""

    def __init__(self, spec: ModelSpec, sizes: Sequence[Size], budget: MemoryBudget) -> None:
        self.architecture = spec.architecture
        self._sizes, self._budget = sizes, budget
        self._model, self._spec = build_for(spec, sizes[0], folded=True)
        self.weight_count = self._model.count_params()
        self._footprints: dict[int, Footprint] = {}

    def largest_fit(self, first: int) -> int | None:
        """The last index of a size that fits, from `first` on."""
        # Bounds that need no conversion: a weight takes a byte, and the arena holds the input.
        if self.weight_count > self._budget.flash:
            return None
        end = bisect.bisect_right(self._sizes, self._budget.ram, key=lambda size: 3 * math.prod(size))
        if first >= end:
            return None
        if not self._is_over(end - 1):
            return end - 1
        if self._is_over(first):
            return None
        return bisect.bisect_left(range(end), True, first + 1, end - 1, key=self._is_over) - 1

    def footprint(self, index: int) -> Footprint:
        if index not in self._footprints:
            converted = convert(self._untrained, "micro", [], self._sizes[index])
            self._footprints[index] = measure(package(converted.heads_model, converted.spec, "micro"))
        return self._footprints[index]

    def _is_over(self, index: int) -> bool:
        return bool(self._budget.excesses(self.footprint(index)))

    @functools.cached_property
    def _untrained(self) -> TrainedModel:
        return with_random_weights(self._model, self._spec)


def with_random_weights(folded: keras.Model, spec: ModelSpec) -> TrainedModel:
    """Equal tensors are stored once, so fresh biases, all zero, would understate the flash."""
    random = np.random.default_rng(0)
    variables = named_variables(folded)
    for variable in variables.values():
        variable.assign_add(random.normal(0, 0.02, variable.shape))
    pixels = random.integers(0, 256, (1, *folded.input_shape[1:]), np.uint8)
    ranges = calibrate(folded, [pixels], spec.score_activation)
    weights = {name: variable.numpy() for name, variable in variables.items()}
    return TrainedModel(spec, weights, weights, ranges)
