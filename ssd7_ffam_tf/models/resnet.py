"""The second paper's trunk: three stages of ResNet-50, the third kept at stride 8."""

from collections.abc import Iterator
from functools import partial

from ssd7_ffam_tf.backend import keras, tf
from ssd7_ffam_tf.models.blocks import Blocks, Maps, add_relu
from ssd7_ffam_tf.models.extras import extra_maps
from ssd7_ffam_tf.models.imagenet import ImageNetTrunk, SourceLayer
from ssd7_ffam_tf.models.layers import RESNET, batch_norm, convolution, relu

_STAGES = ((64, 3, 1), (128, 4, 2), (256, 6, 1))  # width, bottlenecks, stride
_STEM = f"{RESNET}_stem"


def resnet50(blocks: Blocks, picture: tf.Tensor) -> Maps:
    """Maps of 38, 19, 10, 5, 3 and 1 from 300."""
    features = _convolve(blocks, picture, _STEM, 64, 7, 2, 3)
    # After a ReLU, a border of zeros never wins the maximum.
    features = keras.layers.ZeroPadding2D(1, name=f"{RESNET}_pool_pad")(features)
    features = keras.layers.MaxPool2D(3, 2, name=f"{RESNET}_pool")(features)
    for stage, (width, depth, stride) in enumerate(_STAGES, 1):
        for number in range(depth):
            features = _bottleneck(
                blocks, features, f"{RESNET}{stage}_{number}", width, 1 if number else stride
            )
    return [features, *extra_maps(partial(_convolve, blocks), features, f"{RESNET}_extra", (512, 512, 256))]


def _bottleneck(blocks: Blocks, entry: tf.Tensor, name: str, width: int, stride: int) -> tf.Tensor:
    features = _convolve(blocks, entry, f"{name}_1", width, 1, 1, 0)
    features = _convolve(blocks, features, f"{name}_2", width, 3, stride, 1)
    features = _linear(blocks, features, f"{name}_3", 4 * width, 1, 1, 0)
    if entry.shape[-1] != 4 * width:
        entry = _linear(blocks, entry, f"{name}_shortcut", 4 * width, 1, stride, 0)
    return add_relu(entry, features, f"{name}_sum")


def _linear(blocks: Blocks, features: tf.Tensor, name: str, *shape: int) -> tf.Tensor:
    features = convolution(features, name, *shape, use_bias=blocks.folded)
    return features if blocks.folded else batch_norm(features, name)


def _convolve(blocks: Blocks, features: tf.Tensor, name: str, *shape: int) -> tf.Tensor:
    return relu(_linear(blocks, features, name, *shape), name)


def _source_layers() -> Iterator[SourceLayer]:
    yield SourceLayer(_STEM, "conv1", "bn1")
    for stage, (_, depth, _) in enumerate(_STAGES, 1):
        shortcut = f"layer{stage}.0.downsample"
        yield SourceLayer(f"{RESNET}{stage}_0_shortcut", f"{shortcut}.0", f"{shortcut}.1")
        for number in range(depth):
            ours, theirs = f"{RESNET}{stage}_{number}", f"layer{stage}.{number}"
            for part in (1, 2, 3):
                yield SourceLayer(f"{ours}_{part}", f"{theirs}.conv{part}", f"{theirs}.bn{part}")


IMAGENET = ImageNetTrunk("ResNet-50", "timm/resnet50.a1_in1k", tuple(_source_layers()))
