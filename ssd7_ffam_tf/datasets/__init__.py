"""Labelled pictures in any common format, as one record."""

from ssd7_ffam_tf.datasets.loading import load_dataset
from ssd7_ffam_tf.datasets.records import SPLITS, Dataset, Sample

__all__ = ["SPLITS", "Dataset", "Sample", "load_dataset"]
