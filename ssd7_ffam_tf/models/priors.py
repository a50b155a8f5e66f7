"""The papers' priors."""

import math
from itertools import pairwise

SMALLEST_SCALE, LARGEST_SCALE = 0.2, 0.9


def _linear_scales(maps: int) -> list[float]:
    """Equation 6, and one scale more for the last map's larger square."""
    return [SMALLEST_SCALE + (LARGEST_SCALE - SMALLEST_SCALE) * k / (maps - 1) for k in range(maps + 1)]


# The scales, and each map's aspect ratios: for SSD7's four maps and for SSD300's six.
_LAYOUTS: dict[int, tuple[list[float], list[tuple[int, ...]]]] = {
    4: (_linear_scales(4), [(2,)] * 4),
    6: ([SMALLEST_SCALE / 2, *_linear_scales(5)], [(2,), (2, 3), (2, 3), (2, 3), (2,), (2,)]),
}


def prior_sizes(input_size: tuple[int, int], maps: int) -> list[tuple[tuple[float, float], ...]]:
    """For each map, the widths and heights of two squares, then of a wide and a tall prior for each ratio."""
    scales, ratios = _LAYOUTS[maps]
    sizes = []
    for (scale, following), own_ratios in zip(pairwise(scales), ratios, strict=True):
        between = math.sqrt(scale * following)
        shapes = [(scale, scale), (between, between)]
        for root in map(math.sqrt, own_ratios):
            shapes += [(scale * root, scale / root), (scale / root, scale * root)]
        sizes.append(tuple((width * input_size[0], height * input_size[1]) for width, height in shapes))
    return sizes
