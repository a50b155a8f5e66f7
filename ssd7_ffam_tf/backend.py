"""TensorFlow and Keras 2, imported once, tuned for CPU training, and without their start-up noise."""

import contextlib
import logging
import os
import platform
import sys
from collections.abc import Iterator

from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.runtime.parallel import core_count

__all__ = ["keras", "muted", "tf", "tfmot"]


@contextlib.contextmanager
def muted() -> Iterator[None]:
    """Discard standard error, which TensorFlow's C++ writes to whatever its log level."""
    sys.stderr.flush()
    original = os.dup(2)
    with open(os.devnull, "w") as sink:  # noqa: PTH123
        os.dup2(sink.fileno(), 2)
        try:
            yield
        finally:
            sys.stderr.flush()
            os.dup2(original, 2)
            os.close(original)


os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# tensorflow-model-optimization works only on Keras 2.
os.environ["TF_USE_LEGACY_KERAS"] = "1"
if platform.machine() in ("x86_64", "AMD64"):
    # TensorFlow leaves oneDNN off on AVX2 processors, where it still trains a quarter faster.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")

try:
    with muted():
        import tensorflow as tf
        import tensorflow_model_optimization as tfmot
        import tf_keras as keras

        # Small convolutions gain little from being split; running several at once is half as fast again.
        with contextlib.suppress(RuntimeError):  # a notebook may have started TensorFlow already
            tf.config.threading.set_intra_op_parallelism_threads(max(1, core_count() // 2))
        tf.config.list_physical_devices()  # the first look for a GPU is noisy too
except ModuleNotFoundError as error:
    raise InputError(
        f'this needs the train extra ({error.name} is not installed): pip install "ssd7-ffam-tf[train]", '
        'or pip install ".[train]" in a checkout'
    ) from error

for _name in ("tensorflow", "absl"):
    logging.getLogger(_name).setLevel(logging.ERROR)
