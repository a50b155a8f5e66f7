"""Optimizers that turn summed gradients into updates. Their slots are plain, named variables."""

import math
from collections.abc import Mapping
from typing import Protocol

import numpy as np

from ssd7_ffam_tf.backend import tf

Tensors = Mapping[str, tf.Tensor]


class Optimizer(Protocol):
    slots: dict[str, tf.Variable]

    def updates(self, weights: Tensors, gradients: Tensors, rate: tf.Tensor) -> dict[str, tf.Tensor]:
        """What to subtract from each weight."""


class Sgd:
    """The paper's: Caffe's momentum 0.9, with weight decay 0.0005."""

    def __init__(self, weights: Tensors) -> None:
        self.slots = {name: tf.Variable(tf.zeros(weight.shape)) for name, weight in weights.items()}

    def updates(self, weights: Tensors, gradients: Tensors, rate: tf.Tensor) -> dict[str, tf.Tensor]:
        return {
            name: velocity.assign(0.9 * velocity + rate * (gradients[name] + 5e-4 * weights[name]))
            for name, velocity in self.slots.items()
        }


class Adam:
    """Adam on all its weights as one vector, which takes a few operators instead of hundreds."""

    def __init__(self, weights: Tensors) -> None:
        self._sizes = {name: int(np.prod(weight.shape)) for name, weight in weights.items()}
        zeros = tf.zeros(sum(self._sizes.values()))
        self.slots = {"mean": tf.Variable(zeros), "square": tf.Variable(zeros), "count": tf.Variable(0.0)}

    def updates(self, weights: Tensors, gradients: Tensors, rate: tf.Tensor) -> dict[str, tf.Tensor]:
        gradient = tf.concat([tf.reshape(gradients[name], [-1]) for name in self._sizes], 0)
        count = self.slots["count"].assign_add(1)
        mean = self.slots["mean"].assign(0.9 * self.slots["mean"] + 0.1 * gradient)
        square = self.slots["square"].assign(0.99 * self.slots["square"] + 0.01 * tf.square(gradient))
        update = mean * tf.math.rsqrt(square + 1e-16) * (rate * tf.sqrt(1 - 0.99**count) / (1 - 0.9**count))
        parts = tf.split(update, list(self._sizes.values()))
        return {
            name: tf.reshape(part, weights[name].shape) for name, part in zip(self._sizes, parts, strict=True)
        }


class Muon:
    """Muon (momentum made orthogonal) for the trunk's and the fusion's kernels; Adam for the rest."""

    MOMENTUM = 0.9
    ADAM = 2.0  # Adam's rate, as a multiple of Muon's
    # Once a ReLU is always open, the next batch norm hides the bias before it. Unchecked, that bias
    # drifts into the hundreds, where neither bfloat16 nor int8 can tell the features apart.
    # So its part beyond FREE_BIAS decays. A hard limit would silence a channel that inherits a larger one.
    FREE_BIAS, BIAS_DECAY = 4.0, 0.5

    def __init__(
        self,
        weights: Tensors,
        bases: Mapping[str, np.ndarray] | None = None,
        decay: float = 0.1,
        fresh_steps: float = math.inf,
    ) -> None:
        """A kernel that has a symmetric matrix in `bases` learns as if its inputs were multiplied by it.

        Past `fresh_steps` the pictures start to be learnt by heart, so the decay grows as the step's root.
        """
        self._decay, self._fresh_steps = decay, fresh_steps
        hidden = [name for name in weights if name.startswith(("conv", "fusion"))]
        kernels = [name for name in hidden if name.endswith("/kernel")]
        self._biases = [name for name in hidden if name.endswith(("/bias", "/beta"))]
        self._bases = bases or {}
        self._momenta = {name: tf.Variable(tf.zeros(weights[name].shape)) for name in kernels}
        self._adam = Adam({name: weight for name, weight in weights.items() if name not in kernels})
        self.slots = self._momenta | self._adam.slots

    def updates(self, weights: Tensors, gradients: Tensors, rate: tf.Tensor) -> dict[str, tf.Tensor]:
        updates = self._adam.updates(weights, gradients, rate * self.ADAM)
        for name in self._biases:
            excess = weights[name] - tf.clip_by_value(weights[name], -self.FREE_BIAS, self.FREE_BIAS)
            updates[name] += rate * self.BIAS_DECAY * excess
        decay = rate * self._decay * tf.sqrt(1 + self._adam.slots["count"] / self._fresh_steps)
        for name, momentum in self._momenta.items():
            gradient = gradients[name]
            ahead = gradient + self.MOMENTUM * momentum.assign(self.MOMENTUM * momentum + gradient)
            matrix = tf.reshape(ahead, (-1, ahead.shape[-1]))
            # This gain gives the update the size of Adam's at the same rate.
            gain = rate * 0.2 * max(matrix.shape) ** 0.5
            if name in self._bases:
                basis = tf.constant(self._bases[name])
                direction = basis @ orthogonalise(basis @ matrix, gain)
            else:
                direction = orthogonalise(matrix, gain)
            updates[name] = tf.reshape(direction, ahead.shape) + decay * weights[name]
        return updates


def orthogonalise(matrix: tf.Tensor, gain: tf.Tensor) -> tf.Tensor:
    """`matrix` with its singular values brought near `gain`, by Newton-Schulz steps on its Gram matrix."""
    gram = tf.matmul(matrix, matrix, transpose_a=True)
    # The Gram matrix's norm bounds the largest singular value more tightly than the matrix's own.
    bound = tf.sqrt(tf.reduce_sum(tf.square(gram))) + 1e-20
    gram /= bound
    diagonal = 3.4445 * np.eye(gram.shape[0], dtype=np.float32)
    product = None
    for _ in range(4):
        factor = diagonal + (2.0315 * gram) @ gram - 4.775 * gram
        product = factor if product is None else product @ factor
        gram = factor @ gram @ factor
    return matrix @ (product * (gain * tf.math.rsqrt(bound)))
