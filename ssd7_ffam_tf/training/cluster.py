"""The devices and machines that train together."""

import json
import os

import numpy as np

from ssd7_ffam_tf.backend import muted, tf
from ssd7_ffam_tf.errors import InputError

WORKER_GONE = "a worker has gone; start every worker again to resume"


class Cluster:
    """Several workers if TF_CONFIG names them, else every GPU, else the CPU."""

    def __init__(self, strategy: tf.distribute.Strategy | None = None) -> None:
        with muted():
            self.strategy = strategy or _choose_strategy()
        self.replicas = self.strategy.num_replicas_in_sync
        self._has_workers = isinstance(self.strategy, tf.distribute.MultiWorkerMirroredStrategy)
        self.is_chief = not self._has_workers or self.strategy.extended.should_checkpoint

    def describe(self) -> str:
        kind = "GPU" if tf.config.list_logical_devices("GPU") else "CPU"
        return kind if self.replicas == 1 else f"{self.replicas} {kind}s"

    def share(self, message: bytes) -> bytes:
        """The chief's `message`, on every worker. All of them must call this at the same point."""
        if not self._has_workers:
            return message
        length = int(self._from_chief(np.array([len(message)], np.int64))[0])
        padded = (message if self.is_chief else b"").ljust(length // 8 * 8 + 8)
        return self._from_chief(np.frombuffer(padded, np.int64)).tobytes()[:length]

    def local(self, value: tf.Variable | tf.Tensor) -> tf.Variable | tf.Tensor:
        """This worker's first copy, which can be read without the other workers."""
        return self.strategy.experimental_local_results(value)[0]

    def _from_chief(self, words: np.ndarray) -> np.ndarray:
        spread = self.strategy.experimental_distribute_values_from_function(
            lambda context: tf.constant(words * (context.replica_id_in_sync_group == 0))
        )
        try:
            return self.strategy.reduce("SUM", spread, axis=None).numpy()
        except tf.errors.UnavailableError as error:
            raise InputError(WORKER_GONE) from error


def _choose_strategy() -> tf.distribute.Strategy:
    try:
        if json.loads(os.environ.get("TF_CONFIG") or "{}"):
            return tf.distribute.MultiWorkerMirroredStrategy()
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"TF_CONFIG does not describe a cluster: {error}") from error
    if len(tf.config.list_physical_devices("GPU")) > 1:
        return tf.distribute.MirroredStrategy()
    return tf.distribute.get_strategy()
