import runpy
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import cv2
import pytest

from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.runtime import cameras
from ssd7_ffam_tf.runtime.cameras import Camera
from ssd7_ffam_tf.runtime.video import VideoReader, VideoWriter
from tests.runtime.fakes import RED_CELL, pi_camera, usb_camera, write_model


def test_a_slow_consumer_gets_the_newest_frame_and_then_the_bad_news(monkeypatch):
    monkeypatch.setattr(cv2, "VideoCapture", device := usb_camera(frames=20))
    with Camera("camera:2") as camera:
        while not device.released:
            time.sleep(0.01)
        frames = iter(camera)
        newest = next(frames)
        with pytest.raises(InputError, match="camera:2: the camera stopped"):
            next(frames)
    assert (newest.number, device.device) == (19, 2)
    assert (newest.pixels == RED_CELL).all()


def test_a_camera_that_hangs_is_given_up(monkeypatch):
    device, woken = usb_camera(), threading.Event()
    device.read = lambda self: (not woken.wait(), None)
    monkeypatch.setattr(cv2, "VideoCapture", device)
    monkeypatch.setattr(cameras, "PATIENCE_SECONDS", 0.05)
    with pytest.raises(InputError, match="stopped sending"), Camera("/dev/video1") as camera:
        next(iter(camera))
    woken.set()


def test_the_sample_runs_until_the_pi_camera_goes_away(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "picamera2", SimpleNamespace(Picamera2=(device := pi_camera(frames=9))))
    monkeypatch.setattr(sys, "argv", ["watch.py", str(write_model(tmp_path / "m.tflite"))])
    with pytest.raises(SystemExit, match="1"):
        runpy.run_path(str(Path(__file__).parents[2] / "tflite/raspberry_pi/watch.py"), run_name="__main__")
    out, err = capsys.readouterr()
    assert [line.partition(": ")[2] for line in out.splitlines()] == ["{'red': 1}"]
    assert "picamera: the camera stopped" in err
    assert device.closed


@pytest.mark.parametrize(
    ("name", "module", "advice"),
    [
        ("picamera", None, "apt install python3-picamera2"),
        ("picamera:1", SimpleNamespace(Picamera2=pi_camera()), "--list-cameras"),
        ("camera", None, "plugged in"),
    ],
)
def test_a_missing_camera_gets_advice(monkeypatch, name, module, advice):
    monkeypatch.setitem(sys.modules, "picamera2", module)
    monkeypatch.setattr(cv2, "VideoCapture", usb_camera(frames=0))
    with pytest.raises(InputError, match=advice):
        Camera(name)


@pytest.mark.parametrize("camera_rate", [4, 64])
def test_a_recording_plays_at_the_true_speed(tmp_path, camera_rate):
    with VideoWriter(tmp_path / "a.mp4", rate=10) as writer:
        for number in range(2 * camera_rate + 1):
            writer.write(RED_CELL, number / camera_rate)
    with VideoReader(str(tmp_path / "a.mp4")) as reader:
        assert [frame.seconds for frame in reader] == pytest.approx([n / 10 for n in range(21)])
