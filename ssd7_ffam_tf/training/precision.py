"""bfloat16 arithmetic, on processors that have it. Weights, the loss and the optimizer stay float32."""

import contextlib
from collections.abc import Iterator

from numpy._core._multiarray_umath import __cpu_features__

from ssd7_ffam_tf.backend import keras, tf


@contextlib.contextmanager
def quickest_precision(allowed: bool) -> Iterator[None]:
    """Layers made inside compute in bfloat16, if that is allowed and quicker."""
    quicker = __cpu_features__.get("AVX512BF16") and not tf.config.list_physical_devices("GPU")
    before = keras.mixed_precision.global_policy()
    keras.mixed_precision.set_global_policy("mixed_bfloat16" if allowed and quicker else "float32")
    try:
        yield
    finally:
        keras.mixed_precision.set_global_policy(before)
