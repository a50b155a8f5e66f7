"""Real processes, really killed."""

import resource
import signal
import subprocess
import sys
import time

import pytest

from ssd7_ffam_tf.training.checkpoint import FLOAT, QAT, Checkpoint

pytestmark = pytest.mark.full

# The command as it is, but saving after every step or two, so that kills land in saves too.
EAGER_TRAIN = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
from ssd7_ffam_tf import cli, train
from ssd7_ffam_tf.training import loop
loop.SECONDS_PER_CHECKPOINT, loop.SECONDS_PER_ROUND = 0, 0.02
cli.run(train.main)
"""


def start(scenes, folder, **options):
    flags = [f"--data={scenes}", f"--run_dir={folder}", "--steps=120", "--qat_steps=80", "--size=micro"]
    command = [sys.executable, "-c", EAGER_TRAIN, *flags, "--batch_size=4"]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options)


def saved_step(folder, phase):
    path = folder / "checkpoint.npz"
    return Checkpoint.from_bytes(path.read_bytes(), path).phases[phase].step if path.exists() else 0


def stop_when(process, signal_number, condition):
    while not condition():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.001)
    process.send_signal(signal_number)
    return process.communicate()[1], process.returncode


def test_an_interrupted_run_ends_with_the_model_of_an_unbroken_one(scenes, tmp_path):
    unbroken, broken = tmp_path / "unbroken", tmp_path / "broken"
    reference = start(scenes, unbroken)

    log, status = stop_when(start(scenes, broken), signal.SIGINT, lambda: saved_step(broken, FLOAT) > 10)
    assert (status, "Traceback" in log) == (130, False)

    # A limit on file size fails a write just as a full disk does.
    step = saved_step(broken, FLOAT)
    full = start(
        scenes, broken, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))
    )
    log = full.communicate()[1]
    assert (full.returncode, "Traceback" in log, "checkpoint.npz" in log) == (1, False, True)
    assert saved_step(broken, FLOAT) == step

    saving = (broken / ".checkpoint.npz.partial").exists
    for moment in (saving, lambda: saved_step(broken, QAT) > 5):
        log, status = stop_when(start(scenes, broken), signal.SIGKILL, moment)
        assert (status, "resuming" in log) == (-signal.SIGKILL, True)

    for process in (start(scenes, broken), reference):
        log = process.communicate()[1]
        assert process.returncode == 0, log
    for name in ("model.tflite", "weights.npz"):
        assert (broken / name).read_bytes() == (unbroken / name).read_bytes()
