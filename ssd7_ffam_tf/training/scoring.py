"""Scoring a run's float and int8 models on the same pictures."""

import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ssd7_ffam_tf import metrics
from ssd7_ffam_tf.archive import Arrays
from ssd7_ffam_tf.backend import tf
from ssd7_ffam_tf.datasets.records import Sample
from ssd7_ffam_tf.metrics.evaluation import SCORING_THRESHOLD
from ssd7_ffam_tf.models.assembly import build_for
from ssd7_ffam_tf.models.blocks import normalise
from ssd7_ffam_tf.models.weights import fold_batch_norm, set_weights
from ssd7_ffam_tf.runtime.decoding import Decoder
from ssd7_ffam_tf.runtime.detections import Detections
from ssd7_ffam_tf.runtime.letterbox import load_input
from ssd7_ffam_tf.runtime.parallel import map_pictures
from ssd7_ffam_tf.runtime.spec import ModelSpec


@dataclass(frozen=True)
class Scored:
    scores: metrics.Scores
    detections: list[Detections]


class FloatScorer:
    """Runs float weights at the full input size, through the decoder that `Detector` uses."""

    def __init__(self, spec: ModelSpec) -> None:
        self._model, self.spec = build_for(spec, folded=True)
        self._forward = tf.function(lambda pixels: self._model(normalise(pixels)), autograph=False)
        self._decoder = Decoder(self.spec)

    def __call__(self, weights: Arrays, samples: Sequence[Sample]) -> metrics.Scores:
        set_weights(self._model, fold_batch_norm(weights))
        detections = list(map_pictures(self._detect, samples, lambda sample: sample.size))
        return metrics.score(samples, detections, self.spec.class_names)

    def seconds_per_picture(self, samples: Sequence[Sample]) -> float:
        self._detect(samples[0])  # traces the model
        before = time.monotonic()
        for sample in samples:
            self._detect(sample)
        return (time.monotonic() - before) / len(samples)

    def _detect(self, sample: Sample) -> Detections:
        pixels, placement = load_input(sample.image_path, self.spec)
        logits, offsets = (head.numpy()[0] for head in self._forward(pixels[None]))
        return self._decoder.detect(logits, offsets, placement, SCORING_THRESHOLD)


def score_file(content: bytes, samples: Sequence[Sample], class_names: Sequence[str]) -> Scored:
    """Score a .tflite's bytes as `evaluate` would score the file."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.tflite")
        path.write_bytes(content)
        detections = metrics.detect_all(path, samples)
    return Scored(metrics.score(samples, detections, class_names), detections)
