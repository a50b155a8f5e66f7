import numpy as np
import pytest

from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.models import build_model
from ssd7_ffam_tf.models.head import grids
from ssd7_ffam_tf.models.priors import prior_sizes
from ssd7_ffam_tf.models.weights import fold_batch_norm, named_variables, set_weights


@pytest.mark.parametrize(
    ("architecture", "classes", "papers_mib"),
    [
        ("ssd7", 20, 1.21),
        ("ssd7_am", 20, 1.22),
        ("ssd7_ff", 20, 1.92),
        ("ssd7_ffam", 20, 1.93),
        ("ssd7_ffam", 10, 1.66),
    ],
)
def test_sizes_and_priors_are_the_papers(architecture, classes, papers_mib):
    model = build_model(architecture, classes)
    parameters = sum(np.prod(variable.shape) for variable in model.trainable_weights)
    assert round(parameters * 4 / 2**20, 2) == papers_mib
    assert model.output_shape == [(None, 7160, classes + 1), (None, 7160, 4)]
    assert grids(model) == [(37, 37), (18, 18), (9, 9), (4, 4)]


def test_prior_scales_run_from_a_fifth_to_nine_tenths():
    sizes = np.array(prior_sizes((300, 300), 4))
    np.testing.assert_allclose(sizes[:, 0, 0], [60, 130, 200, 270])
    np.testing.assert_allclose(
        sizes[0], [(60, 60), (88.32, 88.32), (84.85, 42.43), (42.43, 84.85)], atol=0.01
    )


def test_the_tuned_network_keeps_the_papers_parts():
    layers = {
        layer.name: type(layer).__name__ for layer in build_model("ssd7_ffam_tuned", 3, (64, 64)).layers
    }
    assert sum(name.startswith("conv") and kind == "Conv2D" for name, kind in layers.items()) == 7
    assert list(layers.values()).count("Conv2DTranspose") == 2
    assert list(layers.values()).count("Multiply") == 6


@pytest.mark.parametrize("architecture", ["ssd7_ffam_micro", "ssd7_ffam"])
def test_folding_batch_norm_changes_no_output(architecture):
    random = np.random.default_rng(0)
    model = build_model(architecture, 2, (96, 64))
    weights = {
        name: variable.numpy() if name.endswith("kernel") else random.uniform(0.5, 1.5, variable.shape)
        for name, variable in named_variables(model).items()
    }
    folded = set_weights(build_model(architecture, 2, (96, 64), folded=True), fold_batch_norm(weights))
    picture = random.uniform(-1, 1, (1, 64, 96, 3))
    for got, wanted in zip(folded(picture), set_weights(model, weights)(picture), strict=True):
        np.testing.assert_allclose(got, wanted, atol=1e-4)


@pytest.mark.parametrize(
    ("architecture", "size", "message"),
    [
        ("ssd9", None, "choose from"),
        ("ssd7_ffam_tuned", (100, 64), "multiple of 32"),
        ("ssd7", (32, 32), "too small"),
    ],
)
def test_bad_requests_name_the_cause(architecture, size, message):
    with pytest.raises(InputError, match=message):
        build_model(architecture, 2, size)
