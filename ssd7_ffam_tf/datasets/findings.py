"""What was mended, what looks wrong and what stops the work, each with its place."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

PLACES_SHOWN = 5


def place(path: Path, line: int = 0) -> str:
    return f"{path}:{line}" if line else str(path)


def some_of(places: Sequence[str], count: int = PLACES_SHOWN, separator: str = ", ") -> str:
    more = [f"and {len(places) - count:,} more"] if len(places) > count else []
    return separator.join([*places[:count], *more])


@dataclass
class Findings:
    faults: list[str] = field(default_factory=list)  # the set cannot be used until these are put right
    notes: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # kind: places

    def note(self, kind: str, where: str | Path) -> None:
        self.notes[kind].append(str(where))

    def note_once(self, kind: str, where: Path) -> None:
        if str(where) not in self.notes[kind]:
            self.note(kind, where)

    def lines(self, root: Path, places_shown: int = PLACES_SHOWN) -> tuple[str, ...]:
        """One line for each kind of note, with its count and its first places, relative to `root`."""
        prefix = str(root / "_")[:-1]
        return tuple(
            f"{kind} ({len(places):,}): "
            + some_of([where.removeprefix(prefix) for where in places], places_shown)
            for kind, places in self.notes.items()
        )
