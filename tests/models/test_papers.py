"""The papers' own numbers."""

from pathlib import Path

import numpy as np
import pytest

from ssd7_ffam_tf import train
from ssd7_ffam_tf.models import build_model
from ssd7_ffam_tf.models.head import grids
from ssd7_ffam_tf.models.priors import prior_sizes


def parameters(model):
    return sum(np.prod(variable.shape) for variable in model.trainable_weights)


@pytest.mark.parametrize(
    ("architecture", "classes", "papers_mib"),
    [
        ("ssd7", 20, 1.21),
        ("ssd7_am", 20, 1.22),
        ("fpssd7", 20, 1.54),
        ("ssd7_ff", 20, 1.92),
        ("fpssd7_am", 20, 1.55),
        ("ssd7_ffam", 20, 1.93),
        ("ssd7_ffam", 10, 1.66),
    ],
)
def test_ssd7s_sizes_and_boxes(architecture, classes, papers_mib):
    model = build_model(architecture, classes)
    assert round(parameters(model) * 4 / 2**20, 2) == papers_mib
    assert model.output_shape == [(None, 7160, classes + 1), (None, 7160, 4)]
    assert grids(model) == [(37, 37), (18, 18), (9, 9), (4, 4)]


@pytest.mark.parametrize(
    ("architecture", "boxes", "sides", "channels"),
    [
        ("ssd300", 8732, (38, 19, 10, 5, 3, 1), (512, 1024, 512, 256, 256, 256)),
        ("ssd300_ffam", 9032, (38, 20, 10, 6, 3, 1), (512, 1024, 512, 256, 256, 256)),
        ("ssd_resnet50", 8732, (38, 19, 10, 5, 3, 1), (1024, 512, 512, 256, 256, 256)),
        ("ssd_resnet50_ff_se", 8732, (38, 19, 10, 5, 3, 1), (1536, 1024, 768, 512, 512, 256)),
    ],
)
def test_the_large_networks_maps_and_boxes(architecture, boxes, sides, channels):
    model = build_model(architecture, 20, folded=True)
    maps = [model.get_layer(f"scores{level}").input_shape[1:] for level in range(6)]
    assert maps == list(zip(sides, sides, channels, strict=True))
    assert model.output_shape == [(None, boxes, 21), (None, boxes, 4)]


def test_ssd7s_prior_scales_run_from_a_fifth_to_nine_tenths():
    sizes = np.array(prior_sizes((300, 300), 4))
    np.testing.assert_allclose(sizes[:, 0, 0], 300 * np.linspace(0.2, 0.9, 4))
    np.testing.assert_allclose(
        sizes[0], [(60, 60), (88.32, 88.32), (84.85, 42.43), (42.43, 84.85)], atol=0.01
    )


def test_ssd300s_priors_have_its_scales_and_ratios():
    scales = 300 * np.array([0.1, *np.linspace(0.2, 0.9, 5), 1.075])
    levels = prior_sizes((300, 300), 6)
    assert list(map(len, levels)) == [4, 6, 6, 6, 4, 4]
    for level, sizes in enumerate(levels):
        widths, heights = np.transpose(sizes)
        np.testing.assert_allclose(widths / heights, [1, 1, 2, 1 / 2, 3, 1 / 3][: len(sizes)])
        areas = scales[level] * scales[[level, level + 1, level, level, level, level]]
        np.testing.assert_allclose(widths * heights, areas[: len(sizes)])


@pytest.mark.parametrize(
    ("name", "architecture", "data", "recipe"),
    [
        ("voc0712_ssd7_ffam", "ssd7_ffam", "tfds:voc/2007+voc/2012", "paper"),
        ("voc0712_ssd300_ffam", "ssd300_ffam", "tfds:voc/2007+voc/2012", "paper"),
        ("voc2012_resnet50_ff_se", "ssd_resnet50_ff_se", "tfds:voc/2012", "paper"),
        ("nwpu_resnet50_ff_se", "ssd_resnet50_ff_se", "download:nwpu", "tuned"),
    ],
)
def test_each_flag_file_asks_for_its_experiment(name, architecture, data, recipe, monkeypatch):
    asked = []
    monkeypatch.setattr("ssd7_ffam_tf.training.run.train", lambda settings, _: asked.append(settings))
    train.main([f"--flagfile=configs/{name}.flags"])
    (settings,) = asked
    assert (settings.architecture, settings.data, settings.recipe) == (architecture, data, recipe)
    assert settings.folder == Path("runs", name)
    assert settings.train_on_val == settings.score_test == ("2007" in data)
