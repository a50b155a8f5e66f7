"""Where a command starts: from the folder's checkpoint, or from a new one."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace

from ssd7_ffam_tf.datasets.records import Sample
from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.training.budget import Budget, default_minutes
from ssd7_ffam_tf.training.checkpoint import Checkpoint
from ssd7_ffam_tf.training.fine_tuning import load_parent
from ssd7_ffam_tf.training.folder import CHECKPOINT
from ssd7_ffam_tf.training.plan import make_plan
from ssd7_ffam_tf.training.settings import Settings
from ssd7_ffam_tf.training.symmetry import cycles_of


def resumed(settings: Settings, data: str, pictures: int, stored: bytes) -> Checkpoint | None:
    """The stored run, if this command carries it on. `data` is the data's fingerprint."""
    path, budget = settings.folder / CHECKPOINT, _budget(settings, pictures)
    if settings.overwrite:
        # Repeating an interrupted command resumes it, even if it had --overwrite.
        with contextlib.suppress(InputError):
            checkpoint = Checkpoint.from_bytes(stored, path)
            if checkpoint.is_unfinished_start_of(settings.identity(), data, budget):
                return checkpoint
        return None
    if not stored:
        return None
    checkpoint = Checkpoint.from_bytes(stored, path)
    has_length = settings.max_minutes or settings.steps or settings.qat_steps
    checkpoint.carry_on(settings.identity(), data, budget if has_length else checkpoint.budget)
    return checkpoint


def begun(
    settings: Settings,
    data: str,
    samples: Sequence[Sample],
    class_names: Sequence[str],
    replicas: int,
    on_pieces: bool,
) -> Checkpoint:
    parent = load_parent(settings.init_from) if settings.init_from else None
    plan = make_plan(settings, samples, class_names, parent.spec if parent else None, replicas, on_pieces)
    if parent and (cycles := cycles_of(parent.float_weights)):
        plan = replace(plan, turn_cycles=cycles, inherits_ties=True)
    return Checkpoint(settings.identity(), data, plan, _budget(settings, len(samples)))


def _budget(settings: Settings, pictures: int) -> Budget:
    minutes = settings.max_minutes or (None if settings.steps else default_minutes(pictures))
    return Budget(minutes, settings.steps, settings.qat_steps)
