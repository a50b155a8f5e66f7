"""Layers that the papers' networks need beyond `blocks`."""

from typing import Any

from ssd7_ffam_tf.backend import keras, tf
from ssd7_ffam_tf.models.blocks import NORM_EPSILON, NORM_SUFFIX, Blocks

RESNET = "resnet"  # starts the name of each of that trunk's layers


def norm_epsilon(name: str) -> float:
    """ResNet's ImageNet weights were trained with PyTorch's epsilon."""
    return 1e-5 if name.startswith(RESNET) else NORM_EPSILON


def batch_norm(features: tf.Tensor, name: str) -> tf.Tensor:
    norm = keras.layers.BatchNormalization(momentum=0.95, epsilon=norm_epsilon(name), name=name + NORM_SUFFIX)
    return norm(features)


def lone_batch_norm(blocks: Blocks, features: tf.Tensor, name: str) -> tf.Tensor:
    """With no convolution before it to fold into, it folds into a 1x1 depthwise one."""
    return (
        keras.layers.DepthwiseConv2D(1, name=name)(features) if blocks.folded else batch_norm(features, name)
    )


def relu(features: tf.Tensor, name: str) -> tf.Tensor:
    return keras.layers.ReLU(name=f"{name}_relu")(features)


def padded(features: tf.Tensor, least_rows: int, least_columns: int, name: str) -> tf.Tensor:
    """Zeros at the bottom and the right, where the map is smaller than asked."""
    rows, columns = max(0, least_rows - features.shape[1]), max(0, least_columns - features.shape[2])
    if rows == columns == 0:
        return features
    return keras.layers.ZeroPadding2D(((0, rows), (0, columns)), name=name)(features)


def resized_like(features: tf.Tensor, other: tf.Tensor, name: str) -> tf.Tensor:
    return keras.layers.Resizing(*other.shape[1:3], interpolation="bilinear", name=name)(features)


class UnitLength(keras.layers.Layer):
    """Each place's channels over their L2 norm, written so that the converter makes one operator of it."""

    def call(self, features: tf.Tensor) -> tf.Tensor:
        return tf.nn.l2_normalize(features, axis=3)


def convolution(
    features: tf.Tensor, name: str, filters: int, kernel: int, stride: int, padding: int, **options: Any
) -> tf.Tensor:
    """Padded alike on every side, as in Caffe and PyTorch. At stride 2, Keras's "same" is lopsided."""
    if padding and stride > 1:
        features = keras.layers.ZeroPadding2D(padding, name=f"{name}_pad")(features)
    mode = "same" if padding and stride == 1 else "valid"
    return keras.layers.Conv2D(filters, kernel, stride, mode, name=name, **options)(features)
