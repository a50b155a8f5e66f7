"""A whole run: float training, quantization-aware training, conversion and scoring."""

import contextlib
import dataclasses
import json
import math
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ssd7_ffam_tf.backend import keras
from ssd7_ffam_tf.datasets import load_dataset
from ssd7_ffam_tf.datasets.pieces import cut, piece_side
from ssd7_ffam_tf.datasets.records import Dataset, Sample
from ssd7_ffam_tf.datasets.sizing import fit_scales
from ssd7_ffam_tf.datasets.subsets import spread
from ssd7_ffam_tf.datasets.summary import short_summary
from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.export.checking import BrokenModelError
from ssd7_ffam_tf.export.quantization import calibrate, quantized
from ssd7_ffam_tf.export.rounding import with_rounded_kernels
from ssd7_ffam_tf.export.trained import METRICS_FILE, TrainedModel
from ssd7_ffam_tf.models.assembly import build_for
from ssd7_ffam_tf.models.weights import fold_batch_norm, set_weights
from ssd7_ffam_tf.training import folder as files
from ssd7_ffam_tf.training.beginning import begun, resumed
from ssd7_ffam_tf.training.budget import QAT_SHARE, Clock
from ssd7_ffam_tf.training.checkpoint import BEST, FLOAT, QAT, ROUNDED, fingerprint
from ssd7_ffam_tf.training.cluster import Cluster
from ssd7_ffam_tf.training.loop import Loop
from ssd7_ffam_tf.training.optimizers import Adam
from ssd7_ffam_tf.training.pictures import PicturePool
from ssd7_ffam_tf.training.pipeline import Augmentation, Batches
from ssd7_ffam_tf.training.precision import quickest_precision
from ssd7_ffam_tf.training.progress import say
from ssd7_ffam_tf.training.recipes import RECIPES, flat_then_linear
from ssd7_ffam_tf.training.recolouring import recoloured
from ssd7_ffam_tf.training.results import POST_TRAINING, Candidate, Splits, write_results
from ssd7_ffam_tf.training.scoring import FloatScorer
from ssd7_ffam_tf.training.settings import Settings
from ssd7_ffam_tf.training.start import start
from ssd7_ffam_tf.training.trainer import Trainer, averaged_weights

WATCHED_PICTURES, SCORED_PICTURES = 80, 400  # of val: during training, and at its end
MILD_SHARE = 0.2  # of the float steps: the last, which see crops much like the pictures at inference
CALIBRATION_BATCHES = 8
QAT_LEARNING_RATE = 4e-5


def train(settings: Settings, started: float | None = None) -> dict[str, Any] | None:
    """Start or resume a run, and give its metrics.json; workers other than the chief give None.

    `max_minutes` counts from `started`, a `time.monotonic()`.
    """
    clock = Clock(started or time.monotonic())
    cluster = Cluster()
    dataset = load_dataset(settings.data, settings.images)
    if not _has_boxes(_trained_samples(settings, dataset)):
        raise InputError(f"{settings.data} has no labelled box to train on")
    data = fingerprint(dataset.class_names, dataset.splits["train"], dataset.splits["val"])

    with contextlib.ExitStack() as held:
        stored = (
            held.enter_context(files.claim(settings.folder, settings.overwrite)) if cluster.is_chief else b""
        )
        # A given input or another recipe asks for whole pictures.
        side = (
            None
            if settings.input_size or settings.recipe != "tuned"
            else piece_side(_trained_samples(settings, dataset))
        )
        if side:
            say(f"the objects are too small for whole pictures: cutting them into {side}x{side} pieces")
            dataset = _in_pieces(
                dataset, side, Path(held.enter_context(tempfile.TemporaryDirectory())), settings
            )
        samples, splits = _trained_samples(settings, dataset), _scored_splits(settings, dataset)

        checkpoint = resumed(settings, data, len(samples), cluster.share(stored))
        if not checkpoint:
            checkpoint = begun(settings, data, samples, dataset.class_names, cluster.replicas, bool(side))
        if checkpoint.plan.batch_size % cluster.replicas:
            raise InputError(f"--batch_size must be a multiple of the {cluster.replicas} replicas")
        if checkpoint.finished:
            summary = _finished_summary(settings) if cluster.is_chief else None
            if cluster.share(b"finished" if summary else b""):
                say(f"{settings.folder} is finished: more --max_minutes extend it; --overwrite restarts it")
                return summary
        say(short_summary(dataset, checkpoint.plan.spec.input_size))
        chosen = checkpoint.plan.describe() | {
            "device": cluster.describe(),
            "length": checkpoint.budget.describe(),
        }
        say("; ".join(f"{name} {value}" for name, value in chosen.items()))
        loop = Loop(cluster, settings.folder, checkpoint, clock)
        return _Run(settings, loop, samples, splits).finish(dataset)


def _trained_samples(settings: Settings, dataset: Dataset) -> Sequence[Sample]:
    return dataset.splits["train"] + (dataset.splits["val"] if settings.train_on_val else ())


def _in_pieces(dataset: Dataset, side: int, folder: Path, settings: Settings) -> Dataset:
    used = dict(dataset.splits) | ({} if settings.score_test else {"test": ()})
    return dataclasses.replace(dataset, splits={name: cut(used[name], side, folder / name) for name in used})


def _has_boxes(samples: Sequence[Sample]) -> bool:
    return any((~sample.difficult).any() for sample in samples)


def _scored_splits(settings: Settings, dataset: Dataset) -> Splits:
    held_out = "val" if _has_boxes(dataset.splits["val"]) else "train"
    if held_out == "train" or settings.train_on_val:
        say("no labelled picture is held out for validation, so its scores will flatter the model")
    splits = {held_out: spread(dataset.splits[held_out], SCORED_PICTURES)}
    if settings.score_test:
        if not _has_boxes(dataset.splits["test"]):
            raise InputError(f"--score_test: {settings.data} has no labelled box in a test split")
        splits["test"] = dataset.splits["test"]
    return splits


def _finished_summary(settings: Settings) -> dict[str, Any] | None:
    """A finished run's metrics, unless a file or a score that is asked for is missing."""
    if not all((settings.folder / name).exists() for name in files.RESULTS):
        return None
    with contextlib.suppress(ValueError, KeyError):
        summary = json.loads((settings.folder / METRICS_FILE).read_bytes())
        if "test" in summary["scores"] or not settings.score_test:
            return summary
    return None


class _Run:
    def __init__(self, settings: Settings, loop: Loop, samples: Sequence[Sample], splits: Splits) -> None:
        self._settings, self._loop, self._splits = settings, loop, splits
        self._checkpoint, self._cluster, self._clock = loop.checkpoint, loop.cluster, loop.clock
        self._plan = plan = loop.checkpoint.plan
        self._recipe = recipe = RECIPES[settings.recipe]
        pool = PicturePool(
            samples,
            lambda s: fit_scales(s.size, plan.spec.input_size, plan.spec.resize == "stretch"),
            recipe.picture_detail,
            recipe.on_crops,
        )
        pool.preload(sum(phase.step for phase in loop.checkpoint.phases.values()))
        crops = (plan.crop_size, settings.overhead, settings.mirror)
        self._strong = recoloured(recipe.augmentation(*crops), settings.recolour)
        self._mild = recipe.last_augmentation(*crops)
        self._batches = Batches(pool, self._augmentation_at, plan.crop_size, plan.batch_size, settings.seed)
        keras.utils.set_random_seed(settings.seed)
        self._score_float = FloatScorer(plan.spec)

    def finish(self, dataset: Dataset) -> dict[str, Any] | None:
        checkpoint = self._checkpoint
        if checkpoint.seconds:
            say(f"resuming after step {sum(phase.step for phase in checkpoint.phases.values())}")
            self._clock.set(checkpoint.seconds)
        if not checkpoint.phases[FLOAT].is_over:
            self._train_float()
        if not self._cluster.is_chief:
            self._train_quantized(0)
            return None

        if BEST in checkpoint.states:
            say(f"val was better at step {checkpoint.best_step}, so those weights are used")
        say("quantizing")
        weights = checkpoint.float_weights()
        if ROUNDED not in checkpoint.states:
            self._calibrate(fold_batch_norm(weights))
        trained = TrainedModel(self._score_float.spec, weights, checkpoint.states[ROUNDED], checkpoint.ranges)
        float_scores = {name: self._score_float(weights, samples) for name, samples in self._splits.items()}
        before = self._clock()
        candidates = self._converted(POST_TRAINING, trained, is_last_hope=False)
        # What is left after this phase is one more conversion, and the report.
        self._train_quantized(checkpoint.budget.seconds - 1.5 * (self._clock() - before) - 3)
        trained = dataclasses.replace(trained, folded_weights=averaged_weights(checkpoint.states[QAT]))
        candidates |= self._converted(QAT, trained, is_last_hope=not candidates)

        summary = write_results(
            self._settings, checkpoint, self._splits, float_scores, candidates, dataset.problems, self._clock
        )
        checkpoint.finished = True
        self._loop.save()
        return summary

    def _augmentation_at(self, step: int) -> Augmentation:
        float_steps = self._checkpoint.phases[FLOAT].steps
        return self._mild if 0 < float_steps * (1 - MILD_SHARE) <= step else self._strong

    def _converted(self, name: str, trained: TrainedModel, is_last_hope: bool) -> dict[str, Candidate]:
        try:
            return {name: Candidate.make(trained, self._splits)}
        except BrokenModelError as error:
            if is_last_hope:
                raise
            say(f"{name.replace('_', '-')}: {error}")
            return {}

    def _train_float(self) -> None:
        recipe, budget = self._recipe, self._checkpoint.budget
        before = self._clock()
        # Workers may have different processors, and must all build the same graph.
        low_precision = recipe.low_precision and self._cluster.replicas == 1
        with self._cluster.strategy.scope(), quickest_precision(low_precision):
            model, spec = build_for(self._plan.spec, self._plan.crop_size)
        building = self._clock() - before
        resuming = FLOAT in self._checkpoint.states
        optimizer = start(model, self._plan, self._settings, self._batches, resuming)
        # Only now, as a command that is refused must leave an earlier run's logs.
        if self._cluster.is_chief and not resuming:
            files.clear_logs(self._settings.folder)
        trainer = Trainer(
            self._cluster,
            model,
            spec.levels,
            recipe.loss,
            optimizer,
            self._batches,
            recipe.averaged_share,
        )
        watched = spread(next(iter(self._splits.values())), WATCHED_PICTURES)
        deadline = budget.seconds * (1 - QAT_SHARE) - self._finishing_seconds(building)
        if not resuming and deadline - self._clock() < budget.seconds / 4 < math.inf:
            minutes = (budget.seconds - deadline + self._clock()) / 60
            say(
                f"warning: loading, converting and scoring take about {minutes:.1f} minutes, which leaves "
                "little for training; the same command with more --max_minutes extends the run"
            )
        self._loop.run(
            FLOAT,
            trainer,
            lambda step, steps: self._plan.learning_rate * recipe.schedule(step, steps),
            budget.steps or math.inf,
            deadline,
            lambda weights: self._score_float(weights, watched),
        )

    def _finishing_seconds(self, building: float) -> float:
        """An estimate, from this machine's time to build a model and to score a picture."""
        per_picture = self._score_float.seconds_per_picture(spread(next(iter(self._splits.values())), 4))
        return 30 * building + 1.5 * per_picture * sum(map(len, self._splits.values()))

    def _calibrate(self, folded: dict) -> None:
        checkpoint = self._checkpoint
        model, spec = build_for(self._plan.spec, self._plan.crop_size, folded=True)
        set_weights(model, folded)
        step = checkpoint.phases[FLOAT].step
        # The ranges must also hold for pictures that are unlike the training set's.
        varied = dataclasses.replace(self._batches, augmentation_at=lambda _: self._strong)
        batches = [varied.make(step + later).pixels for later in range(CALIBRATION_BATCHES)]
        checkpoint.ranges = checkpoint.ranges or calibrate(model, batches, spec.score_activation)
        checkpoint.states[ROUNDED] = with_rounded_kernels(model, batches)

    def _train_quantized(self, deadline: float) -> None:
        self._loop.follow_chief()
        checkpoint = self._checkpoint
        if checkpoint.phases[QAT].is_over:
            return
        with self._cluster.strategy.scope():
            folded, spec = build_for(self._plan.spec, self._plan.crop_size, folded=True)
            set_weights(folded, checkpoint.states[ROUNDED])
            model = quantized(folded, checkpoint.ranges)
        trainer = Trainer(self._cluster, model, spec.levels, self._recipe.loss, Adam, self._batches, 0)
        self._loop.run(
            QAT,
            trainer,
            lambda step, steps: QAT_LEARNING_RATE * flat_then_linear(step, steps),
            checkpoint.budget.most_qat_steps,
            deadline,
        )
