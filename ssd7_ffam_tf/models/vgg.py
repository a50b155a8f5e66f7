"""SSD300's trunk: VGG-16, with convolutions in place of its classifier."""

from collections.abc import Iterator
from typing import Any

from ssd7_ffam_tf.backend import keras, tf
from ssd7_ffam_tf.models.blocks import Blocks, Maps
from ssd7_ffam_tf.models.extras import extra_maps
from ssd7_ffam_tf.models.imagenet import ImageNetTrunk, SourceLayer
from ssd7_ffam_tf.models.layers import UnitLength, convolution, relu

_STAGES = ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3))  # filters, convolutions
_FIRST_LENGTH = 20


def vgg16(_: Blocks, picture: tf.Tensor) -> Maps:
    """Maps of 38, 19, 10, 5, 3 and 1 from 300. It has no batch norm, so folding leaves it as it is."""
    features, ends = picture, []
    for stage, (filters, depth) in enumerate(_STAGES, 1):
        if stage > 1:
            features = keras.layers.MaxPool2D(padding="same", name=f"vgg_pool{stage - 1}")(features)
        for number in range(1, depth + 1):
            # From a random start, Xavier's would halve the signal at each of these layers.
            name = f"vgg{stage}_{number}"
            features = _convolve(features, name, filters, 3, 1, 1, kernel_initializer="he_uniform")
        ends.append(features)
    features = keras.layers.MaxPool2D(3, 1, "same", name="vgg_pool5")(features)
    features = _convolve(features, "vgg6", 1024, 3, 1, 6, dilation_rate=6)
    features = _convolve(features, "vgg7", 1024, 1, 1, 0)
    return [_rescaled(ends[3]), features, *extra_maps(_convolve, features, "vgg_extra", (512, 256))]


def _convolve(features: tf.Tensor, name: str, *shape: int, **options: Any) -> tf.Tensor:
    return relu(convolution(features, name, *shape, **options), name)


def _rescaled(features: tf.Tensor) -> tf.Tensor:
    """Conv4_3 is far stronger than the other maps, so SSD gives it unit length and learns a scale."""
    first = keras.initializers.Constant(_FIRST_LENGTH)
    scale = keras.layers.DepthwiseConv2D(1, use_bias=False, depthwise_initializer=first, name="vgg4_scale")
    return scale(UnitLength(name="vgg4_unit")(features))


def _source_layers() -> Iterator[SourceLayer]:
    place = 0  # the source numbers its ReLUs and pools too
    for stage, (_, depth) in enumerate(_STAGES, 1):
        for number in range(1, depth + 1):
            yield SourceLayer(f"vgg{stage}_{number}", f"features.{place}")
            place += 2
        place += 1


IMAGENET = ImageNetTrunk("VGG-16", "timm/vgg16.tv_in1k", tuple(_source_layers()))
