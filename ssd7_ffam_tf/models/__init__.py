"""Keras detectors: a trunk, a fusion, an attention and a head, as one flat functional graph."""

from ssd7_ffam_tf.models.assembly import build_model
from ssd7_ffam_tf.models.catalogue import ARCHITECTURES

__all__ = ["ARCHITECTURES", "build_model"]
