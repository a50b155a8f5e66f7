"""Small untrained networks in the micro form."""

import dataclasses
import functools
import importlib.util
import random

import numpy as np
import pytest

from ssd7_ffam_tf.export.conversion import convert
from ssd7_ffam_tf.export.micro.fitting import with_random_weights
from ssd7_ffam_tf.models.assembly import build_for
from ssd7_ffam_tf.models.priors import prior_sizes
from ssd7_ffam_tf.runtime.spec import AnchorLevel, ModelSpec

needs_tflite_micro = pytest.mark.skipif(
    not importlib.util.find_spec("tflite_micro"), reason="tflite-micro exists only for x86-64 Linux"
)
AWKWARD_NAMES = ('a "ship"\\', "港口1", "*/ ??/ %s\n#error {{ 7 }}")


def _spec(architecture, size, anchors, **changes):
    levels = tuple(AnchorLevel((0, 0), (0, 0), sizes) for sizes in anchors)
    return ModelSpec(architecture, AWKWARD_NAMES, size, levels, **changes)


SPECS = {
    "tuned": _spec("ssd7_ffam_micro", (96, 64), [((20, 12),), ((30, 40),), ((70, 60),)]),
    "paper": _spec(
        "ssd7_ffam",
        (90, 75),
        prior_sizes((90, 75), 4),
        resize="stretch",
        score_activation="softmax",
        nms_iou=0.45,
    ),
}
SPECS["tuned, voting"] = dataclasses.replace(SPECS["tuned"], box_voting=True)
# Several anchors a cell, and steps that are not whole pixels.
SPECS["paper, voting"] = dataclasses.replace(SPECS["paper"], score_activation="sigmoid", box_voting=True)


@functools.cache
def untrained(kind):
    random.seed(0)  # the same weights whichever test asks first
    return with_random_weights(*build_for(SPECS[kind], folded=True))


@functools.cache
def converted(kind):
    noise = np.random.default_rng(1).integers(0, 256, (*SPECS[kind].input_size[::-1], 3), np.uint8)
    return convert(untrained(kind), "micro", [noise])
