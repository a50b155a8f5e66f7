import numpy as np
import pytest

from ssd7_ffam_tf.backend import keras, tf
from ssd7_ffam_tf.models import build_model
from ssd7_ffam_tf.models.weights import named_variables
from ssd7_ffam_tf.training.optimizers import Muon
from ssd7_ffam_tf.training.symmetry import Tied, tie
from ssd7_ffam_tf.training.whitening import whitening_basis


def turning_error(model):
    """How far the fused map of a turned picture is from the turned map, its four groups moved on by one."""
    fused = keras.Model(model.input, model.get_layer("fusion0_smooth_relu").output)
    picture = np.random.default_rng(0).uniform(-1, 1, (1, 64, 64, 3))
    upright, turned = (fused(np.rot90(picture, turns, (1, 2))).numpy() for turns in (0, 1))
    expected = np.roll(np.rot90(upright, 1, (1, 2)), upright.shape[-1] // 4, -1)
    return np.linalg.norm(turned - expected) / np.linalg.norm(expected)


def test_tied_kernels_turn_with_the_picture_and_stay_tied_as_they_learn():
    model = build_model("ssd7_ffam_fast", 2, (64, 64))
    assert turning_error(model) > 0.5
    weights = {name: variable for name, variable in named_variables(model).items() if variable.trainable}
    tie(weights)
    assert turning_error(model) < 1e-5

    gradients = {name: tf.random.normal(weight.shape, seed=1) for name, weight in weights.items()}
    for name, update in Tied(Muon, weights).updates(weights, gradients, tf.constant(0.05)).items():
        assert np.abs(update).max() > 1e-3
        weights[name].assign_sub(update)
    assert turning_error(model) < 1e-3


def test_whitened_patches_are_uncorrelated_and_equally_strong():
    random = np.random.default_rng(0)
    # Each picture's own colour is far stronger than its detail, as in photos.
    pixels = (random.uniform(60, 190, (400, 1, 1, 3)) + random.normal(0, 20, (400, 64, 64, 3))).clip(0, 255)
    patches = pixels.reshape(400, 32, 2, 32, 2, 3).transpose(0, 1, 3, 2, 4, 5).reshape(-1, 12) / 128
    whitened = patches @ whitening_basis(pixels.astype(np.uint8), 2, turns=1)
    assert np.corrcoef(patches.T)[0, 3] > 0.7
    assert np.cov(whitened.T) == pytest.approx(0.01 * np.eye(12), abs=5e-4)
