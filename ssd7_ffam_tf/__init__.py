"""Tiny int8 object detectors, from a folder of labelled pictures to a device."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ssd7_ffam_tf.runtime.detections import Detections
    from ssd7_ffam_tf.runtime.detector import Detector

__all__ = ["Detections", "Detector"]


def __getattr__(name: str) -> type:
    """Import on first use, so that a command pays only for the libraries that it needs."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.runtime.{name.lower()}"), name)
