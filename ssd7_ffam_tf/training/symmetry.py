"""Kernels that are turned copies of one another, for pictures that have no "up".

A map's channels are cut into equal groups, and a quarter turn of the picture moves each group on round a
cycle. What one group learns from an object, the rest of its cycle learns for the object's turned copies, so
each picture teaches four times. The result is still a plain convolution.
"""

from collections.abc import Callable, Mapping

import numpy as np

from ssd7_ffam_tf.archive import Arrays
from ssd7_ffam_tf.backend import tf
from ssd7_ffam_tf.training.optimizers import Optimizer, Tensors
from ssd7_ffam_tf.training.whitening import STEM

Cycles = tuple[int, ...]  # the number of groups in each

TURNS = 4
ONE_CYCLE: Cycles = (TURNS,)
# A corner needs four channels, one for each way that it can point. A line needs two, and a colour one.
MIXED_CYCLES: Cycles = (TURNS, 2, 1, 1)
_TELLING_KERNEL = "conv2/kernel"


def tie(variables: Mapping[str, tf.Variable], cycles: Cycles) -> None:
    """Give all of each orbit the values of its first row."""
    for name, orbits in _orbits(variables, cycles).items():
        variable = variables[name]
        if variable.trainable:
            firsts = np.unique(orbits, return_index=True)[1][orbits]
            variable.assign(variable.numpy().reshape(len(orbits), -1)[firsts].reshape(variable.shape))


def cycles_of(weights: Arrays) -> Cycles | None:
    """How trained weights are tied, if they are. All layers are tied alike, so one tells."""
    kernel = weights.get(_TELLING_KERNEL)
    for cycles in (MIXED_CYCLES, ONE_CYCLE):
        # Rounding parts tied values by a few millionths.
        if kernel is not None and np.allclose(_turned(_TELLING_KERNEL, kernel, cycles), kernel, atol=1e-3):
            return cycles
    return None


class Tied:
    """An optimizer that keeps tied weights tied, by giving all of an orbit its mean gradient."""

    def __init__(
        self, make_optimizer: Callable[[Tensors], Optimizer], cycles: Cycles, weights: Tensors
    ) -> None:
        self._orbits = _orbits(weights, cycles)
        self._optimizer = make_optimizer(weights)
        self.slots = self._optimizer.slots

    def updates(self, weights: Tensors, gradients: Tensors, rate: tf.Tensor) -> dict[str, tf.Tensor]:
        tied = dict(gradients)
        for name, orbits in self._orbits.items():
            members = np.bincount(orbits)[:, None].astype(np.float32)
            rows = tf.reshape(tied[name], (len(orbits), -1))
            sums = tf.math.unsorted_segment_sum(rows, orbits, len(members))
            tied[name] = tf.reshape(tf.gather(sums / members, orbits), tied[name].shape)
        return self._optimizer.updates(weights, tied, rate)


def _orbits(weights: Tensors, cycles: Cycles) -> dict[str, np.ndarray]:
    """For each row of each tied weight, the number of the set that it stays equal to.

    A row is a run of values that turn together: moving rows is many times quicker than moving values.
    """
    orbits = {}
    for name, weight in weights.items():
        if name.startswith(("conv", "fusion")) or (name.startswith("scores") and name.endswith("kernel")):
            side, channels = weight.shape[0], weight.shape[-1]
            shape = (side, side, 3, -1) if name == STEM else weight.shape  # a packed stem, as a square
            places = [np.arange(np.prod(weight.shape)).reshape(shape)]
            for _ in range(TURNS - 1):
                places.append(_turned(name, places[-1], cycles))
            row = channels if name.startswith("scores") else channels // len(_moves(channels, cycles))
            firsts = np.min(places, axis=0).ravel()[::row]
            orbits[name] = np.unique(firsts, return_inverse=True)[1].astype(np.int32)
    return orbits


def _turned(name: str, weight: np.ndarray, cycles: Cycles) -> np.ndarray:
    """The weight that does to a turned picture what `weight` does to the picture."""
    channel_axes = [0]
    if weight.ndim == 4:
        weight = np.rot90(weight)
        # Neither a picture's colours nor an object's class change as it turns.
        channel_axes = [3] if name == STEM else [2] if name.startswith("scores") else [2, 3]
    for axis in channel_axes:
        moves = _moves(weight.shape[axis], cycles)
        groups = np.arange(weight.shape[axis]).reshape(len(moves), -1)
        weight = weight.take(groups[moves].ravel(), axis)
    return weight


def _moves(channels: int, cycles: Cycles) -> np.ndarray:
    """For each group of channels, the group whose values it takes at a quarter turn."""
    if channels % sum(cycles):
        cycles = ONE_CYCLE
    groups = np.split(np.arange(sum(cycles)), np.cumsum(cycles)[:-1])
    return np.concatenate([np.roll(cycle, 1) for cycle in groups])
