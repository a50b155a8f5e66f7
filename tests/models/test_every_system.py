"""Each of the papers' ten systems goes from training to an int8 file that agrees with its float model."""

import numpy as np
import pytest

from ssd7_ffam_tf import Detector
from ssd7_ffam_tf.backend import keras, tf
from ssd7_ffam_tf.datasets import load_dataset
from ssd7_ffam_tf.export.conversion import convert
from ssd7_ffam_tf.export.operators import list_operators
from ssd7_ffam_tf.export.quantization import calibrate, quantized
from ssd7_ffam_tf.export.rounding import with_rounded_kernels
from ssd7_ffam_tf.export.trained import TrainedModel
from ssd7_ffam_tf.models.assembly import build_for
from ssd7_ffam_tf.models.blocks import normalise
from ssd7_ffam_tf.models.papers import PAPERS
from ssd7_ffam_tf.models.weights import fold_batch_norm, named_variables, set_weights
from ssd7_ffam_tf.runtime.network import Network
from ssd7_ffam_tf.training.cluster import Cluster
from ssd7_ffam_tf.training.optimizers import Sgd
from ssd7_ffam_tf.training.pictures import PicturePool
from ssd7_ffam_tf.training.pipeline import Batches
from ssd7_ffam_tf.training.plan import make_plan
from ssd7_ffam_tf.training.recipes import RECIPES
from ssd7_ffam_tf.training.settings import Settings
from ssd7_ffam_tf.training.trainer import Trainer, averaged_weights

pytestmark = pytest.mark.full

SIZE = (76, 64)  # small, and odd further down, so that the fusions must pad
RECIPE = RECIPES["paper"]


@pytest.fixture(scope="module")
def dataset(scenes):
    return load_dataset(str(scenes))


def trained_for(rates, model, spec, batches):
    trainer = Trainer(Cluster(), model, spec.levels, RECIPE.loss, Sgd, batches, 0)
    # So few steps take less time than tracing them would.
    tf.config.run_functions_eagerly(True)
    try:
        assert np.isfinite(trainer.train(0, rates))
    finally:
        tf.config.run_functions_eagerly(False)
    return averaged_weights(trainer.state())


@pytest.mark.filterwarnings("ignore:Even though the `tf.config")
@pytest.mark.parametrize("architecture", PAPERS)
def test_it_trains_converts_and_agrees_with_its_float_model(architecture, dataset, tmp_path):
    keras.utils.set_random_seed(0)
    samples = dataset.splits["train"][:8]
    settings = Settings("", architecture=architecture, recipe="paper", input_size=SIZE)
    model, spec = build_for(make_plan(settings, samples, dataset.class_names, None).spec)
    pool = PicturePool(samples, lambda _: np.ones(2), 1.0, False)
    pool.preload(0)
    batches = Batches(pool, lambda _: RECIPE.augmentation(SIZE, False, True), SIZE, 2, seed=0)

    stem = next(iter(named_variables(model).values()))
    first = stem.numpy()
    weights = trained_for([1e-5] * 2, model, spec, batches)
    assert np.abs(stem.numpy() - first).max() > 1e-7  # more than weight decay alone would move it

    pixels = batches.make(0).pixels
    folded = set_weights(build_for(spec, folded=True)[0], fold_batch_norm(weights))
    ranges = calibrate(folded, [pixels], spec.score_activation)
    set_weights(folded, with_rounded_kernels(folded, [pixels]))
    rounded = trained_for([1e-9], quantized(folded, ranges), spec, batches)
    content, _ = convert(TrainedModel(spec, weights, rounded, ranges), "litert", [pixels[0]]).checked_file()

    (tmp_path / "model.tflite").write_bytes(content)
    heads_model = Detector(tmp_path).heads_model
    assert list_operators(heads_model)["DEQUANTIZE"] == 0
    network = Network(heads_model, threads=1)
    heads = zip(network.run(pixels[0]), network.quantizations, model(normalise(pixels[:1])), strict=True)
    for head, quantization, wanted in heads:
        assert np.linalg.norm(quantization.to_float(head) - wanted) < 0.1 * np.linalg.norm(wanted)
