import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from ssd7_ffam_tf import Detector

pytestmark = pytest.mark.full
SCRIPT = Path(__file__).with_name("distributed_steps.py")


def two_workers():
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        cluster = {"worker": [f"127.0.0.1:{server.getsockname()[1]}" for server in (first, second)]}
    return [json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}}) for index in (0, 1)]


def run_together(*jobs):
    """Each job is a TF_CONFIG and Python's arguments."""
    processes = [
        subprocess.Popen(
            [sys.executable, *arguments],
            env=os.environ | {"TF_CONFIG": config, "PYTHONPATH": str(SCRIPT.parents[2])},
            stdout=subprocess.PIPE,
            text=True,
        )
        for config, *arguments in jobs
    ]
    try:
        outputs = [process.communicate(timeout=400)[0] for process in processes]
    finally:
        for process in processes:
            process.kill()
    assert [process.returncode for process in processes] == [0] * len(jobs)
    return outputs


def test_devices_and_workers_make_the_update_of_one_process(scenes, tmp_path):
    jobs = list(zip(["{}", "{}", *two_workers()], ["one", "devices", "workers", "workers"], strict=True))
    run_together(
        *[(config, SCRIPT, mode, scenes, tmp_path / f"{n}.npy") for n, (config, mode) in enumerate(jobs)]
    )
    alone, *others = (np.load(tmp_path / f"{n}.npy") for n in range(len(jobs)))
    for update in others:
        assert np.linalg.norm(update - alone) < 1e-3 * np.linalg.norm(alone)


def test_two_workers_train_and_resume_and_only_the_chief_writes(scenes, tmp_path):
    command = ["-m", "ssd7_ffam_tf.train", f"--data={scenes}", "--size=micro", "--max_minutes=9"]
    for steps in (20, 30):
        configs = enumerate(two_workers())
        outputs = run_together(
            *[(c, *command, f"--steps={steps}", f"--run_dir={tmp_path / str(n)}") for n, c in configs]
        )
        assert [bool(output) for output in outputs] == [True, False]
        assert json.loads((tmp_path / "0" / "metrics.json").read_text())["steps"] == steps
    assert [path.name for path in tmp_path.iterdir()] == ["0"]
    assert len(Detector(tmp_path / "0").class_names) == 3
