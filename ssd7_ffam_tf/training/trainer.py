"""One model's training step, with its optimizer and its weight average."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ssd7_ffam_tf.backend import keras, tf
from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.models.blocks import normalise
from ssd7_ffam_tf.models.weights import Arrays, named_variables
from ssd7_ffam_tf.runtime.spec import AnchorLevel
from ssd7_ffam_tf.training.cluster import WORKER_GONE, Cluster
from ssd7_ffam_tf.training.losses import Loss
from ssd7_ffam_tf.training.optimizers import Optimizer, Tensors
from ssd7_ffam_tf.training.pipeline import Batch, Batches

STEPS_PER_AVERAGE = 8


class Trainer:
    def __init__(
        self,
        cluster: Cluster,
        model: keras.Model,
        levels: Sequence[AnchorLevel],
        loss: Loss,
        make_optimizer: Callable[[Tensors], Optimizer],
        batches: Batches,
        averaged_share: float,
    ) -> None:
        """`model` must have been built in the scope of the cluster's strategy.

        The weight average spans `averaged_share` of the steps so far; at 0 there is none.
        """
        self._cluster = cluster
        self._model = model
        self._loss = partial(loss, levels)
        self._batches = batches
        self._variables = named_variables(model)
        self._trained = {name: variable for name, variable in self._variables.items() if variable.trainable}
        self._optimizer = make_optimizer(self._trained)
        self._averaged_share = averaged_share
        averaged = self._variables if averaged_share else {}
        self._average = {name: tf.Variable(cluster.local(v).numpy()) for name, v in averaged.items()}
        self._stream = None
        self._step = tf.function(self._train_step, autograph=False)
        self._blend = tf.function(self._blend_average, autograph=False)

    def train(self, first_step: int, rates: Sequence[float]) -> float:
        """Take one step at each rate, and give the mean loss. Each call carries on from the last."""
        if self._stream is None:
            dataset = partial(self._batches.dataset, first_step)
            options = tf.distribute.InputOptions(experimental_fetch_to_device=False)
            self._stream = iter(self._cluster.strategy.distribute_datasets_from_function(dataset, options))
            self._blend.get_concrete_function(tf.TensorSpec(()))  # traced now, not while speed is measured
        losses = []
        for step, rate in enumerate(rates, first_step + 1):
            try:
                losses.append(self._step(self._stream, tf.constant(rate, tf.float32)))
            except tf.errors.OpError as error:
                raise self._explain(error) from error
            if self._average and (step % STEPS_PER_AVERAGE == 0 or step < STEPS_PER_AVERAGE):
                self._blend(tf.constant(min(1.0, STEPS_PER_AVERAGE / (step * self._averaged_share))))
        return float(np.mean(losses))

    def state(self) -> Arrays:
        return {
            name: self._cluster.local(variable).numpy() for name, variable in self._state_variables().items()
        }

    def restore(self, state: Arrays) -> None:
        for name, variable in self._state_variables().items():
            variable.assign(state[name])

    def _explain(self, error: tf.errors.OpError) -> Exception:
        if self._batches.failures:
            return self._batches.failures[0]
        if isinstance(error, tf.errors.ResourceExhaustedError):
            return InputError("out of memory: lower --batch_size or --crop_size")
        if isinstance(error, tf.errors.UnavailableError):
            return InputError(WORKER_GONE)
        return error

    def _state_variables(self) -> dict[str, tf.Variable]:
        groups = {"weights": self._variables, "average": self._average, "optimizer": self._optimizer.slots}
        return {f"{group}/{name}": v for group, variables in groups.items() for name, v in variables.items()}

    def _train_step(self, stream: tf.distribute.DistributedIterator, rate: tf.Tensor) -> tf.Tensor:
        summed = self._cluster.strategy.run(self._summed_gradients, (next(stream),))
        total, divisor, *gradients = self._cluster.local(summed)
        share = 1 / tf.maximum(divisor, 1)
        named = {name: gradient * share for name, gradient in zip(self._trained, gradients, strict=True)}
        weights = {name: self._cluster.local(variable) for name, variable in self._trained.items()}
        for name, update in self._optimizer.updates(weights, named, rate).items():
            self._trained[name].assign_sub(update)
        return total * share

    def _summed_gradients(self, batch: Batch) -> list[tf.Tensor]:
        with tf.GradientTape() as tape:
            heads = self._model(normalise(batch.pixels), training=True)
            total, divisor = self._loss(batch, *(tf.cast(head, tf.float32) for head in heads))
        gradients = tape.gradient(total, list(self._trained.values()))
        return tf.distribute.get_replica_context().all_reduce("SUM", [total, divisor, *gradients])

    def _blend_average(self, share: tf.Tensor) -> None:
        for name, average in self._average.items():
            average.assign_add(share * (self._cluster.local(self._variables[name]) - average))


def averaged_weights(state: Arrays) -> Arrays:
    """The weights to use from a trainer's state: its average, if it keeps one."""
    group = "average/" if any(name.startswith("average/") for name in state) else "weights/"
    return {name.removeprefix(group): value for name, value in state.items() if name.startswith(group)}
