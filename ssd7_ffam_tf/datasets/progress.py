"""A progress bar that quick work never shows."""

import sys
from collections.abc import Collection, Iterable
from typing import TypeVar

Item = TypeVar("Item")
_FEW = 1000


def progress(items: Collection[Item], description: str) -> Iterable[Item]:
    if len(items) < _FEW or not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    return tqdm(items, description, leave=False, delay=1, unit="")
