"""Using every core while results stay in order and memory stays bounded."""

import contextlib
import math
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")

PIXELS_UNDER_WAY = 150_000_000  # across all threads: bounds memory when the pictures are large scenes


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_pictures(
    work: Callable[[Item], Value], items: Iterable[Item], size: Callable[[Item], tuple[int, int]]
) -> Generator[Value, None, None]:
    """`work` on every core, for items that each decode a picture of that `size`."""
    outcomes = run_ahead(work, items, core_count(), lambda item: math.prod(size(item)) / PIXELS_UNDER_WAY)
    with contextlib.closing(outcomes):
        yield from (outcome.result() for outcome in outcomes)


def run_ahead(
    work: Callable[[Item], Value], items: Iterable[Item], threads: int, share: Callable[[Item], float]
) -> Generator[Future[Value], None, None]:
    """Each item's outcome, in order. The `share`s of memory under way add up to 1 at most, or are one item's.

    If `items` fails, the outcomes so far come first.
    """
    pool = ThreadPoolExecutor(threads)
    pending: deque[tuple[Future[Value], float]] = deque()
    try:
        try:
            for item in items:
                needed = max(share(item), 1 / (4 * threads))
                while pending and needed + sum(held for _, held in pending) > 1:
                    yield pending.popleft()[0]
                pending.append((pool.submit(work, item), needed))
        except Exception:
            yield from (future for future, _ in pending)
            raise
        yield from (future for future, _ in pending)
    finally:
        pool.shutdown(cancel_futures=True)
