"""Which pictures are near-duplicates: bursts, video frames and re-saved copies."""

import numpy as np

# A picture shifted by 2% of its width still scores this; unrelated photos and aerial scenes do not.
MIN_LIKENESS = 0.75
_WINDOW = 20_000  # a picture is compared with this many before it, so time stays linear in a huge set
_BLOCK = 256


def group_near_duplicates(thumbnails: np.ndarray) -> np.ndarray:
    """For each of [N, side, side, 3] thumbnails, the first one that a chain of likeness leads to."""
    edges = _edges(thumbnails)
    groups = np.arange(len(edges))
    for start in range(0, len(edges), _BLOCK):
        first = max(0, start - _WINDOW)
        alike = edges[start : start + _BLOCK] @ edges[first : start + _BLOCK].T >= MIN_LIKENESS
        for index, row in enumerate(alike, start):
            joined = groups[first:index][row[: index - first]]
            if len(joined):
                groups[index] = lowest = joined.min()
                if joined.max() != lowest:
                    groups[np.isin(groups, joined)] = lowest
    return groups


def _edges(thumbnails: np.ndarray) -> np.ndarray:
    """Unit vectors of differences between neighbouring cells: blind to exposure and to a bright sky."""
    grey = thumbnails.mean(axis=3, dtype=np.float32)
    parts = [np.diff(grey, axis=axis) for axis in (1, 2)]
    edges = np.concatenate(
        [(part - part.mean((1, 2), keepdims=True)).reshape(len(grey), -1) for part in parts], 1
    )
    return edges / np.maximum(np.linalg.norm(edges, axis=1, keepdims=True), 1e-6)
