"""A run's folder: one process at a time, and nothing of another's overwritten."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import filelock

from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.export.trained import METRICS_FILE, WEIGHTS_FILE

CHECKPOINT = "checkpoint.npz"
MODEL, LABELS, REPORT = "model.tflite", "labels.txt", "report.html"
RESULTS = (MODEL, LABELS, REPORT, METRICS_FILE, WEIGHTS_FILE)
LOGS = "tensorboard"


@contextlib.contextmanager
def claim(folder: Path, overwrite: bool) -> Iterator[bytes]:
    """Hold the folder, and give the checkpoint that is in it, or no bytes."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"--run_dir {folder} is a file")
    folder.mkdir(parents=True, exist_ok=True)
    # The system frees this lock when its process dies, however it dies.
    lock = filelock.FileLock(folder / ".lock", blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(
            f"another process is training in {folder}; stop it, or choose another --run_dir"
        ) from None
    try:
        resumes = (folder / CHECKPOINT).exists()
        in_the_way = [name for name in RESULTS if (folder / name).exists()]
        if in_the_way and not (resumes or overwrite):
            raise InputError(
                f"{folder} holds {', '.join(in_the_way)}; choose another --run_dir, or pass --overwrite"
            )
        content = (folder / CHECKPOINT).read_bytes() if resumes else b""
        if resumes and not (content or overwrite):
            raise InputError(f"{folder / CHECKPOINT} is empty; pass --overwrite to start again")
        yield content
    finally:
        lock.release()


def clear_logs(folder: Path) -> None:
    for events in (folder / LOGS).glob("events.out.tfevents.*"):
        events.unlink()
