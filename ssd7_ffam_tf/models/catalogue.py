"""Every architecture, as a row of parts."""

from dataclasses import dataclass
from functools import partial

from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.models import attention, fusion, trunks
from ssd7_ffam_tf.models.blocks import Attention, Fusion, Trunk


@dataclass(frozen=True)
class Architecture:
    trunk: Trunk
    fusion: Fusion | None
    attention: Attention | None
    strides: tuple[int, ...]
    # The papers' networks have SSD's 3x3 head on four priors a cell, and one input size.
    from_paper: bool = False

    @property
    def anchors_per_cell(self) -> int:
        return 4 if self.from_paper else 1

    @property
    def default_input_size(self) -> tuple[int, int]:
        return (300, 300) if self.from_paper else (512, 320)

    def check_size(self, size: tuple[int, int]) -> None:
        deepest = self.strides[-1]
        if min(size) < deepest:
            raise InputError(
                f"{size[0]}x{size[1]} is too small for this network: use {deepest} or more a side"
            )
        # Other sizes would be padded differently, and so shift what the weights have learnt.
        if not self.from_paper and any(side % deepest for side in size):
            raise InputError(f"each side of {size[0]}x{size[1]} must be a multiple of {deepest}")


_PAPER = partial(Architecture, trunks.ssd7, strides=(8, 16, 32, 64), from_paper=True)
_PAPER_FUSION = partial(fusion.transposed, lateral=True, activation=None)


def _tuned(*filters: int) -> Architecture:
    return Architecture(
        partial(trunks.strided, filters=filters),
        partial(fusion.transposed, lateral=False, activation="relu"),
        partial(attention.channel_and_spatial, kernel=3, channel_statistics=("mean",)),
        strides=(8, 16, 32),
    )


ARCHITECTURES = {
    "ssd7_ffam_tuned": _tuned(24, 32, 32, 64, 64, 96, 96),
    "ssd7_ffam_fast": _tuned(16, 24, 24, 48, 48, 80, 80),
    "ssd7_ffam_micro": _tuned(8, 16, 16, 40, 40, 64, 64),
    "ssd7": _PAPER(None, None),
    "ssd7_am": _PAPER(None, attention.channel_and_spatial),
    "ssd7_ff": _PAPER(_PAPER_FUSION, None),
    "ssd7_ffam": _PAPER(_PAPER_FUSION, attention.channel_and_spatial),
}


def find_architecture(name: str) -> Architecture:
    if name not in ARCHITECTURES:
        raise InputError(f"unknown architecture {name!r}; choose from {', '.join(ARCHITECTURES)}")
    return ARCHITECTURES[name]
