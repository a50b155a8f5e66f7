"""Whole runs, in this process, on generated scenes."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import filelock
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from ssd7_ffam_tf import Detector, archive, convert, train
from ssd7_ffam_tf.datasets import load_dataset
from ssd7_ffam_tf.datasets.scenes import write_scenes
from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.export import conversion
from ssd7_ffam_tf.export.operators import list_operators
from ssd7_ffam_tf.metrics.evaluation import evaluate, scoring_detector
from ssd7_ffam_tf.training.beginning import resumed
from ssd7_ffam_tf.training.checkpoint import Checkpoint
from ssd7_ffam_tf.training.fine_tuning import load_parent
from ssd7_ffam_tf.training.pipeline import Batches
from ssd7_ffam_tf.training.settings import Settings

FLAGS = ["--steps=300", "--batch_size=8"]


@pytest.fixture(scope="module")
def run(scenes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    train.main([f"--data={scenes}", f"--run_dir={folder}", *FLAGS])
    return folder


@pytest.fixture(scope="module")
def unseen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unseen")
    write_scenes(folder, 40, seed=99)
    return folder


def map50(model, data):
    return evaluate(Detector(model), load_dataset(str(data)), "all").scores.map50


def metrics_of(folder):
    return json.loads((folder / "metrics.json").read_text())


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def test_the_int8_model_has_learned(run, unseen):
    assert map50(run / "model.tflite", unseen) > 0.85


def test_a_run_leaves_its_files(run, scenes):
    summary = metrics_of(run)
    scores = summary["scores"]["val"]
    assert list(scores) == ["float", "post_training", "quantization_aware"]
    assert np.ptp([model["map50"] for model in scores.values()]) < 0.05
    detector = Detector(run / "model.tflite")
    assert (
        evaluate(detector, load_dataset(str(scenes)), "val").scores.map50 == scores[summary["kept"]]["map50"]
    )
    assert detector.score_threshold == summary["score_threshold"]
    assert (run / "labels.txt").read_text().split() == ["circle", "square", "triangle"]
    assert "triangle" in (run / "report.html").read_text()
    assert "loss" in EventAccumulator(str(run / "tensorboard")).Reload().Tags()["tensors"]


def test_the_same_command_leaves_a_finished_run_alone(run, scenes, capsys):
    before = contents(run)
    train.main([f"--data={scenes}", f"--run_dir={run}", *FLAGS])
    assert "is finished" in capsys.readouterr().err
    assert contents(run) == before


def test_leaving_out_the_length_does_not_extend_a_run(run, scenes, capsys):
    train.main([f"--data={scenes}", f"--run_dir={run}", FLAGS[1]])
    assert "is finished" in capsys.readouterr().err


def test_an_unfinished_run_survives_overwrite_and_can_be_fine_tuned(run, scenes, tmp_path):
    checkpoint = Checkpoint.from_bytes((run / "checkpoint.npz").read_bytes(), run)
    settings = Settings(str(scenes), steps=300, batch_size=8, overwrite=True)
    assert resumed(settings, checkpoint.data, 1, checkpoint.to_bytes()) is None
    checkpoint.finished = False
    assert resumed(settings, checkpoint.data, 1, checkpoint.to_bytes()).phases["float"].step == 300
    assert resumed(settings, "other data", 1, checkpoint.to_bytes()) is None

    (tmp_path / "checkpoint.npz").write_bytes(checkpoint.to_bytes())
    np.testing.assert_equal(load_parent(str(tmp_path)).float_weights, load_parent(str(run)).float_weights)


def test_a_checkpoint_of_release_0_1_0_keeps_its_tying_and_its_weight_decay(run, scenes):
    header, states = archive.unpack("checkpoint", (run / "checkpoint.npz").read_bytes(), run)
    del header["plan"]["turn_cycles"], header["plan"]["inherits_ties"], header["flags"]["weight_decay"]
    stored = archive.pack("checkpoint", header | {"finished": False}, states)
    settings = Settings(str(scenes), steps=300, batch_size=8)
    assert resumed(replace(settings, overwrite=True), header["data"], 1, stored).plan.turn_cycles == (4,)
    with pytest.raises(InputError, match=r"--weight_decay was None, now 0\.2"):
        resumed(replace(settings, weight_decay=0.2), header["data"], 1, stored)


@pytest.mark.full
def test_small_objects_in_large_scenes_are_learnt_from_pieces(scenes, tmp_path, capsys):
    samples = load_dataset(str(scenes)).splits["train"]
    rows = ["filename,class,xmin,ymin,xmax,ymax,split"]
    for number, split in enumerate(["train"] * 4 + ["val"]):
        scene = Image.new("RGB", (4800, 2000), "grey")
        for place, sample in enumerate(samples[number::5][:30]):
            corner = (place % 10 * 470, place // 10 * 700)
            scene.paste(Image.open(sample.image_path), corner)
            for box, class_id in zip(sample.boxes + corner * 2, sample.class_ids, strict=True):
                rows.append(f"{number}.jpg,class{class_id},{','.join(map(str, box))},{split}")
        scene.save(tmp_path / f"{number}.jpg", quality=90)
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    train.main([f"--data={tmp_path}", f"--run_dir={tmp_path / 'run'}", *FLAGS])
    assert "pieces" in capsys.readouterr().err
    assert evaluate(scoring_detector(tmp_path / "run"), load_dataset(str(tmp_path))).scores.map50 > 0.7


@pytest.mark.parametrize(
    ("flag", "message"),
    [("--seed=1", "--seed was 0, now 1"), ("--steps=100", "can only grow"), ("--data={}", "labels differ")],
)
def test_another_run_is_refused(run, scenes, unseen, flag, message):
    before = contents(run)
    with pytest.raises(InputError, match=message):
        train.main([f"--data={scenes}", f"--run_dir={run}", *FLAGS, flag.format(unseen)])
    assert contents(run) == before


@pytest.mark.parametrize(
    "flags", [["--recipe=paper", "--weight_decay=0.1"], ["--trunk_weights=random"]], ids=["decay", "trunk"]
)
def test_a_refused_overwrite_leaves_the_old_run_whole(run, scenes, tmp_path, flags):
    folder = shutil.copytree(run, tmp_path / "run")
    before = contents(folder)
    with pytest.raises(InputError, match=flags[-1].partition("=")[0]):
        train.main([f"--data={scenes}", f"--run_dir={folder}", "--overwrite", *flags])
    assert contents(folder) == before


def test_a_folder_in_use_or_with_other_files_is_refused(scenes, tmp_path):
    arguments = [f"--data={scenes}", f"--run_dir={tmp_path}"]
    with filelock.FileLock(tmp_path / ".lock"), pytest.raises(InputError, match="another process"):
        train.main(arguments)
    (tmp_path / "labels.txt").write_text("mine")
    with pytest.raises(InputError, match="--overwrite"):
        train.main(arguments)
    assert (tmp_path / "labels.txt").read_text() == "mine"


def test_more_steps_extend_a_run(run, scenes, tmp_path, capsys):
    folder = shutil.copytree(run, tmp_path / "run")
    train.main([f"--data={scenes}", f"--run_dir={folder}", *FLAGS, "--steps=320"])
    assert "resuming after step 300" in capsys.readouterr().err
    assert metrics_of(folder)["steps"] == 320
    assert metrics_of(folder)["scores"]["val"]["float"]["map50"] > 0.8


def test_fine_tuning_with_other_classes_learns_in_a_few_steps(run, unseen, tmp_path):
    data = shutil.copytree(unseen, tmp_path / "data")
    rows = (data / "labels.csv").read_text().replace("circle", "wheel").splitlines()
    (data / "labels.csv").write_text("\n".join(row for row in rows if "square" not in row))
    train.main([f"--data={data}", f"--run_dir={tmp_path / 'run'}", f"--init_from={run}", "--steps=60"])
    assert Detector(tmp_path / "run").class_names == ("triangle", "wheel")
    assert map50(tmp_path / "run", data) > 0.7


@pytest.mark.full
def test_the_last_fifth_of_the_steps_and_all_after_it_have_no_mosaics(scenes, tmp_path, monkeypatch):
    mosaics, make = {}, Batches.make

    def watched(self, step, *replica):
        if replica:  # calibration and whitening name none
            mosaics[step] = self.augmentation_at(step).mosaic
        return make(self, step, *replica)

    monkeypatch.setattr(Batches, "make", watched)
    monkeypatch.setattr("ssd7_ffam_tf.training.run.recoloured", lambda crops, share: crops)
    train.main([f"--data={scenes}", f"--run_dir={tmp_path}", "--size=micro", "--steps=20", "--qat_steps=8"])
    assert [mosaics[step] for step in range(28)] == [0.5] * 16 + [0] * 12


def test_a_nan_loss_stops_the_run(scenes, tmp_path):
    with pytest.raises(InputError, match="NaN"):
        train.main([f"--data={scenes}", f"--run_dir={tmp_path}", "--steps=50", "--learning_rate=1e30"])
    assert not (tmp_path / "model.tflite").exists()


def test_the_papers_recipe_gives_an_integer_model(scenes, tmp_path):
    flags = [
        "--flagfile=configs/nwpu_paper.flags",
        "--steps=3",
        "--qat_steps=2",
        "--batch_size=2",
        "--input_size=75",
    ]
    train.main([*flags, f"--data={scenes}", f"--run_dir={tmp_path}"])
    operators = list_operators(Detector(tmp_path).heads_model)
    assert (operators["ELU"], operators["DEQUANTIZE"], operators["TRANSPOSE_CONV"]) == (7, 0, 3)


@pytest.mark.parametrize(("target", "size"), [("raw", (192, 160)), ("micro", (160, 128))])
def test_convert_writes_other_forms_and_sizes(run, unseen, tmp_path, capsys, target, size):
    output = tmp_path / "new" / "model.tflite"
    convert.main(
        [f"--run_dir={run}", f"--target={target}", f"--output={output}", "--input_size={}x{}".format(*size)]
    )
    assert "mAP50" in capsys.readouterr().out
    assert Detector(output).spec.input_size == size
    assert (Detector(output).spec.trained_input_size or size) == Detector(run).spec.input_size
    assert list_operators(output.read_bytes())["QUANTIZE"] == (target == "raw")
    assert map50(output, unseen) > 0.75


def test_convert_leaves_the_old_file_when_the_new_one_is_broken(run, tmp_path, monkeypatch):
    def damage(content):
        model = schema.ModelT.InitFromPackedBuf(content, 0)
        kernel = max((buffer.data for buffer in model.buffers if buffer.data is not None), key=len)
        return content.replace(kernel.tobytes(), bytes([127]) * len(kernel))

    monkeypatch.setattr(conversion, "_with_int8_elu", damage)
    output = Path(tmp_path, "model.tflite")
    output.write_bytes(b"old")
    with pytest.raises(InputError, match="not written"):
        convert.main([f"--run_dir={run}", f"--output={output}"])
    assert output.read_bytes() == b"old"
