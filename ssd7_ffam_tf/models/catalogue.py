"""Every architecture, by name."""

from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.models.architecture import Architecture
from ssd7_ffam_tf.models.papers import PAPERS
from ssd7_ffam_tf.models.tuned import TUNED

ARCHITECTURES = TUNED | PAPERS


def find_architecture(name: str) -> Architecture:
    if name not in ARCHITECTURES:
        raise InputError(f"unknown architecture {name!r}; choose from {', '.join(ARCHITECTURES)}")
    return ARCHITECTURES[name]
