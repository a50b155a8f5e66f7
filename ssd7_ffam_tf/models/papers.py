"""The systems of the two papers."""

from functools import partial

from ssd7_ffam_tf.models import attention, fusion, trunks
from ssd7_ffam_tf.models.architecture import Architecture

_PAPER = partial(Architecture, trunks.ssd7, strides=(8, 16, 32, 64), from_paper=True)
_PAPER_FUSION = partial(fusion.transposed, lateral=True, activation=None)

PAPERS = {
    "ssd7": _PAPER(None, None),
    "ssd7_am": _PAPER(None, attention.channel_and_spatial),
    "ssd7_ff": _PAPER(_PAPER_FUSION, None),
    "ssd7_ffam": _PAPER(_PAPER_FUSION, attention.channel_and_spatial),
}
