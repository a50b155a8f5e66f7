"""The memory that a model takes on a microcontroller, and the memory that there is."""

import io
import math
import zipfile
from dataclasses import dataclass

from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.export.micro.interpreter import measure_arena

KIB = 1024
# CMSIS-NN's convolutions want scratch that the reference kernels do not.
ARENA_HEADROOM = 4 * KIB


@dataclass(frozen=True)
class Footprint:
    """In bytes. The code of TFLite Micro and of the application, the stack and camera frames are extra."""

    measured_arena: int
    flash: int

    @property
    def arena(self) -> int:
        return math.ceil((self.measured_arena + ARENA_HEADROOM) / KIB) * KIB

    def __str__(self) -> str:
        return (
            f"arena {self.arena // KIB} KiB ({self.measured_arena:,} bytes measured in TFLite Micro on this "
            f"host, plus headroom), flash {self.flash / KIB:.1f} KiB (the model, without code)"
        )


@dataclass(frozen=True)
class MemoryBudget:
    """In KiB; `None` is no limit."""

    ram_kb: int | None = None
    flash_kb: int | None = None

    def __bool__(self) -> bool:
        return bool(self.ram_kb or self.flash_kb)

    @property
    def ram(self) -> float:
        return (self.ram_kb or math.inf) * KIB

    @property
    def flash(self) -> float:
        return (self.flash_kb or math.inf) * KIB

    def excesses(self, footprint: Footprint) -> list[str]:
        """What is over, and by how much."""
        needs = (
            ("the arena", footprint.arena, "--ram_kb", self.ram),
            ("the model", footprint.flash, "--flash_kb", self.flash),
        )
        return [
            f"{part} takes {math.ceil(used / KIB)} KiB, "
            f"{math.ceil((used - limit) / KIB)} KiB over {flag} {limit // KIB}"
            for part, used, flag, limit in needs
            if used > limit
        ]

    def refusal(self, footprint: Footprint, model: str) -> InputError:
        return InputError(f"{model} does not fit: {'; '.join(self.excesses(footprint))}")


def measure(content: bytes) -> Footprint:
    return Footprint(measure_arena(content), len(flatbuffer_of(content)))


def flatbuffer_of(content: bytes) -> bytes:
    """A model file without the description at its end, which firmware has in a header."""
    return content[: zipfile.ZipFile(io.BytesIO(content)).infolist()[0].header_offset]
