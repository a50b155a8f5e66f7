"""SSD's head: class logits and box offsets for every anchor of every map."""

from collections.abc import Sequence

from ssd7_ffam_tf.backend import keras, tf
from ssd7_ffam_tf.models.blocks import Maps

RARE_LOGIT = -5.5  # nearly every anchor is background, so sigmoid scores start near 0.004


def head(
    maps: Maps, name: str, values: int, anchors_per_cell: Sequence[int], kernel: int, bias: float = 0
) -> tf.Tensor:
    """[batch, anchors, values], in the order of `runtime.anchors.make_anchors`."""
    levels = []
    for level, (features, per_cell) in enumerate(zip(maps, anchors_per_cell, strict=True)):
        predicted = keras.layers.Conv2D(
            per_cell * values,
            kernel,
            padding="same",
            bias_initializer=keras.initializers.Constant(bias),
            name=f"{name}{level}",
        )(features)
        anchors = features.shape[1] * features.shape[2] * per_cell
        levels.append(keras.layers.Reshape((anchors, values), name=f"{name}{level}_rows")(predicted))
    return keras.layers.Concatenate(axis=1, name=name)(levels)


def grids(model: keras.Model) -> list[tuple[int, int]]:
    """Columns and rows of each map that the head reads."""
    levels = range(len(model.get_layer("offsets").input))
    shapes = [model.get_layer(f"offsets{level}").output_shape for level in levels]
    return [(columns, rows) for _, rows, columns, _ in shapes]
