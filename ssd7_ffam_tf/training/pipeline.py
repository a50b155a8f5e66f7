"""The tf.data pipeline. Each crop depends only on the seed, the step and its place in the batch."""

import itertools
import random
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ssd7_ffam_tf.backend import tf
from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.runtime.parallel import core_count
from ssd7_ffam_tf.training.pictures import Held, Picture, PicturePool

BATCHES_AHEAD = 4

Augmentation = Callable[[Callable[[], Held], random.Random], Picture]


class Batch(NamedTuple):
    """Boxes are one list for the whole batch, so none is padded or dropped."""

    pixels: tf.Tensor  # [crops, height, width, 3] uint8
    boxes: tf.Tensor  # [boxes, 4] float32
    class_ids: tf.Tensor  # [boxes] int32
    crop_ids: tf.Tensor  # [boxes] int32: the crop that each box lies in


@dataclass(frozen=True)
class Batches:
    pool: PicturePool
    augmentation_at: Callable[[int], Augmentation]  # a step
    crop_size: tuple[int, int]
    batch_size: int
    seed: int
    # tf.data reports any error as its own, so the cause is kept here for the trainer.
    failures: list[Exception] = field(default_factory=list)

    def make(self, step: int, replica: int = 0, replicas: int = 1) -> Batch:
        """One replica's share of a step's batch, as NumPy arrays."""
        crops = [self._crop(step, place) for place in range(replica, self.batch_size, replicas)]
        return Batch(
            np.stack([crop.pixels for crop in crops]),
            np.concatenate([crop.boxes for crop in crops], dtype=np.float32),
            np.concatenate([crop.class_ids for crop in crops], dtype=np.int32),
            np.repeat(np.arange(len(crops), dtype=np.int32), [len(crop.boxes) for crop in crops]),
        )

    def dataset(self, first_step: int, context: tf.distribute.InputContext) -> tf.data.Dataset:
        """This worker's batches from `first_step` on, for each of its replicas in turn."""
        replicas = context.num_replicas_in_sync
        local = replicas // context.num_input_pipelines
        width, height = self.crop_size
        shapes = ((self.batch_size // replicas, height, width, 3), (None, 4), (None,), (None,))

        first_replica = context.input_pipeline_id * local
        places = (
            (step, first_replica + n, replicas) for step in itertools.count(first_step) for n in range(local)
        )
        # tf.data's own threads are not used to work ahead: when one of them has run Python, collecting the
        # iterator can deadlock on the interpreter's lock.
        threads = ThreadPoolExecutor(max(1, min(core_count() // 4, 4)))
        ahead = deque(threads.submit(self.make, *next(places)) for _ in range(BATCHES_AHEAD * local))

        def take() -> Batch:
            ahead.append(threads.submit(self.make, *next(places)))
            try:
                return ahead.popleft().result()
            except (InputError, OSError) as error:
                self.failures.append(error)
                raise StopIteration from error

        def load(_: tf.Tensor) -> Batch:
            arrays = tf.numpy_function(take, [], (tf.uint8, tf.float32, tf.int32, tf.int32))
            return Batch(*map(tf.ensure_shape, arrays, shapes))

        options = tf.data.Options()
        options.autotune.enabled = False
        options.experimental_optimization.apply_default_optimizations = False
        return tf.data.Dataset.counter().map(load).with_options(options)

    def _crop(self, step: int, place: int) -> Picture:
        rng = random.Random((self.seed << 64) | (step << 16) | place)
        return self.augmentation_at(step)(lambda: self.pool.draw(step, rng), rng)
