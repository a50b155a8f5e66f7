"""Our tuned networks: the paper's seven convolutions, fusion and attention, reshaped for speed."""

from dataclasses import replace
from functools import partial

from ssd7_ffam_tf.backend import tf
from ssd7_ffam_tf.models import attention, fusion
from ssd7_ffam_tf.models.architecture import Architecture
from ssd7_ffam_tf.models.blocks import Blocks, Maps


def _trunk(blocks: Blocks, picture: tf.Tensor, filters: tuple[int, ...]) -> Maps:
    """A stride-4 stem, then two convolutions at each of strides 8, 16 and 32."""
    maps = []
    features = blocks.convolution(picture, "conv1", filters[0], kernel=4, stride=4)
    for number in (2, 4, 6):
        features = blocks.convolution(features, f"conv{number}", filters[number - 1], kernel=2, stride=2)
        features = blocks.convolution(features, f"conv{number + 1}", filters[number])
        maps.append(features)
    return maps


def _tuned(*filters: int) -> Architecture:
    return Architecture(
        partial(_trunk, filters=filters),
        partial(fusion.transposed, lateral=False, activation="relu"),
        partial(attention.channel_and_spatial, kernel=3, channel_statistics=("mean",)),
        strides=(8, 16, 32),
    )


_DEFAULT = _tuned(32, 48, 48, 64, 64, 96, 96)
TUNED = {
    "ssd7_ffam_tuned": _DEFAULT,
    "ssd7_ffam_fast": _tuned(16, 32, 32, 48, 48, 80, 80),
    "ssd7_ffam_micro": _tuned(16, 24, 24, 48, 48, 64, 64),
    "ssd7_ff_tuned": replace(_DEFAULT, attention=None),
    "ssd7_am_tuned": replace(_DEFAULT, fusion=None),
}
