"""`runtime.voting` as built-in operators, which follow a model's NMS."""

from collections.abc import Sequence

import numpy as np

from ssd7_ffam_tf.export.graph import Operator, Type, Value
from ssd7_ffam_tf.runtime.anchors import CENTRE_SCALE, MAX_LOG_SIZE, SIZE_SCALE, neighbourhood
from ssd7_ffam_tf.runtime.spec import ModelSpec
from ssd7_ffam_tf.runtime.voting import LIFT, NUDGE, QUORUM, TINY, TOLERANCE, with_odds_times

# Tensors here are [coordinates, voters, boxes]: LiteRT is slow to broadcast along a short last axis.
_COORDINATES, _VOTERS = 0, 1


def voted(
    spec: ModelSpec, heads: Sequence[Value], kept: Sequence[Value], floor: float, cap: int
) -> list[Value]:
    """`heads` are the NMS's three inputs and `kept` its four outputs. The result takes their place."""
    boxes, classes, scores, count = kept
    room = scores.shape[1]
    moves, totals = _vote(spec, boxes, classes, *heads)
    support = (totals.reshape(1, room) / (scores.at_least(TINY) * QUORUM)).at_most(1)
    scores = with_odds_times(scores * support.apply(Operator.SQRT).apply(Operator.SQRT), LIFT)

    used = count.compared(Operator.GREATER, np.arange(room)[None])
    used = used.apply(Operator.LOGICAL_AND, scores.compared(Operator.GREATER_EQUAL, floor))
    boxes = (boxes + moves.transpose(1, 2, 0)).zeroed_unless(used.reshape(1, room, 1))
    scores, order = scores.zeroed_unless(used).highest(cap)
    order = order.reshape(cap)
    count = used.apply(Operator.CAST, kind=Type.FLOAT32).reshape(room).sum(0).at_most(cap)
    return [boxes.take(order, 1), classes.zeroed_unless(used).take(order, 1), scores, count]


def _vote(
    spec: ModelSpec, boxes: Value, classes: Value, offsets: Value, scores: Value, anchors: Value
) -> tuple[Value, Value]:
    """How far each box's edges move, and the weight of its votes."""
    _, anchor_count, class_count = scores.shape
    corners = boxes.transpose(2, 0, 1)
    start, end = corners.halves(_COORDINATES)
    # The fast NMS leaves its unused rows unwritten, so any number can come of them.
    rows = _voters(spec, start + end).at_least(0).at_most(anchor_count - 1)
    columns = classes.to_int().at_least(0).at_most(class_count - 1)
    own_scores = scores.reshape(anchor_count * class_count).take(rows * class_count + columns)

    steps, log_sides = offsets.reshape(anchor_count, 4).take(rows).transpose(2, 0, 1).halves(_COORDINATES)
    centres, sides = anchors.take(rows).transpose(2, 0, 1).halves(_COORDINATES)
    centres += steps * sides * (1 / CENTRE_SCALE)
    halves = (log_sides * (1 / SIZE_SCALE)).at_most(MAX_LOG_SIZE).apply(Operator.EXP) * sides * 0.5
    shifts = (centres - halves).joined(centres + halves) - corners

    size = (end - start).at_least(TINY)
    distances = (shifts.apply(Operator.ABS) / size.joined(size)).sum(_COORDINATES)
    weights = (TOLERANCE - distances).at_least(0) * own_scores
    totals = weights.sum(_VOTERS) + TINY
    return (shifts * weights).sum(_VOTERS) / totals, totals


def _voters(spec: ModelSpec, doubled_centres: Value) -> Value:
    """Anchors' numbers [voters, boxes]."""
    near = neighbourhood(spec.levels)
    tables = np.divide(spec.input_size, 2 * near.step), near.move + NUDGE, near.grid - 1, near.stride
    to_cells, move, last, stride = (pairs.T[::-1, :, None] for pairs in tables)
    cells = (doubled_centres * to_cells + move).apply(Operator.FLOOR).at_least(0).at_most(last)
    rows = (cells * stride).sum(_COORDINATES) + near.first[:, None]
    return rows.reshape(*rows.shape[1:]).to_int()
