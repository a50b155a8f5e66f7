"""Top-down fusion: each map but the deepest gains the fused map below it."""

from ssd7_ffam_tf.backend import keras, tf
from ssd7_ffam_tf.models.blocks import Blocks, Maps, add_relu


def transposed(blocks: Blocks, maps: Maps, lateral: bool, activation: str | None) -> Maps:
    """Transposed convolution, sum, ReLU and smoothing. `lateral` first convolves the finer map."""
    fused = [maps[-1]]
    for level in reversed(range(len(maps) - 1)):
        name, finer = f"fusion{level}", maps[level]
        channels = finer.shape[-1]
        deeper = keras.layers.Conv2DTranspose(channels, 2, 2, name=f"{name}_up")(fused[0])
        if lateral:
            finer = blocks.convolution(finer, f"{name}_lateral", channels, activation=None)
        summed = add_relu(finer, _padded_like(deeper, finer, f"{name}_pad"), f"{name}_sum")
        fused.insert(0, blocks.convolution(summed, f"{name}_smooth", channels, activation=activation))
    return fused


def _padded_like(features: tf.Tensor, other: tf.Tensor, name: str) -> tf.Tensor:
    rows, columns = (other.shape[axis] - features.shape[axis] for axis in (1, 2))
    if rows == columns == 0:
        return features
    return keras.layers.ZeroPadding2D(((0, rows), (0, columns)), name=name)(features)
