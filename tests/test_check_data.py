import json

import numpy as np
import pytest
from PIL import Image

from ssd7_ffam_tf import check_data
from ssd7_ffam_tf.datasets import load_dataset
from ssd7_ffam_tf.datasets.summary import short_summary
from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.runtime.drawing import class_colour


@pytest.fixture
def data(tmp_path):
    rows = ["train,a.png,cat,40,20,120,100", "train,a.png,cat,5,5,5,9", "val,b.png,cat,0,0,10,10"]
    (tmp_path / "labels.csv").write_text("\n".join(["split,filename,class,xmin,ymin,xmax,ymax", *rows]))
    for shade, name in enumerate(("a.png", "b.png")):
        Image.new("L", (200, 100), shade).save(tmp_path / name)
    return tmp_path


def test_json(data, capsys):
    check_data.main(["--data", str(data), "--json", "--input_size", "100x64"])
    report = json.loads(capsys.readouterr().out)
    assert report["classes"] == ["cat"]
    counts = {split: (each["images"], each["boxes"]) for split, each in report["splits"].items()}
    assert counts == {"train": (1, 1), "val": (1, 1), "test": (0, 0)}
    assert report["problems"] == ["boxes with no area, dropped (1): labels.csv:3"]
    assert (report["box_sizes"]["p50"], report["tiny_boxes"]) == (22.5, 1)  # of 40 and 5 pixels


def test_text_and_the_short_form(data, capsys):
    check_data.main(["--data", str(data), "--input_size", "200x100"])
    for text in (capsys.readouterr().out, short_summary(load_dataset(data), (200, 100))):
        assert "median 45 px" in text
        assert "labels.csv:3" in text
        assert "cat" in text


def test_damage_inside_a_picture_is_named_and_the_report_still_printed(data, capsys):
    whole = (data / "b.png").read_bytes()
    start = whole.index(b"IDAT") + 4
    (data / "b.png").write_bytes(whole[:start] + b"\xff" * 8 + whole[start + 8 :])
    with pytest.raises(InputError, match=r"b\.png: .*damaged"):
        check_data.main(["--data", str(data), "--json"])
    report = json.loads(capsys.readouterr().out)
    assert "b.png" in report["problems"][0]
    assert report["splits"]["train"]["images"] == 1


def test_the_contact_sheet_shows_each_box_in_place(data):
    for _ in range(2):  # its own sheet may be replaced
        check_data.main(["--data", str(data), "--contact_sheet", str(data / "sheet.png")])
    first_cell = np.asarray(Image.open(data / "sheet.png"))[40:, 8:408]  # the picture, at twice its size
    rows, columns = np.nonzero((first_cell == class_colour(0)).all(axis=2))
    assert (columns.min(), columns.max()) == (80, 240)
    assert rows.max() - rows.min() == pytest.approx(160, abs=1)


@pytest.mark.parametrize(
    ("name", "message"), [("a.png", "not a contact sheet"), ("labels.csv", "must end in")]
)
def test_the_contact_sheet_never_replaces_an_input(data, name, message):
    before = (data / name).read_bytes()
    with pytest.raises(InputError, match=message):
        check_data.main(["--data", str(data), "--contact_sheet", str(data / name)])
    assert (data / name).read_bytes() == before
