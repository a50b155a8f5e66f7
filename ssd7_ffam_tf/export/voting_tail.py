"""`runtime.voting` as built-in operators, which follow a model's NMS."""

import numpy as np

from ssd7_ffam_tf.export.graph import Operator, Value
from ssd7_ffam_tf.runtime.anchors import CENTRE_SCALE, MAX_LOG_SIZE, SIZE_SCALE, neighbourhood
from ssd7_ffam_tf.runtime.spec import ModelSpec
from ssd7_ffam_tf.runtime.voting import NUDGE, TINY, TOLERANCE

# Tensors here are [coordinates, voters, boxes]: LiteRT is slow to broadcast along a short last axis.
_COORDINATES, _VOTERS = 0, 1


def voted(
    spec: ModelSpec, boxes: Value, classes: Value, scores: Value, offsets: Value, anchors: Value
) -> Value:
    """New `boxes` [1, N, 4], from the NMS's first two outputs and its three inputs."""
    _, anchor_count, class_count = scores.shape
    corners = boxes.transpose(2, 0, 1)
    start, end = corners.halves(_COORDINATES)
    # The fast NMS leaves its unused rows unwritten, so any number can come of them.
    rows = _voters(spec, start + end).at_least(0).at_most(anchor_count - 1)
    columns = classes.to_int().at_least(0).at_most(class_count - 1)
    own_scores = scores.reshape(anchor_count * class_count).take(rows * class_count + columns)

    moves, log_sides = offsets.reshape(anchor_count, 4).take(rows).transpose(2, 0, 1).halves(_COORDINATES)
    centres, sides = anchors.take(rows).transpose(2, 0, 1).halves(_COORDINATES)
    centres += moves * sides * (1 / CENTRE_SCALE)
    halves = (log_sides * (1 / SIZE_SCALE)).at_most(MAX_LOG_SIZE).apply(Operator.EXP) * sides * 0.5
    shifts = (centres - halves).joined(centres + halves) - corners

    size = (end - start).at_least(TINY)
    distances = (shifts.apply(Operator.ABS) / size.joined(size)).sum(_COORDINATES)
    weights = (TOLERANCE - distances).at_least(0) * own_scores
    return boxes + ((shifts * weights).sum(_VOTERS) / (weights.sum(_VOTERS) + TINY)).transpose(1, 2, 0)


def _voters(spec: ModelSpec, doubled_centres: Value) -> Value:
    """Anchors' numbers [voters, boxes]."""
    near = neighbourhood(spec.levels)
    to_cells, move, last, stride = (
        pairs.T[::-1, :, None]
        for pairs in (
            np.divide(spec.input_size, 2 * near.step),
            near.move + NUDGE,
            near.grid - 1,
            near.stride,
        )
    )
    cells = (doubled_centres * to_cells + move).apply(Operator.FLOOR).at_least(0).at_most(last)
    rows = (cells * stride).sum(_COORDINATES) + near.first[:, None]
    return rows.reshape(*rows.shape[1:]).to_int()
