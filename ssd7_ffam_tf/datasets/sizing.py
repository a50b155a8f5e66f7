"""Input size, training crop and anchors, chosen from the sizes of the pictures and their boxes."""

from collections.abc import Sequence

import numpy as np

from ssd7_ffam_tf.datasets.records import Sample

STRIDE = 32
SMALL_OBJECT = 17  # pixels that small objects should reach, as the root of their area
QUICK_INPUT = 480  # up to this side, a small class should reach three cells, and the median object more
CLEAR_OBJECT, USUAL_OBJECT = 24, 36
FEWEST_TO_JUDGE = 20  # boxes of one class
SHORTEST_INPUT, LONGEST_INPUT = 160, 1024  # of the longer side
SMALLEST_CROP = 128
LEAST_VISIBLE = 0.4  # of a box's area, for a crop or a piece to keep its label


def fit_scale(picture_size: tuple[int, int], input_size: tuple[int, int]) -> float:
    return min(input_size[0] / picture_size[0], input_size[1] / picture_size[1])


def fit_scales(picture_size: tuple[int, int], input_size: tuple[int, int], stretched: bool) -> np.ndarray:
    """Across and down."""
    return (
        np.divide(input_size, picture_size) if stretched else np.full(2, fit_scale(picture_size, input_size))
    )


def box_sizes(samples: Sequence[Sample], input_size: tuple[int, int], stretched: bool = False) -> np.ndarray:
    """[boxes, 2] widths and heights once each picture is fitted to the input."""
    sizes = [(s.boxes[:, 2:] - s.boxes[:, :2]) * fit_scales(s.size, input_size, stretched) for s in samples]
    return np.concatenate([np.empty((0, 2)), *sizes])


def usual_picture_size(
    sizes: Sequence[tuple[int, int]], input_size: tuple[int, int], stretched: bool
) -> tuple[int, int]:
    """Tiles take their scale from this, so it is the median by how far pictures shrink, not by their area."""
    if stretched:  # each side shrinks by itself
        width, height = (sorted(sides)[len(sizes) // 2] for sides in zip(*sizes, strict=True))
        return width, height
    return sorted(sizes, key=lambda size: fit_scale(size, input_size))[len(sizes) // 2]


def choose_input_size(samples: Sequence[Sample], scale: float = 1) -> tuple[int, int]:
    """The smallest input, shaped like the pictures, that leaves small objects large enough to find."""
    pictures = np.array([sample.size for sample in samples] or [(1, 1)])
    aspect = np.median(pictures[:, 0] / pictures[:, 1])
    shape = np.array([aspect, 1]) / max(aspect, 1)
    width, height = np.maximum(shape * LONGEST_INPUT, 1)
    wanted = _wanted_side(samples, (width, height))
    longest = np.clip(min(wanted, np.median(pictures.max(axis=1))), SHORTEST_INPUT, LONGEST_INPUT)
    width, height = (_whole_cells(side) for side in shape * _whole_cells(longest * scale))
    return width, height


def choose_crop_size(
    samples: Sequence[Sample], input_size: tuple[int, int], stretched: bool = False
) -> tuple[int, int]:
    """The smallest crop that holds most large objects: background costs time and teaches little."""
    sides = box_sizes(samples, input_size, stretched).max(axis=1)
    class_ids = np.concatenate([sample.class_ids for sample in samples])
    # However rare a class is, it must fit: a box that is mostly cut off is taught as background.
    of_classes = (np.percentile(sides[class_ids == class_id], 75) for class_id in np.unique(class_ids))
    side = _whole_cells(max(SMALLEST_CROP, 1.5 * np.percentile(sides, 95), *of_classes))
    return min(side, input_size[0]), min(side, input_size[1])


def choose_anchor_sizes(
    samples: Sequence[Sample], input_size: tuple[int, int], strides: Sequence[int], stretched: bool = False
) -> tuple[tuple[float, float], ...]:
    """For each stride, the median of the boxes that are nearest to three such strides wide."""
    sizes = box_sizes(samples, input_size, stretched)
    usual = 3.0 * np.array(strides)
    nearest = np.abs(np.log(np.sqrt(sizes.prod(axis=1))[:, None] / usual)).argmin(axis=1)
    anchors = []
    for level, side in enumerate(usual):
        # The square is a member too, so that a level with no boxes gets it.
        width, height = np.median([(side, side), *sizes[nearest == level]], axis=0).clip(side / 2, side * 2)
        anchors.append((float(round(width)), float(round(height))))
    return tuple(anchors)


def _wanted_side(samples: Sequence[Sample], largest_input: tuple[int, int]) -> float:
    sides = np.sqrt(box_sizes(samples, largest_input).prod(axis=1)) / max(largest_input)
    if not len(sides):
        return SHORTEST_INPUT
    class_ids = np.concatenate([sample.class_ids for sample in samples])
    judged = np.flatnonzero(np.bincount(class_ids) >= FEWEST_TO_JUDGE)
    # Small is what nine boxes in ten reach, and three in four of each class: a rare class counts too.
    smallest_class = min((np.percentile(sides[class_ids == c], 25) for c in judged), default=np.inf)
    small = min(np.percentile(sides, 10), smallest_class)
    # Only a whole small class earns more: a photo's few distant objects should not slow every inference.
    comfortable = max(CLEAR_OBJECT / smallest_class, USUAL_OBJECT / np.median(sides))
    return max(SMALL_OBJECT / small, min(comfortable, QUICK_INPUT))


def _whole_cells(side: float) -> int:
    return max(2, round(side / STRIDE)) * STRIDE
