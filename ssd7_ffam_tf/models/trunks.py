"""Seven convolutions, from a picture to its feature maps."""

from ssd7_ffam_tf.backend import keras, tf
from ssd7_ffam_tf.models.blocks import Blocks, Maps


def ssd7(blocks: Blocks, picture: tf.Tensor) -> Maps:
    """The paper's trunk. Its maps are those of convolutions 4 to 7."""
    maps = []
    features = picture
    for number, filters in enumerate((32, 48, 64, 64, 48, 48, 32), 1):
        if number > 1:
            features = keras.layers.MaxPool2D(name=f"pool{number - 1}")(features)
        kernel = 5 if number == 1 else 3
        features = blocks.convolution(features, f"conv{number}", filters, kernel, activation="elu", bias=True)
        maps.append(features)
    return maps[3:]
