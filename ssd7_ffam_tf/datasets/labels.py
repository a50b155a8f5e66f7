"""Labels as a file states them, before they meet their picture."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

Corners = tuple[float, float, float, float]  # x1 y1 x2 y2


class Box(NamedTuple):
    class_name: str
    corners: Corners
    line: int = 0  # 0 where the format has no useful lines
    difficult: bool = False
    crowd: bool = False


@dataclass(eq=False)
class Entry:
    """What one label file says of one picture."""

    file: Path
    picture_name: str = ""  # as written: it may be stale, absolute or a Windows path
    boxes: list[Box] = field(default_factory=list)
    stated_size: tuple[float, float] | None = None
    fractions: bool = False  # the corners are fractions of the picture's sides
    splits: frozenset[str] = frozenset()  # where the labels themselves say
