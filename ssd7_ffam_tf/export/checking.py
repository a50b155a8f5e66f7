"""Proof that a written model computes what its Keras model does."""

from collections.abc import Sequence

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.export.operators import list_operators
from ssd7_ffam_tf.runtime.model_file import cut_at_heads
from ssd7_ffam_tf.runtime.network import Network

# Rounding differs by a step here and there, and adds up through the layers. A broken model is off by tens.
MAX_MEAN_STEPS = 4.0


class BrokenModelError(InputError):
    """The converter wrote a model that does not compute what it should."""


def check_model(content: bytes, expected: Sequence[tuple[np.ndarray, np.ndarray, np.ndarray]]) -> float:
    """The mean error of the heads in int8 steps. `expected` holds pixels, logits and offsets."""
    flex = [name for name in list_operators(content) if name.startswith("Flex")]
    if flex:
        raise BrokenModelError(
            f"the converted model needs TensorFlow's {', '.join(flex)}; it was not written"
        )
    try:
        network = Network(cut_at_heads(content), threads=1)
        whole = Interpreter(model_content=content)
        whole.allocate_tensors()
        whole.invoke()
    except (ValueError, RuntimeError) as error:
        raise BrokenModelError(f"the converted model does not run ({error}); it was not written") from error

    errors = [
        [
            np.abs(quantization.to_float(head) - wanted).mean() / quantization.scale
            for head, wanted, quantization in zip(
                network.run(pixels), heads, network.quantizations, strict=True
            )
        ]
        for pixels, *heads in expected
    ]
    steps = float(np.mean(errors, axis=0).max())
    if not steps <= MAX_MEAN_STEPS:
        raise BrokenModelError(
            f"the converted model is {steps:.1f} int8 steps off the Keras model; it was not written"
        )
    return steps
