"""What a run shows while it works: a bar on a terminal, lines in a log, and TensorBoard curves."""

import contextlib
import sys
from collections.abc import Mapping
from pathlib import Path

from tqdm import tqdm

from ssd7_ffam_tf.backend import muted, tf
from ssd7_ffam_tf.training.budget import Phase

_SECONDS_PER_LINE = 30


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


class Progress:
    def __init__(self, name: str, logs: Path, shown: bool) -> None:
        self._name = name.replace("_", "-")
        self._bar = tqdm(
            bar_format="{percentage:3.0f}%|{bar}| {desc}", disable=None if shown else True, dynamic_ncols=True
        )
        self._logs = logs
        self._writer: tf.summary.SummaryWriter | None = None
        self._score = ""
        self._last_line = -float("inf")

    def show(self, phase: Phase, row: Mapping[str, float], seconds_left: float) -> None:
        if "val_map50" in row:
            self._score = f", val mAP50 {100 * row['val_map50']:.1f}"
        minutes, seconds = divmod(round(seconds_left), 60)
        text = f"{self._name} {phase.step}/{phase.steps}, {minutes}:{seconds:02} left, loss {row['loss']:.2f}"
        if not self._bar.disable:
            self._bar.n, self._bar.total = phase.step, phase.steps
            self._bar.set_description_str(text + self._score)
        elif phase.is_over or 60 * row["minutes"] - self._last_line > _SECONDS_PER_LINE:
            self._last_line = 60 * row["minutes"]
            say(text + self._score)
        self._log(row)

    def close(self) -> None:
        self._bar.close()
        if self._writer is not None:
            with contextlib.suppress(tf.errors.OpError), muted():
                self._writer.close()

    def _log(self, row: Mapping[str, float]) -> None:
        try:
            self._writer = self._writer or tf.summary.create_file_writer(str(self._logs))
            with self._writer.as_default(step=int(row["step"])):
                for name in row.keys() - {"step"}:
                    tf.summary.scalar(name, row[name])
            self._writer.flush()
        except tf.errors.OpError as error:
            raise OSError(f"cannot write to {self._logs}: {error.message}") from error
