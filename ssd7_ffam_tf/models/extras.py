"""SSD300's extra layers, which make ever coarser maps after a large trunk."""

from collections.abc import Callable, Sequence

from ssd7_ffam_tf.backend import tf
from ssd7_ffam_tf.models.blocks import Maps
from ssd7_ffam_tf.models.layers import padded

Convolution = Callable[..., tf.Tensor]  # features, name, filters, kernel, stride, padding


def extra_maps(convolve: Convolution, features: tf.Tensor, name: str, halving: Sequence[int]) -> Maps:
    """A map at half the size for each of the `halving` channel counts, then two that each lose a border."""
    maps = []
    stages = [(filters, 2, 1) for filters in halving] + [(256, 1, 0)] * 2
    for number, (filters, stride, padding) in enumerate(stages, 1):
        features = convolve(features, f"{name}{number}_1", filters // 2, 1, 1, 0)
        if not padding:  # an input of 256 or less a side would leave no cell
            features = padded(features, 3, 3, f"{name}{number}_fill")
        features = convolve(features, f"{name}{number}_2", filters, 3, stride, padding)
        maps.append(features)
    return maps
