"""Weights as plain arrays named `layer/variable`, which fit a model of any input size."""

import numpy as np

from ssd7_ffam_tf.archive import Arrays
from ssd7_ffam_tf.backend import keras, tf
from ssd7_ffam_tf.models.blocks import NORM_SUFFIX
from ssd7_ffam_tf.models.layers import norm_epsilon


def named_variables(model: keras.Model) -> dict[str, tf.Variable]:
    return {
        f"{layer.name}/{variable.name.rsplit('/')[-1].partition(':')[0]}": variable
        for layer in model.layers
        for variable in layer.weights
        if variable.dtype.is_floating  # a quantizing wrapper also has a counter
    }


def set_weights(model: keras.Model, weights: Arrays) -> keras.Model:
    for name, variable in named_variables(model).items():
        variable.assign(weights[name])
    return model


def fold_batch_norm(weights: Arrays) -> Arrays:
    """The weights of the `folded` model that computes the same."""
    folded = {name: value for name, value in weights.items() if f"{NORM_SUFFIX}/" not in name}
    for layer in (name.partition(NORM_SUFFIX)[0] for name in weights if name.endswith("/gamma")):
        gamma, beta, mean, variance = (
            weights[f"{layer}{NORM_SUFFIX}/{name}"]
            for name in ("gamma", "beta", "moving_mean", "moving_variance")
        )
        gain = gamma / np.sqrt(variance + norm_epsilon(layer))
        if f"{layer}/kernel" in weights:
            folded[f"{layer}/kernel"] = weights[f"{layer}/kernel"] * gain
        else:  # a `lone_batch_norm`
            folded[f"{layer}/depthwise_kernel"] = gain.reshape(1, 1, -1, 1)
        folded[f"{layer}/bias"] = (weights.get(f"{layer}/bias", 0) - mean) * gain + beta
    return folded
