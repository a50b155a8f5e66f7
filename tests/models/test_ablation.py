import json

import pytest

from ssd7_ffam_tf import Detector, ablation
from ssd7_ffam_tf.datasets import load_dataset
from ssd7_ffam_tf.datasets.scenes import write_scenes
from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.metrics.evaluation import evaluate
from ssd7_ffam_tf.models import build_model
from ssd7_ffam_tf.training import ablation as runner
from ssd7_ffam_tf.training.ablation_table import Ablation, Variant, ablation_text


def table_rows(**scores):
    variants = [Variant(name, "300x300", own, own, 2**19, 416_400, 4.2) for name, own in scores.items()]
    lines = ablation_text(Ablation("nwpu", "test", "tuned", 3000, tuple(variants))).splitlines()
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]


def test_a_row_stands_beside_the_papers_figures():
    ours = ["ssd7", "300x300", "2", "65.0 (60.0 to 70.0)", "65.0 (60.0 to 70.0)", "2.00", "416", "4.20"]
    assert table_rows(ssd7=(0.6, 0.7))[-1] == [*ours, "1.21", "36.6", "70.7"]


@pytest.mark.parametrize(
    ("scores", "verdict"),
    [
        ((0.70, 0.71, 0.72), "-10.0, every seed lower"),
        ((0.90, 0.91, 0.92), "+10.0, every seed higher"),
        ((0.78, 0.78, 0.81), "-2.0, within the noise"),
        ((0.10, 0.12), "-70.0, too few seeds to tell"),
    ],
)
def test_a_difference_is_judged_against_the_seeds(scores, verdict):
    rows = table_rows(ssd7_ffam_tuned=(0.80, 0.81, 0.82), ssd7_ff_tuned=scores)
    assert rows[-1] == ["ssd7_ff_tuned", "ssd7_ffam_tuned", verdict, verdict]


def test_by_default_fifteen_runs_differ_only_in_network_and_seed(monkeypatch):
    asked = []

    def stop(_):
        raise StopIteration

    monkeypatch.setattr(runner, "train", lambda settings: asked.append(settings) or {"finished": True})
    monkeypatch.setattr(runner, "_inference", stop)
    with pytest.raises(StopIteration):
        ablation.main(["--data=download:nwpu", "--overhead"])
    papers = [(name, 0) for name in ("ssd7", "ssd7_am", "fpssd7", "ssd7_ff", "fpssd7_am", "ssd7_ffam")]
    tuned = [(f"ssd7_{parts}_tuned", seed) for parts in ("ffam", "ff", "am") for seed in range(3)]
    assert [(settings.architecture, settings.seed) for settings in asked] == papers + tuned
    assert len({settings.folder for settings in asked}) == 15
    assert {(s.steps, s.max_minutes, s.recipe, s.overhead) for s in asked} == {(3000, None, "tuned", True)}


def test_a_wrong_name_stops_it_before_any_run(scenes, tmp_path):
    with pytest.raises(InputError, match="ssd9"):
        ablation.main([f"--data={scenes}", f"--run_dir={tmp_path}", "--architectures", "ssd7", "ssd9"])
    assert not any(tmp_path.iterdir())


@pytest.mark.full
def test_an_ablation_carries_on_from_its_finished_runs(tmp_path, capsys):
    data = tmp_path / "scenes"
    write_scenes(data, 20, seed=0)
    flags = [f"--data={data}", f"--run_dir={tmp_path}", "--steps=8", "--input_size=64", "--seeds=1", "--json"]
    ablation.main([*flags, "--architectures", "ssd7_ff_tuned"])
    first = tmp_path / "8_steps" / "ssd7_ff_tuned_seed0" / "model.tflite"
    written = first.stat().st_mtime_ns
    capsys.readouterr()

    ablation.main([*flags, "--architectures", "ssd7_ff_tuned", "fpssd7"])
    variants = json.loads(capsys.readouterr().out)["variants"]
    assert first.stat().st_mtime_ns == written
    assert [variant["architecture"] for variant in variants] == ["ssd7_ff_tuned", "fpssd7"]
    for variant in variants:
        path = tmp_path / "8_steps" / f"{variant['architecture']}_seed0" / "model.tflite"
        scores = evaluate(Detector(path, tile="off"), load_dataset(str(data)), "val").scores
        assert (variant["map50"], variant["map50_95"]) == ([scores.map50], [scores.map50_95])
        assert variant["model_bytes"] == path.stat().st_size
        model = build_model(variant["architecture"], 3, score_activation="sigmoid")
        assert variant["parameters"] == sum(weight.numpy().size for weight in model.trainable_weights)
