import csv
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO

from ssd7_ffam_tf import detect
from ssd7_ffam_tf.datasets import load_dataset
from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.runtime.drawing import class_colour
from tests.export.colour_model import paint
from tests.runtime.fakes import RED_BOX, RED_CELL, usb_camera, write_model

ROOT = Path(__file__).parents[1]
NAMES = ("=1+1", "<b>x</b> & 港", 'a"b*/')


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", {**os.environ, "PYTHONPATH": str(ROOT)})
    write_model(tmp_path / "m.tflite")


def run(arguments):
    return detect.main(["--model", "m.tflite", *arguments.split()])


def picture(name, pixels=RED_CELL):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(name, "PNG")


def video(name, frames=12):
    writer = cv2.VideoWriter(name, cv2.VideoWriter.fourcc(*"MJPG"), 10, (96, 64))
    for number in range(frames):
        writer.write(paint([(number % 6, 0, 2)]))  # red, in OpenCV's order
    writer.release()


def frames_of(path):
    capture = cv2.VideoCapture(str(path))
    frames = []
    while (frame := capture.read()[1]) is not None:
        frames.append(frame)
    return frames


def json_lines(capsys):
    out, err = capsys.readouterr()
    return [json.loads(line) for line in out.splitlines()], err


def written(folder="out"):
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("[!.]*") if path.is_file())


def test_text_and_json_for_one_picture(capsys):
    picture("a.png")
    assert run("a.png") == 0
    assert capsys.readouterr().out.split() == ["a.png:", "1", "red", "red", "0.95", "16", "32", "32", "48"]
    assert run("a.png --json") == 0
    red = {"class_name": "red", "class_id": 0, "score": 0.9526, "box": RED_BOX}
    line = {"format_version": 1, "source": "a.png", "width": 96, "height": 64, "detections": [red]}
    assert json_lines(capsys) == ([line], "")
    assert written(".") == ["a.png", "m.tflite"]


def test_bad_files_are_named_and_the_rest_are_done(capsys):
    picture("in/a.png")
    picture("in/z.png")
    Path("in/cut.png").write_bytes(Path("in/a.png").read_bytes()[:100])
    for name in ("empty.jpg", "phone.HEIC", "clip.mp4", "._a.png", "Thumbs.db", "notes.txt"):
        Path("in", name).touch()
    Path("bare").mkdir()
    assert run("in absent.jpg bare --json --output_dir out") == 1
    lines, err = json_lines(capsys)
    assert [line["source"] for line in lines] == ["in/a.png", "in/z.png"]
    named = [line.split(": ")[1] for line in err.splitlines()]
    assert named == ["absent.jpg", "bare", "in/clip.mp4", "in/cut.png", "in/empty.jpg", "in/phone.HEIC"]
    assert written() == ["a.png", "z.png"]
    assert Image.open("out/a.png").getpixel((16, 40)) == class_colour(0)


def test_namesakes_get_outputs_of_their_own():
    for name in ("x/a.jpg", "y/a.jpg", "y/A.bmp"):
        picture(name)
    assert run("x/a.jpg y x --output_dir out --save image,yolo") == 0
    assert written() == [
        "x/a.jpg",
        "y/A.bmp.jpg",
        "y/a.jpg.jpg",
        "yolo/classes.txt",
        "yolo/x/a.txt",
        "yolo/y/A.bmp.txt",
        "yolo/y/a.jpg.txt",
    ]


def test_a_name_that_is_not_utf8_works_in_every_format():
    picture(os.fsdecode(b"in/caf\xe9.png"))
    assert run("in --output_dir out --save image,json,csv,coco,yolo,voc") == 0
    assert len(written()) == 8


def test_inputs_are_never_replaced(capsys):
    picture("in/a.png")
    assert run("in --output_dir out") == 0
    for name in ("in", "out"):
        before = Path(name, "a.png").read_bytes()
        assert run(f"{name} --output_dir {name}") == 1
        assert "is an input" in capsys.readouterr().err
        assert Path(name, "a.png").read_bytes() == before


def test_a_second_run_replaces_its_own_files_but_not_corrected_ones(capsys):
    for name in "abc":
        picture(f"in/{name}.png")
    Path("in/out/yolo").mkdir(parents=True)
    Path("in/out/yolo/a.txt").write_text("made by hand")
    assert run("in --output_dir in/out --save image,yolo") == 1
    Path("in/out/yolo/b.txt").write_text("corrected")
    capsys.readouterr()
    assert run("in --output_dir in/out --save image,yolo --score_threshold 0.99") == 1
    assert [Path(f"in/out/yolo/{name}.txt").read_text() for name in "abc"] == [
        "made by hand",
        "corrected",
        "",
    ]
    assert capsys.readouterr().err.count("was kept") == 2
    assert not Path("in/out/out").exists()


@pytest.mark.parametrize("form", ["csv", "coco", "yolo", "voc"])
def test_our_readers_read_back_what_is_written(form):
    write_model(Path("m.tflite"), class_names=NAMES)
    picture("in/day/é 1.png", paint([(1, 2, 0), (4, 0, 1)]))
    picture("in/night/é 1.png", paint([(5, 3, 2)]))
    picture("in/night/blank.png", paint([]))
    assert run("in --output_dir out --save image,json,csv,coco,yolo,voc") == 0
    dataset = load_dataset(f"out/{form}", Path("in"))
    read = [
        (Path(os.path.relpath(sample.image_path)).parent.as_posix(), dataset.class_names[class_id], box)
        for samples in dataset.splits.values()
        for sample in samples
        for class_id, box in zip(sample.class_ids, sample.boxes.astype(float).round(2).tolist(), strict=True)
    ]
    expected = [
        ("in/day", NAMES[0], RED_BOX),
        ("in/day", NAMES[1], [64, 0, 80, 16]),
        ("in/night", NAMES[2], [80, 48, 96, 64]),
    ]
    assert sorted(read) == sorted(expected)


def test_a_formula_stays_text_in_csv():
    write_model(Path("m.tflite"), class_names=NAMES)
    picture("@a.png")
    run("@a.png --output_dir out --save csv")
    (row,) = csv.DictReader(Path("out/csv/detections.csv").read_text("utf-8-sig").splitlines())
    assert (row["filename"], row["class"]) == ("'@a.png", "'=1+1")


@pytest.mark.parametrize(("flag", "ids"), [("", (139, 1)), ("--coco_ids truth.json", (7, 30))])
def test_pycocotools_loads_the_results(flag, ids):
    picture("000139.png")
    categories = [{"id": 10, "name": "blue"}, {"id": 20, "name": "green"}, {"id": 30, "name": "red"}]
    truth = {"images": [{"id": 7, "file_name": "val\\000139.png"}], "categories": categories}
    Path("truth.json").write_text(json.dumps(truth))
    assert run(f"000139.png --output_dir out --save coco {flag}") == 0
    (box,) = COCO("out/coco/annotations.json").loadRes("out/coco/results.json").anns.values()
    assert (box["image_id"], box["category_id"], box["bbox"]) == (*ids, [16, 32, 16, 16])


def test_every_frame_of_a_video_is_reported_in_order_and_drawn(capsys):
    video("clip.avi")
    assert run("clip.avi --json --output_dir out --save image,json,csv --threads 3") == 0
    lines, err = json_lines(capsys)
    seen = [(line["frame"], line["seconds"], line["detections"][0]["box"][0]) for line in lines]
    assert seen == [(number, number / 10, number % 6 * 16) for number in range(12)]
    assert "fps" in err
    assert list(map(json.loads, Path("out/json/detections.jsonl").read_text().splitlines())) == lines
    frames = frames_of("out/clip.mp4")
    assert len(frames) == 12
    assert np.abs(frames[0][17, 20:40, ::-1].mean(axis=0) - class_colour(0)).max() < 60


def test_a_truncated_video_gives_its_frames_and_an_error(capsys):
    video("clip.avi", frames=100)
    Path("clip.avi").write_bytes(Path("clip.avi").read_bytes()[: Path("clip.avi").stat().st_size // 2])
    assert run("clip.avi --json --output_dir out") == 1
    lines, err = json_lines(capsys)
    assert 30 < len(lines) == len(frames_of("out/clip.mp4")) < 60
    assert "clip.avi: truncated" in err


def test_camera_runs_never_replace_each_other(monkeypatch, capsys):
    for frames, status in ((10**9, 0), (2, 1)):
        monkeypatch.setattr(cv2, "VideoCapture", device := usb_camera(frames))
        assert run("camera --json --max_frames 3 --output_dir out --save json") == status
        lines, err = json_lines(capsys)
        assert lines[0]["detections"][0]["box"] == RED_BOX
        assert ("the camera stopped" in err) == bool(status)
        assert device.released
    assert len(written()) == 2


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_stopping_a_recording_leaves_a_playable_file(stop):
    Path("picamera2.py").write_text(
        "import signal\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it ignored\n"
        "from tests.runtime.fakes import pi_camera\n"
        "Picamera2 = pi_camera()\n"
    )
    command = [
        sys.executable,
        "-m",
        "ssd7_ffam_tf.detect",
        "--model=m.tflite",
        "picamera",
        "--output_dir=out",
        "--json",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=os.environ) as process:
        while json.loads(process.stdout.readline())["seconds"] < 0.3:
            pass
        process.send_signal(stop)
        _, err = process.communicate(timeout=60)
    assert (process.returncode, err.splitlines()[-1]) == (130, b"interrupted")
    (recording,) = Path("out").glob("*/camera.mp4")
    assert len(frames_of(recording)) >= 5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("clip.avi --save csv", "needs --output_dir"),
        ("clip.avi --output_dir out --save pdf", "expected some of"),
        ("clip.avi --output_dir out --save yolo", "is for pictures"),
        ("clip.avi camera", "only source"),
        ("clip.avi --score_threshold 50", "from 0 to 1"),
        ("a.png --output_dir out --save coco --coco_ids a.png", "not a COCO annotation file"),
    ],
)
def test_flags_that_cannot_work_are_refused(arguments, message):
    video("clip.avi")
    picture("a.png")
    with pytest.raises(InputError, match=message):
        run(arguments)


@pytest.mark.full
def test_the_window_shows_frames_until_q_is_pressed():
    """Needs xvfb and xauth."""
    video("clip.avi")
    Path("press_q.py").write_text(
        """
from PIL import ImageGrab
from ssd7_ffam_tf import detect
from ssd7_ffam_tf.runtime.window import Window

show = Window.show

def show_then_press_q(self, *arguments):
    show(self, *arguments)
    self._root.focus_force()
    self._root.update()
    self._root.winfo_pointerxy()  # waits until the display has drawn
    ImageGrab.grab().save("screen.png")
    self._root.event_generate("<Key-q>")

Window.show = show_then_press_q
raise SystemExit(detect.main(["--model=m.tflite", "clip.avi", "--show"]))
"""
    )
    assert shutil.which("xvfb-run"), "install xvfb"
    command = ["xvfb-run", "-a", sys.executable, "press_q.py"]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ, timeout=120)
    assert (done.returncode, done.stdout) == (0, "clip.avi frame 0: 1 red\nclip.avi frame 1: 1 red\n"), (
        done.stderr
    )
    assert (np.asarray(Image.open("screen.png"))[..., :3] == class_colour(0)).all(axis=2).sum() > 100
