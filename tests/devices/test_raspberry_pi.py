"""The plain install as a Raspberry Pi gets it. The Pi is QEMU's Cortex-A72 with Debian's Python and NumPy."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from ssd7_ffam_tf import detect
from ssd7_ffam_tf.runtime.video import VideoReader, VideoWriter
from tests.export.colour_model import paint
from tests.runtime.fakes import write_model

pytestmark = pytest.mark.full

ROOT = Path(__file__).parents[2]
SYSTEM = ROOT / ".tools/aarch64"
BOOKWORM_NUMPY = "1.24.2"


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=900, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def pip(*arguments):
    return run(sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check", *arguments)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    # From a copy, so that no earlier build's files get in.
    litter = shutil.ignore_patterns(".*", "build", "runs", "*.egg-info", "__pycache__")
    shutil.copytree(ROOT, folder / "source", ignore=litter)
    pip("wheel", "--no-deps", "--wheel-dir", folder, folder / "source")
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def on_pi(wheel, tmp_path_factory):
    """Runs the installed `ssd7-ffam detect` and gives its standard output."""
    run("sh", ROOT / "tests/devices/setup_aarch64.sh")
    site = tmp_path_factory.mktemp("site")
    tags = [f"--platform=manylinux{glibc}_aarch64" for glibc in ("_2_28", "_2_27", "2014")]
    for_pi = [*tags, "--python-version=3.11", "--only-binary=:all:"]
    pip("install", "--target", site, *for_pi, wheel, f"numpy=={BOOKWORM_NUMPY}")
    shutil.rmtree(site / "numpy")  # Debian's own takes its place
    libraries = SYSTEM / "usr/lib/aarch64-linux-gnu"
    # The unpacked system has none of the links that choose a BLAS.
    python = ["qemu-aarch64", "-cpu", "cortex-a72", "-L", SYSTEM]
    python += ["-E", f"LD_LIBRARY_PATH={libraries}/blas:{libraries}/lapack", "-E", f"PYTHONPATH={site}"]
    python += [SYSTEM / "usr/bin/python3.11"]
    about = "import numpy, platform; print(platform.machine(), numpy.__version__)"
    assert run(*python, "-c", about, cwd=site).stdout.split() == ["aarch64", BOOKWORM_NUMPY]
    return lambda *arguments: run(*python, site / "bin/ssd7-ffam", "detect", *arguments, cwd=site).stdout


def assert_same_as_here(on_pi, capsys, arguments, pi_only=()):
    assert detect.main([*map(str, arguments), "--json"]) == 0
    here = [json.loads(line)["detections"] for line in capsys.readouterr().out.splitlines()]
    there = [json.loads(line)["detections"] for line in on_pi(*arguments, "--json", *pi_only).splitlines()]
    assert all(here)
    for ours, theirs in zip(here, there, strict=True):
        assert [found["class_name"] for found in theirs] == [found["class_name"] for found in ours]
        for key, tolerance in (("box", 0.05), ("score", 0.001)):
            expected = np.array([found[key] for found in ours])
            assert np.array([found[key] for found in theirs]) == pytest.approx(expected, abs=tolerance)


def test_pictures_tiles_and_video_give_what_x86_gives(on_pi, tmp_path, capsys):
    model = write_model(tmp_path / "m.tflite", offsets=(1, -2, 1, 2), fixed_scale=True)
    inputs = tmp_path / "in"
    inputs.mkdir()
    Image.fromarray(paint([(1, 2, 0), (4, 0, 1)])).resize((110, 73)).save(inputs / "a.jpg")
    Image.fromarray(paint([(1, 1, 2), (19, 11, 0)], 320, 192)).save(inputs / "scene.png")
    with VideoWriter(inputs / "clip.mp4", 10) as writer:
        for column in range(4):
            writer.write(paint([(column, 1, 1)]))
    saving = ["--output_dir", tmp_path / "out", "--save=image,json,csv,coco,yolo,voc"]
    assert_same_as_here(on_pi, capsys, ["--model", model, inputs], saving)
    with VideoReader(str(tmp_path / "out/clip.mp4")) as reader:
        assert len(list(reader)) == 4


def test_the_released_model_gives_what_x86_gives(on_pi, shared_data, capsys):
    pictures = sorted(shared_data.glob("nwpu/positive image set/*1.jpg"))[::13]
    assert_same_as_here(on_pi, capsys, ["--model", "nwpu", *pictures])


def test_installing_leaves_an_old_numpy_in_place(wheel, tmp_path):
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path)
    inside = ["--python", tmp_path / "bin/python", "install"]
    pip(*inside, "--no-compile", f"numpy=={BOOKWORM_NUMPY}")
    plan = json.loads(pip(*inside, "--dry-run", "--report=-", wheel).stdout)
    names = {entry["metadata"]["name"] for entry in plan["install"]}
    assert "ai-edge-litert" in names
    assert not names & {"numpy", "tensorflow"}


def test_systemd_accepts_the_unit(tmp_path):
    command = tmp_path / "ssd7-ffam/bin/ssd7-ffam"
    command.parent.mkdir(parents=True)
    command.touch(0o755)
    unit = ROOT / "tflite/raspberry_pi/ssd7-ffam.service"
    user = {"HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path), "PATH": "/usr/bin:/bin"}
    # A misspelt setting is only a warning.
    assert unit.name not in run("systemd-analyze", "--user", "verify", unit, env=user).stderr
