"""The models in the package are the ones that the docs and the flag files describe."""

from pathlib import Path

import pytest

from docs.plot import nwpu_rows
from ssd7_ffam_tf import Detector, train
from ssd7_ffam_tf.datasets import load_dataset
from ssd7_ffam_tf.export.trained import load_trained
from ssd7_ffam_tf.metrics.evaluation import evaluate
from ssd7_ffam_tf.runtime.model_file import find_model, released_models

CONFIGS = Path(__file__).parents[1] / "configs"
# Each model's flag file, and the most bytes that it may take.
RELEASED = {
    "nwpu": ("nwpu_released_last", 400_000),
    "nwpu-fast": ("nwpu_fast_stretched", 250_000),
    "nwpu-micro": ("nwpu_micro_more", 270_000),  # its micro form, with no NMS, is held to 256 KiB in devices/
    "nwpu-paper": ("nwpu_paper_tuned", 600_000),
    "voc": ("voc_last", 1_000_000),
}


@pytest.mark.parametrize("name", sorted({*RELEASED, *released_models()}))
def test_the_file_its_weights_and_its_flags_belong_together(name):
    flag_file, most_bytes = RELEASED[name]
    spec = Detector(name).spec
    flags = train._parser().read([f"--flagfile={CONFIGS / flag_file}.flags"])
    assert (flags.architecture, flags.input_size) == (spec.architecture, spec.input_size)
    assert (spec.resize == "stretch") == (flags.stretch or name == "nwpu-paper")
    assert load_trained(name).spec == spec
    assert find_model(name).stat().st_size <= most_bytes


@pytest.mark.parametrize("name", [name for name in RELEASED if name.startswith("nwpu")])
def test_the_benchmark_table_has_its_scores_and_size(name, shared_data):
    (row,) = (row for row in nwpu_rows() if row["Model"] == f"`{name}`")
    scores = evaluate(Detector(name, tile="off"), load_dataset(str(shared_data / "nwpu")), "test").scores
    stated = float(row["mAP50"]), float(row["mAP50:95"])
    assert (100 * scores.map50, 100 * scores.map50_95) == pytest.approx(stated, abs=0.3)
    assert row["File"] == f"{find_model(name).stat().st_size / 1000:.0f} kB"
