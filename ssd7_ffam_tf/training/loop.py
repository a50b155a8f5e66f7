"""The one training loop, for every recipe and for both phases."""

import contextlib
import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ssd7_ffam_tf.archive import Arrays
from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.files import write_atomically
from ssd7_ffam_tf.metrics import Scores
from ssd7_ffam_tf.training.budget import FEWEST_STEPS, Clock
from ssd7_ffam_tf.training.checkpoint import FLOAT, QAT, Checkpoint
from ssd7_ffam_tf.training.cluster import Cluster
from ssd7_ffam_tf.training.folder import CHECKPOINT, LOGS
from ssd7_ffam_tf.training.overfitting import consider, next_mark
from ssd7_ffam_tf.training.progress import Progress
from ssd7_ffam_tf.training.trainer import Trainer, averaged_weights

SECONDS_PER_CHECKPOINT = 20
SECONDS_PER_ROUND = 2
VALIDATION_SHARE = 0.02  # of the time
SETTLING_SHARE = 0.25  # of a phase's time, in which its step count follows the measured speed either way


@dataclass(frozen=True)
class Loop:
    cluster: Cluster
    folder: Path
    checkpoint: Checkpoint
    clock: Clock

    def run(
        self,
        name: str,
        trainer: Trainer,
        rate: Callable[[int, int], float],
        most_steps: float,
        deadline: float,
        validate: Callable[[Arrays], Scores] | None = None,
    ) -> None:
        """Train in short rounds until `most_steps`, or as many steps as end at `deadline` on the clock."""
        phase = self.checkpoint.phases[name]
        if name in self.checkpoint.states:
            trainer.restore(self.checkpoint.states[name])
        earlier = self.checkpoint.phases[FLOAT].step if name == QAT else 0
        # Until the speed is known, a new run warms up and an extended one keeps its low rate.
        guess = phase.step + FEWEST_STEPS if phase.step else 1000 * FEWEST_STEPS
        phase.steps = phase.steps or int(most_steps if math.isfinite(most_steps) else guess)
        # The first round is slowed by tracing, so speed is measured from its end.
        count, first_step, first_time, pace = 1, 0, 0.0, 0.0
        next_save = next_validation = self.clock() + SECONDS_PER_CHECKPOINT

        with contextlib.closing(Progress(name, self.folder / LOGS, self.cluster.is_chief)) as progress:
            while not phase.is_over:
                mark = next_mark(phase.step)
                steps = range(phase.step, min(phase.step + count, phase.steps, mark))
                rates = [rate(step, phase.steps) for step in steps]
                loss = trainer.train(earlier + phase.step, rates)
                phase.step += len(rates)
                if not math.isfinite(loss):
                    raise InputError(
                        f"the loss became NaN by step {earlier + phase.step}, so training stopped; "
                        "start again with --overwrite and a lower --learning_rate"
                    )
                if first_step:
                    pace = (self.clock() - first_time) / (phase.step - first_step)
                    phase.fit(most_steps, deadline - self.clock(), pace)
                    if self.clock() - first_time > SETTLING_SHARE * (deadline - first_time):
                        phase.planned = phase.planned or phase.steps
                    left = deadline - self.clock()
                    count = max(1, round(min(SECONDS_PER_ROUND, left / 4) / pace))
                else:
                    count, first_step, first_time = 4, phase.step, self.clock()
                phase.steps, count = json.loads(self.cluster.share(json.dumps([phase.steps, count]).encode()))
                is_candidate = phase.step == mark or phase.is_over
                if not self.cluster.is_chief or (phase.step == first_step and not is_candidate):
                    continue

                row = {"step": earlier + phase.step, "loss": loss, "learning_rate": rates[-1]}
                if validate and (is_candidate or self.clock() > next_validation):
                    before = self.clock()
                    weights = averaged_weights(trainer.state())
                    scores = validate(weights)
                    if is_candidate:
                        consider(self.checkpoint, phase.step, weights, scores, phase.is_over)
                    row |= {"val_map50": scores.map50, "val_map50_95": scores.map50_95}
                    next_validation = before + max(
                        SECONDS_PER_CHECKPOINT, (self.clock() - before) / VALIDATION_SHARE
                    )
                row["minutes"] = self.clock() / 60
                self.checkpoint.history.append(row)
                progress.show(phase, row, (phase.steps - phase.step) * pace)
                if self.clock() > next_save or phase.is_over:
                    self.checkpoint.states[name] = trainer.state()
                    self.save()
                    next_save = self.clock() + SECONDS_PER_CHECKPOINT

    def save(self) -> None:
        self.checkpoint.seconds = self.clock()
        write_atomically(self.folder / CHECKPOINT, self.checkpoint.to_bytes())

    def follow_chief(self) -> None:
        """Give every worker the chief's state, so that they need no shared disk."""
        shared = Checkpoint.from_bytes(self.cluster.share(self.checkpoint.to_bytes()), "the chief")
        vars(self.checkpoint).update(vars(shared))
