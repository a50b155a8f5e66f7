"""Running a model file on labelled pictures."""

from collections.abc import Sequence
from pathlib import Path

from ssd7_ffam_tf.datasets.records import Sample
from ssd7_ffam_tf.runtime.detections import Detections

SCORING_THRESHOLD = 0.01


def detect_all(model_path: str | Path, samples: Sequence[Sample]) -> list[Detections]:
    """Each picture's detections down to SCORING_THRESHOLD, from one inference a picture."""
    from ssd7_ffam_tf.runtime.detector import Detector

    detector = Detector(model_path, score_threshold=SCORING_THRESHOLD, threads=1, tile="off")
    return [detector.detect(sample.image_path) for sample in samples]
