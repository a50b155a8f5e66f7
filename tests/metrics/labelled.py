"""Samples and detections from rows."""

from pathlib import Path

import numpy as np

from ssd7_ffam_tf.datasets.records import Sample
from ssd7_ffam_tf.runtime.detections import Detections


def sample(rows, difficult=(), crowd=(), path="picture.png", size=(1000, 1000)):
    """Rows are x1 y1 x2 y2 class; `difficult` and `crowd` are row numbers."""
    rows = np.array(rows, np.float32).reshape(-1, 5)
    hard, many = (np.isin(np.arange(len(rows)), chosen) for chosen in (difficult, crowd))
    return Sample(Path(path), size, rows[:, :4], rows[:, 4].astype(np.int32), hard | many, many)


def found(rows):
    """Rows are x1 y1 x2 y2 class score."""
    rows = np.array(rows, np.float32).reshape(-1, 6)
    return Detections(rows[:, :4], rows[:, 5], rows[:, 4].astype(np.int32))
