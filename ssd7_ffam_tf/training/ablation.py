"""An ablation: ordinary runs that differ only in their network and their seed."""

import dataclasses
import os
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import numpy as np

from ssd7_ffam_tf.backend import keras
from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.export.trained import load_trained
from ssd7_ffam_tf.metrics.speed import time_in_turn
from ssd7_ffam_tf.models.catalogue import find_architecture
from ssd7_ffam_tf.runtime.detector import Detector
from ssd7_ffam_tf.training.ablation_table import Ablation, Variant
from ssd7_ffam_tf.training.progress import say
from ssd7_ffam_tf.training.run import train
from ssd7_ffam_tf.training.settings import Settings

TIMED_RUNS = 100


def ablate(settings: Settings, seeds: Mapping[str, int]) -> Ablation:
    """Train each architecture with its count of `seeds`. Finished runs are read, and a broken one resumes."""
    if not settings.steps or settings.max_minutes:
        raise InputError("an ablation's length is given in steps, so that its runs are equal")
    if os.environ.get("TF_CONFIG"):
        raise InputError("an ablation runs on one machine; unset TF_CONFIG")
    for name in seeds:  # before hours go to the others
        network = find_architecture(name)
        network.check_size(settings.input_size or network.default_input_size)

    def folder(name: str, seed: int) -> Path:
        # An extended run has had another schedule than a fresh one, so each length has its own folder.
        return settings.folder / f"{settings.steps}_steps" / f"{name}_seed{seed}"

    runs = [(name, seed) for name, count in seeds.items() for seed in range(count)]
    summaries: dict[str, list[dict]] = {name: [] for name in seeds}
    for number, (name, seed) in enumerate(runs, 1):
        say(f"run {number} of {len(runs)}: {name}, seed {seed}")
        summary = train(
            dataclasses.replace(settings, architecture=name, seed=seed, run_dir=folder(name, seed))
        )
        assert summary  # only a cluster's other workers have none
        summaries[name].append(summary)
        keras.backend.clear_session()

    timings = time_in_turn({name: _inference(folder(name, 0)) for name in seeds}, TIMED_RUNS)
    split = "test" if settings.score_test else summaries[runs[0][0]][0]["chosen_on"]
    variants = []
    for name, own in summaries.items():
        scores = [summary["scores"][split][summary["kept"]] for summary in own]
        weights = load_trained(folder(name, 0)).float_weights
        variants.append(
            Variant(
                architecture=name,
                input_size=own[0]["plan"]["input"],
                map50=tuple(each["map50"] for each in scores),
                map50_95=tuple(each["map50_95"] for each in scores),
                parameters=sum(value.size for key, value in weights.items() if "/moving_" not in key),
                model_bytes=own[0]["model_bytes"],
                median_ms=timings[name].median_ms,
            )
        )
    return Ablation(settings.data_name, split, settings.recipe, settings.steps, tuple(variants))


def _inference(run_dir: Path) -> Callable[[], object]:
    detector = Detector(run_dir, threads=1, tile="off")
    width, height = detector.spec.input_size
    return partial(detector.invoke, np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8))
