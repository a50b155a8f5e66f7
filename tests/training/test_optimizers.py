import numpy as np
import pytest

from ssd7_ffam_tf.backend import keras, tf
from ssd7_ffam_tf.training.optimizers import Adam, Muon, Sgd, orthogonalise
from ssd7_ffam_tf.training.recipes import flat_then_linear, two_drops


@pytest.mark.parametrize(
    ("ours", "reference", "decay"),
    [
        (Adam, lambda: keras.optimizers.Adam(0.1, 0.9, 0.99, 1e-8), 0),
        (Sgd, lambda: keras.optimizers.SGD(0.1, 0.9), 5e-4),
    ],
)
def test_updates_are_those_of_keras(ours, reference, decay):
    random = np.random.default_rng(0)
    start = random.normal(size=(3, 2)).astype(np.float32)
    mine, theirs = {"w": tf.Variable(start)}, tf.Variable(start)
    optimizer, reference = ours(mine), reference()
    for gradient in random.normal(size=(5, 3, 2)).astype(np.float32):
        mine["w"].assign_sub(optimizer.updates(mine, {"w": tf.constant(gradient)}, tf.constant(0.1))["w"])
        reference.apply_gradients([(gradient + decay * theirs, theirs)])
    np.testing.assert_allclose(mine["w"], theirs, atol=1e-5)


def test_orthogonalise_keeps_the_singular_vectors_and_evens_the_values():
    left, _, right = np.linalg.svd(np.random.default_rng(0).normal(size=(40, 8)), full_matrices=False)
    matrix = (left * np.geomspace(50, 0.5, 8)) @ right
    core = left.T @ orthogonalise(tf.constant(matrix, tf.float32), tf.constant(1.0)).numpy() @ right.T
    np.testing.assert_allclose(core, np.eye(8), atol=0.35)
    np.testing.assert_allclose(core - np.diag(np.diag(core)), 0, atol=0.01)


def test_weight_decay_doubles_after_three_times_the_fresh_steps():
    weights = {"conv/kernel": tf.ones((1, 1, 4, 4)), "conv/bias": tf.ones(4)}
    optimizer, still = Muon(weights, fresh_steps=2), tf.nest.map_structure(tf.zeros_like, weights)
    *_, updates = (optimizer.updates(weights, still, tf.constant(0.01)) for _ in range(6))
    np.testing.assert_allclose(updates["conv/kernel"], 0.01 * 0.1 * 2, rtol=1e-5)
    np.testing.assert_array_equal(updates["conv/bias"], 0)


@pytest.mark.parametrize("hidden", ["fusion0_up/bias", "conv5_norm/beta", "fusion1_smooth_norm/beta"])
def test_a_hidden_bias_does_not_drift_out_of_int8s_reach(hidden):
    weights = {name: tf.Variable([0.0, 0.0, 3.0, 50.0]) for name in (hidden, "scores0/bias")}
    optimizer, push = Muon(weights), dict.fromkeys(weights, tf.constant([-1.0, 1.0, 0.0, 0.0]))
    for _ in range(50):
        for name, update in optimizer.updates(weights, push, tf.constant(0.5)).items():
            weights[name].assign_sub(update)
    # Under a steady gradient Adam moves by its rate, here 1, at each step. A quarter of the excess over 4
    # is taken back, and the two balance at 8.
    np.testing.assert_allclose(weights["scores0/bias"], [50, -50, 3, 50], rtol=1e-4)
    np.testing.assert_allclose(weights[hidden], [8, -8, 3, 4], rtol=1e-4)


def test_a_large_inherited_bias_shrinks_slowly():
    weights = {"fusion0_up/bias": tf.constant([50.0])}
    updates = Muon(weights).updates(weights, {"fusion0_up/bias": tf.zeros(1)}, tf.constant(0.004))
    np.testing.assert_allclose(updates["fusion0_up/bias"], 0.004 * 0.5 * (50 - 4), rtol=1e-4)


def test_schedules():
    steps = (0, 79_999, 80_000, 99_999, 100_000)
    assert [two_drops(step, 120_000) for step in steps] == pytest.approx([1, 1, 0.1, 0.1, 0.01])
    assert [flat_then_linear(step, 1000) for step in (24, 300, 650)] == pytest.approx([0.5, 1, 0.5])
