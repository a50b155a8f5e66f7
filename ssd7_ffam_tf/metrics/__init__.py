"""Scoring detections against labels. Nothing here imports TensorFlow."""

from ssd7_ffam_tf.metrics.average_precision import ClassScores, Scores, score
from ssd7_ffam_tf.metrics.evaluation import detect_all
from ssd7_ffam_tf.metrics.threshold import suggest_threshold

__all__ = ["ClassScores", "Scores", "detect_all", "score", "suggest_threshold"]
