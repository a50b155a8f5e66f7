"""The real TFLite Micro interpreter, on the host."""

import contextlib
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from typing import IO

import numpy as np

from ssd7_ffam_tf.errors import InputError

# Pages that are never touched cost nothing.
_AMPLE_ARENA = 2**30


class MicroNetwork:
    """A `micro` model in an arena of a given size. TFLite Micro's complaints become an InputError."""

    def __init__(self, content: bytes, arena_bytes: int) -> None:
        try:
            from tflite_micro import runtime
        except ModuleNotFoundError as error:
            raise InputError(
                "the micro target is measured in TFLite Micro, whose Python package exists only for x86-64 "
                'Linux (WSL and Docker will do). There, pip install "ssd7-ffam-tf[train]" brings it'
            ) from error
        with _log():
            self._interpreter = runtime.Interpreter.from_bytes(content, arena_size=arena_bytes)

    def run(self, tensor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """int8 logits [anchors, classes] and offsets [anchors, 4] for int8 [height, width, 3]."""
        with _log():
            self._interpreter.set_input(tensor[None], 0)
            self._interpreter.invoke()
        return self._interpreter.get_output(0)[0], self._interpreter.get_output(1)[0]

    def used_arena(self) -> int:
        with _log() as log:
            self._interpreter.print_allocations()
            log.seek(0)
            (total,) = re.findall(rb"Arena allocation total (\d+) bytes", log.read())
        return int(total)


def measure_arena(content: bytes) -> int:
    return MicroNetwork(content, _AMPLE_ARENA).used_arena()


@contextlib.contextmanager
def _log() -> Iterator[IO[bytes]]:
    """TFLite Micro reports only on standard error, from C++."""
    sys.stderr.flush()
    with tempfile.TemporaryFile() as log, os.fdopen(os.dup(2), "wb") as original:
        os.dup2(log.fileno(), 2)
        try:
            yield log
        except RuntimeError as error:
            log.seek(0)
            reason = " ".join(log.read().decode(errors="replace").split())
            raise InputError(f"the model does not run in TFLite Micro ({error}: {reason})") from error
        finally:
            os.dup2(original.fileno(), 2)
