"""Kernels that are turned copies of one another, for pictures that have no "up".

Channels come in four groups, one for each quarter turn. What one group learns from an object, the others
learn for its turned copies, so each picture teaches four times. The result is still a plain convolution.
"""

from collections.abc import Callable, Mapping

import numpy as np

from ssd7_ffam_tf.backend import tf
from ssd7_ffam_tf.training.optimizers import Optimizer, Tensors
from ssd7_ffam_tf.training.whitening import STEM

TURNS = 4


def tie(variables: Mapping[str, tf.Variable]) -> None:
    """Make the values of each orbit equal."""
    for name, orbits in _orbits(variables).items():
        variable = variables[name]
        if variable.trainable:
            variable.assign(variable.numpy().reshape(len(orbits), -1)[orbits].reshape(variable.shape))


class Tied:
    """An optimizer that keeps tied weights tied, by giving all of an orbit its mean gradient."""

    def __init__(self, make_optimizer: Callable[[Tensors], Optimizer], weights: Tensors) -> None:
        self._orbits = _orbits(weights)
        self._optimizer = make_optimizer(weights)
        self.slots = self._optimizer.slots

    def updates(self, weights: Tensors, gradients: Tensors, rate: tf.Tensor) -> dict[str, tf.Tensor]:
        tied = dict(gradients)
        for name, orbits in self._orbits.items():
            rows = tf.reshape(tied[name], (len(orbits), -1))
            sums = tf.math.unsorted_segment_sum(rows, orbits, len(orbits) // TURNS)
            tied[name] = tf.reshape(tf.gather(sums / TURNS, orbits), tied[name].shape)
        return self._optimizer.updates(weights, tied, rate)


def _orbits(weights: Tensors) -> dict[str, np.ndarray]:
    """For each row of each tied weight, the number of the set of four that it stays equal to.

    A row is a run of values that turn together: moving rows is many times quicker than moving values.
    """
    orbits = {}
    for name, weight in weights.items():
        if name.startswith(("conv", "fusion")) or (name.startswith("scores") and name.endswith("kernel")):
            side = weight.shape[0]
            shape = (side, side, 3, -1) if name == STEM else weight.shape  # a packed stem, as a square
            places = [np.arange(np.prod(weight.shape)).reshape(shape)]
            for _ in range(TURNS - 1):
                places.append(_turned(name, places[-1]))
            row = weight.shape[-1] // (1 if name.startswith("scores") else TURNS)
            firsts = np.min(places, axis=0).ravel()[::row]
            orbits[name] = np.unique(firsts, return_inverse=True)[1].astype(np.int32)
    return orbits


def _turned(name: str, weight: np.ndarray) -> np.ndarray:
    """The weight that does to a turned picture what `weight` does to the picture."""
    channel_axes = [0]
    if weight.ndim == 4:
        weight = np.rot90(weight)
        # Neither a picture's colours nor an object's class change as it turns.
        channel_axes = [3] if name == STEM else [2] if name.startswith("scores") else [2, 3]
    return np.roll(weight, [weight.shape[axis] // TURNS for axis in channel_axes], channel_axes)
