"""Fusion: each map but the deepest gains the map below it."""

from collections.abc import Sequence
from itertools import pairwise

from ssd7_ffam_tf.backend import keras
from ssd7_ffam_tf.models.blocks import Blocks, Maps, add_relu
from ssd7_ffam_tf.models.layers import convolution, lone_batch_norm, padded, relu, resized_like


def transposed(
    blocks: Blocks,
    maps: Maps,
    lateral: bool,
    activation: str | None,
    chained: bool = True,
    smoothing: Sequence[tuple[int, int]] = (),
) -> Maps:
    """Transposed convolution, sum, ReLU and smoothing. `lateral` first convolves the finer map.

    The deeper map is the fused one if `chained`, or else the trunk's. The smaller of the two is padded.
    `smoothing` has the last convolution's filters and kernel for each map; by default its channels, and 3.
    """
    fused = [maps[-1]]
    for level in reversed(range(len(maps) - 1)):
        name, finer = f"fusion{level}", maps[level]
        channels = finer.shape[-1]
        up = keras.layers.Conv2DTranspose(channels, 2, 2, name=f"{name}_up")
        deeper = up(fused[0] if chained else maps[level + 1])
        if lateral:
            finer = blocks.convolution(finer, f"{name}_lateral", channels, activation=None)
        finer = padded(finer, deeper.shape[1], deeper.shape[2], f"{name}_grow")
        deeper = padded(deeper, finer.shape[1], finer.shape[2], f"{name}_pad")
        summed = add_relu(finer, deeper, f"{name}_sum")
        filters, kernel = smoothing[level] if smoothing else (channels, 3)
        fused.insert(0, blocks.convolution(summed, f"{name}_smooth", filters, kernel, activation=activation))
    return fused


def pyramid(_: Blocks, maps: Maps) -> Maps:
    """FPSSD7's, top down: a 1x1 convolution, bilinear upsampling, sum and smoothing."""
    fused = [maps[-1]]
    for level in reversed(range(len(maps) - 1)):
        name, finer = f"fusion{level}", maps[level]
        channels = finer.shape[-1]
        deeper = resized_like(convolution(fused[0], f"{name}_match", channels, 1, 1, 0), finer, f"{name}_up")
        summed = keras.layers.Add(name=f"{name}_sum")([finer, deeper])
        fused.insert(0, convolution(summed, f"{name}_smooth", channels, 3, 1, 1))
    return fused


def concatenated(blocks: Blocks, maps: Maps) -> Maps:
    """The second paper's: the next unfused map is upsampled, normalised, rectified and appended."""
    fused = []
    for level, (finer, deeper) in enumerate(pairwise(maps)):
        name = f"fusion{level}"
        deeper = lone_batch_norm(blocks, resized_like(deeper, finer, f"{name}_up"), f"{name}_scale")
        fused.append(keras.layers.Concatenate(name=f"{name}_both")([finer, relu(deeper, name)]))
    return [*fused, maps[-1]]
