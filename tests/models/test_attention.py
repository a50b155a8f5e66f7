import numpy as np

from ssd7_ffam_tf.backend import keras
from ssd7_ffam_tf.models.attention import channel_and_spatial
from ssd7_ffam_tf.models.weights import named_variables


def sigmoid(values):
    return 1 / (1 + np.exp(-values))


def test_attention_follows_the_papers_equations():
    features = np.random.default_rng(0).normal(size=(5, 6, 16))
    entry = keras.Input(features.shape)
    model = keras.Model(entry, channel_and_spatial(entry, "a"))
    weights = {name: variable.numpy() for name, variable in named_variables(model).items()}

    def perceptron(vector):
        hidden = np.maximum(vector @ weights["a_channel_squeeze/kernel"][0, 0], 0)
        return hidden @ weights["a_channel_expand/kernel"][0, 0]

    by_channel = features * sigmoid(perceptron(features.mean((0, 1))) + perceptron(features.max((0, 1))))
    pooled = np.pad(np.dstack([by_channel.mean(2), by_channel.max(2)]), ((3, 3), (3, 3), (0, 0)))
    kernel = weights["a_spatial_conv/kernel"][..., 0]
    gate = [[(pooled[y : y + 7, x : x + 7] * kernel).sum() for x in range(6)] for y in range(5)]
    wanted = np.maximum(features + by_channel * sigmoid(np.array(gate))[..., None], 0)
    np.testing.assert_allclose(model(features[None])[0], wanted, atol=1e-5)
