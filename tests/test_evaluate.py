import json
import subprocess
import sys

import pytest
from PIL import Image

from ssd7_ffam_tf import evaluate
from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.export.packaging import package
from tests.export.colour_model import colour_heads, colour_spec, paint


@pytest.fixture
def flags(tmp_path):
    """Writes the colour model and a VOC folder. Its pictures have a red, a green and a blue cell."""

    def write(names, splits=("train", "val", "test"), model_names=("red", "green", "blue")):
        spec = colour_spec(class_names=model_names)
        (tmp_path / "model.tflite").write_bytes(package(colour_heads(spec), spec, "litert"))
        data = tmp_path / "data"
        for folder in ("Annotations", "JPEGImages", "ImageSets/Main"):
            (data / folder).mkdir(parents=True)
        for row, split in enumerate(splits):
            picture = Image.fromarray(paint([(0, row, 0), (2, row, 1), (4, row, 2)]))
            picture.save(data / f"JPEGImages/{split}.jpg", quality=100, subsampling=0)
            objects = "".join(
                f"<object><name>{name}</name><bndbox><xmin>{32 * at}</xmin><ymin>{16 * row}</ymin>"
                f"<xmax>{32 * at + 16}</xmax><ymax>{16 * row + 16}</ymax></bndbox></object>"
                for at, name in enumerate(names)
            )
            (data / f"Annotations/{split}.xml").write_text(f"<annotation>{objects}</annotation>")
            (data / f"ImageSets/Main/{split}.txt").write_text(split)
        return ["--model", str(tmp_path / "model.tflite"), "--data", str(data)]

    return write


def run(arguments, capsys):
    evaluate.main([*arguments, "--json"])
    printed = capsys.readouterr()
    return json.loads(printed.out), printed.err


def ap50(result):
    return {name: row["ap50"] for name, row in result["per_class"].items()}


def test_classes_are_matched_by_name_and_not_by_number(flags, capsys):
    result, _ = run(flags(["RED", "light_green", "blue"], model_names=("red", "Light green", "blue")), capsys)
    assert (result["split"], result["pictures"]) == ("test", 1)
    assert ap50(result) == {"red": 1, "Light green": 1, "blue": 1}


def test_wrong_labels_score_zero(flags, capsys):
    result, _ = run(flags(["green", "red", "blue"]), capsys)
    assert ap50(result) == {"red": 0, "green": 0, "blue": 1}
    assert result["at_threshold"]["precision"] == result["at_threshold"]["recall"] == pytest.approx(1 / 3)


def test_a_class_that_one_side_lacks_is_left_out_and_named(flags, capsys):
    evaluate.main(flags(["red", "ship"]))
    text = capsys.readouterr().out
    rows = [line.split()[:3] for line in text.splitlines()]
    assert ["red", "1", "100.0"] in rows and ["mean", "1", "100.0"] in rows
    assert "precision 100.0%" in text and "the model lacks them: ship" in text


def test_a_name_that_could_be_either_of_two_classes_is_not_guessed(flags, capsys):
    result, _ = run(flags(["Car", "CAR"], model_names=("Car", "car", "bus")), capsys)
    assert (ap50(result), result["classes_not_in_model"]) == ({"Car": 1}, ["CAR"])


def test_no_class_in_common_names_both_sides(flags):
    with pytest.raises(InputError, match=r"'red'.*the data has 'cat'"):
        evaluate.main(flags(["cat"]))


def test_without_a_test_split_val_is_scored_and_said_to_be(flags, capsys):
    arguments = flags(["red"], splits=("train", "val"))
    result, messages = run(arguments, capsys)
    assert result["split"] == "val" and "val was scored: 1 of 2 pictures" in messages
    assert run([*arguments, "--split", "all"], capsys)[0]["pictures"] == 2
    with pytest.raises(InputError, match="test split; choose from val, train, all"):
        evaluate.main([*arguments, "--split", "test"])


def test_the_command_imports_no_tensorflow(flags):
    command = [sys.executable, "-X", "importtime", "-m", "ssd7_ffam_tf.evaluate", *flags(["red"])]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported and "tensorflow" not in imported
