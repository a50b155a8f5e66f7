"""The paper's priors."""

import math

SMALLEST_SCALE, LARGEST_SCALE = 0.2, 0.9


def prior_sizes(input_size: tuple[int, int], maps: int) -> list[tuple[tuple[float, float], ...]]:
    """For each map, the widths and heights of two squares, a wide prior and a tall one."""
    gap = (LARGEST_SCALE - SMALLEST_SCALE) / (maps - 1)
    root = math.sqrt(2)
    sizes = []
    for level in range(maps):
        scale = SMALLEST_SCALE + gap * level
        between = math.sqrt(scale * (scale + gap))
        shapes = (
            (scale, scale),
            (between, between),
            (scale * root, scale / root),
            (scale / root, scale * root),
        )
        sizes.append(tuple((width * input_size[0], height * input_size[1]) for width, height in shapes))
    return sizes
