import numpy as np
import pytest

from ssd7_ffam_tf.backend import keras, tf
from ssd7_ffam_tf.datasets import load_dataset
from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.export.trained import load_trained
from ssd7_ffam_tf.models import build_model
from ssd7_ffam_tf.models.assembly import build_for
from ssd7_ffam_tf.models.weights import named_variables
from ssd7_ffam_tf.training.beginning import begun
from ssd7_ffam_tf.training.crops import Crops
from ssd7_ffam_tf.training.optimizers import Muon
from ssd7_ffam_tf.training.pictures import PicturePool
from ssd7_ffam_tf.training.pipeline import Batches
from ssd7_ffam_tf.training.plan import make_plan
from ssd7_ffam_tf.training.settings import Settings
from ssd7_ffam_tf.training.start import start
from ssd7_ffam_tf.training.symmetry import MIXED_CYCLES, ONE_CYCLE, Tied, cycles_of, tie
from ssd7_ffam_tf.training.whitening import whitening_basis

# By hand: where each eighth of a map's channels comes from, after a quarter turn.
EIGHTHS = {ONE_CYCLE: [6, 7, 0, 1, 2, 3, 4, 5], MIXED_CYCLES: [3, 0, 1, 2, 5, 4, 6, 7]}


def small_batches(samples):
    return Batches(PicturePool(samples, lambda _: np.ones(2), 1), lambda _: Crops((64, 64)), (64, 64), 16, 0)


def turning_error(model, cycles):
    """How far the fused map of a turned picture is from the turned map, its groups of channels moved on."""
    fused = keras.Model(model.input, model.get_layer("fusion0_smooth_relu").output)
    picture = np.random.default_rng(0).uniform(-1, 1, (1, 64, 64, 3))
    upright, turned = (fused(np.rot90(picture, turns, (1, 2))).numpy() for turns in (0, 1))
    eighths = np.split(np.rot90(upright, 1, (1, 2)), 8, -1)
    expected = np.concatenate([eighths[index] for index in EIGHTHS[cycles]], -1)
    return np.linalg.norm(turned - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize(
    ("architecture", "cycles"),
    # The micro network's stem has twelve channels, which do not make eight groups.
    [("ssd7_ffam_fast", ONE_CYCLE), ("ssd7_ffam_wide", MIXED_CYCLES), ("ssd7_ffam_micro", MIXED_CYCLES)],
)
def test_tied_kernels_turn_with_the_picture_and_stay_tied_as_they_learn(architecture, cycles):
    model = build_model(architecture, 2, (64, 64))
    assert turning_error(model, cycles) > 0.5
    weights = {name: variable for name, variable in named_variables(model).items() if variable.trainable}
    tie(weights, cycles)
    assert turning_error(model, cycles) < 1e-5

    gradients = {name: tf.random.normal(weight.shape, seed=1) for name, weight in weights.items()}
    for name, update in Tied(Muon, cycles, weights).updates(weights, gradients, tf.constant(0.05)).items():
        assert np.abs(update).max() > 1e-3
        weights[name].assign_sub(update)
    assert turning_error(model, cycles) < 1e-3
    assert cycles_of({name: weight.numpy() for name, weight in weights.items()}) == cycles


@pytest.mark.parametrize(
    ("parent", "overhead", "cycles"),
    [
        ("nwpu-fast", True, MIXED_CYCLES),
        ("nwpu-paper", True, ONE_CYCLE),
        ("nwpu-fast", False, None),
        ("voc", True, None),
    ],
)
def test_fine_tuning_starts_from_the_parents_kernels_and_keeps_their_ties(scenes, parent, overhead, cycles):
    dataset, settings = load_dataset(str(scenes)), Settings(str(scenes), init_from=parent, overhead=overhead)
    samples = dataset.splits["train"][:1]
    plan = begun(settings, "", samples, dataset.class_names, 1, False).plan
    model, _ = build_for(plan.spec, (64, 64))
    make_optimizer = start(model, plan, settings, small_batches(samples), resuming=False)
    weights = {name: variable for name, variable in named_variables(model).items() if variable.trainable}
    for name, inherited in load_trained(parent).float_weights.items():
        if name.startswith(("conv", "fusion")) and name.endswith("kernel"):
            np.testing.assert_allclose(weights[name], inherited, atol=1e-3)

    gradients = {name: tf.random.normal(weight.shape, seed=1) for name, weight in weights.items()}
    updates = make_optimizer(weights).updates(weights, gradients, tf.constant(0.05))
    assert cycles_of({name: (weights[name] - updates[name]).numpy() for name in weights}) == cycles


@pytest.mark.parametrize(("asked", "decay"), [(None, 0.1 * (1 + 16 / 50) ** 0.5), (0.03, 0.03), (0, 0)])
def test_a_given_weight_decay_replaces_the_growing_one(scenes, asked, decay):
    dataset, settings = load_dataset(str(scenes)), Settings(str(scenes), weight_decay=asked, size="micro")
    samples = dataset.splits["train"][:1]
    plan = make_plan(settings, samples, dataset.class_names, None)
    batches = small_batches(samples)
    make_optimizer = start(build_for(plan.spec)[0], plan, settings, batches, resuming=False)
    weights = {"conv2/kernel": tf.ones((1, 1, 4, 4)), "conv2/bias": tf.ones(4)}
    still = tf.nest.map_structure(tf.zeros_like, weights)
    updates = make_optimizer(weights).updates(weights, still, tf.constant(1.0))
    np.testing.assert_allclose(updates["conv2/kernel"], decay, rtol=1e-5)

    with pytest.raises(InputError, match="--weight_decay"):
        start(build_for(plan.spec)[0], plan, Settings("", recipe="paper", weight_decay=0), batches, False)


def test_whitened_patches_are_uncorrelated_and_equally_strong():
    random = np.random.default_rng(0)
    # Each picture's own colour is far stronger than its detail, as in photos.
    pixels = (random.uniform(60, 190, (400, 1, 1, 3)) + random.normal(0, 20, (400, 64, 64, 3))).clip(0, 255)
    patches = pixels.reshape(400, 32, 2, 32, 2, 3).transpose(0, 1, 3, 2, 4, 5).reshape(-1, 12) / 128
    whitened = patches @ whitening_basis(pixels.astype(np.uint8), 2, turns=1)
    assert np.corrcoef(patches.T)[0, 3] > 0.7
    assert np.cov(whitened.T) == pytest.approx(0.01 * np.eye(12), abs=5e-4)
