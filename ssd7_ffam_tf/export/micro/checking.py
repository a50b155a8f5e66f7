"""Proof that a `micro` model fits its budget, and runs in TFLite Micro in the arena that is stated."""

from collections.abc import Sequence

import numpy as np

from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.export.checking import MAX_MEAN_STEPS
from ssd7_ffam_tf.export.micro.footprint import Footprint, MemoryBudget, measure
from ssd7_ffam_tf.export.micro.interpreter import MicroNetwork
from ssd7_ffam_tf.runtime.metadata import read_spec
from ssd7_ffam_tf.runtime.network import Network


def check_micro(content: bytes, inputs: Sequence[np.ndarray], budget: MemoryBudget) -> Footprint:
    """`inputs` are uint8 pictures, on which TFLite Micro must give what LiteRT gives."""
    footprint, spec = measure(content), read_spec(content)
    if budget.excesses(footprint):
        raise budget.refusal(footprint, "{} at {}x{}".format(spec.architecture, *spec.input_size))
    micro, litert = MicroNetwork(content, footprint.arena), Network(content, threads=1)
    for pixels in inputs:
        heads = micro.run((pixels.astype(np.int16) - 128).astype(np.int8))
        for head, wanted in zip(heads, litert.run(pixels), strict=True):
            steps = np.abs(head.astype(np.int16) - wanted).mean()
            if steps > MAX_MEAN_STEPS:
                raise InputError(
                    f"in TFLite Micro the model is {steps:.1f} int8 steps off; it was not written"
                )
    return footprint
