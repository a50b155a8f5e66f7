"""Which anchors answer for which boxes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ssd7_ffam_tf.backend import tf
from ssd7_ffam_tf.runtime.anchors import decode, make_anchors, neighbourhood
from ssd7_ffam_tf.runtime.spec import AnchorLevel
from ssd7_ffam_tf.training.box_ops import TENSORS, iou
from ssd7_ffam_tf.training.pipeline import Batch

ANCHORS_PER_BOX = 10
PRIOR_IOU = 0.5


class Matches(NamedTuple):
    """One entry for each positive anchor."""

    rows: tf.Tensor  # the anchor, counted through the whole batch: crop * anchors + anchor
    box_ids: tf.Tensor  # its box in the batch
    quality: tf.Tensor  # the score that it should give


def match_aligned(
    levels: Sequence[AnchorLevel], batch: Batch, logits: tf.Tensor, offsets: tf.Tensor
) -> Matches:
    """Of the cells round each box's centre, take those that already score and place it best."""
    anchors = make_anchors(levels)
    candidates, usable = _candidates(levels, anchors, batch.boxes)  # [boxes, candidates]
    rows = batch.crop_ids[:, None] * len(anchors) + candidates
    predicted = decode(tf.gather(tf.reshape(offsets, (-1, 4)), rows), tf.gather(anchors, candidates), TENSORS)
    overlap = iou(predicted, batch.boxes[:, None])
    own_logits = tf.gather(tf.reshape(logits, [-1]), rows * logits.shape[-1] + batch.class_ids[:, None])
    fitness = tf.where(usable, tf.sqrt(tf.sigmoid(own_logits)) * tf.square(overlap) + 1e-12, 0)

    fitness, best = tf.math.top_k(fitness, min(ANCHORS_PER_BOX, fitness.shape[1]))
    rows, overlap = (tf.gather(values, best, batch_dims=1) for values in (rows, overlap))
    won = _wins(rows, tf.where(fitness > 0, overlap, -1), logits.shape[0] * len(anchors))
    fitness, overlap = (tf.where(won, values, 0) for values in (fitness, overlap))
    # A box's best anchor should score as high as the box is well placed.
    quality = fitness * tf.math.divide_no_nan(
        *(tf.reduce_max(values, 1, True) for values in (overlap, fitness))
    )
    chosen = tf.where(won)
    return Matches(tf.gather_nd(rows, chosen), tf.cast(chosen[:, 0], tf.int32), tf.gather_nd(quality, chosen))


def match_priors(levels: Sequence[AnchorLevel], batch: Batch) -> Matches:
    """SSD's rule: each box's best prior, and every prior that overlaps a box by more than a half."""
    anchors = make_anchors(levels)
    overlap = iou(decode(np.zeros_like(anchors), anchors), batch.boxes[:, None])  # [boxes, anchors]
    row_count = batch.pixels.shape[0] * len(anchors)
    claim = overlap + 2 * tf.one_hot(_best_free_priors(overlap, batch.crop_ids, row_count), len(anchors))
    pairs = tf.where(claim > PRIOR_IOU)
    box_ids, priors = tf.unstack(tf.cast(pairs, tf.int32), 2, axis=1)
    rows = tf.gather(batch.crop_ids, box_ids) * len(anchors) + priors
    won = _wins(rows, tf.gather_nd(claim, pairs), row_count)
    return Matches(rows[won], box_ids[won], tf.ones_like(rows[won], tf.float32))


def _best_free_priors(overlap: tf.Tensor, crop_ids: tf.Tensor, row_count: int) -> tf.Tensor:
    """A prior of its own for each box: of two that want the same, the less close takes its next best."""
    priors = overlap.shape[1]

    def choose(offers: tf.Tensor, _: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        best, closeness = tf.argmax(offers, 1, tf.int32), tf.reduce_max(offers, 1)
        lost = ~_wins(crop_ids * priors + best, closeness, row_count) & (closeness > 0)
        return offers - 2 * tf.one_hot(tf.where(lost, best, -1), priors), tf.reduce_any(lost)

    offers, _ = tf.while_loop(lambda _, contested: contested, choose, (overlap, tf.constant(True)))
    # A box that has lost every prior it touches gets none.
    return tf.where(tf.reduce_max(offers, 1) > 0, tf.argmax(offers, 1, tf.int32), -1)


def _wins(rows: tf.Tensor, claims: tf.Tensor, row_count: int) -> tf.Tensor:
    """Whether each claim is the first of the strongest on its row. A negative claim never wins."""
    strongest = (claims >= 0) & (
        claims == tf.gather(tf.math.unsorted_segment_max(claims, rows, row_count), rows)
    )
    order = tf.where(strongest, tf.reshape(tf.range(tf.size(rows)), tf.shape(rows)), tf.int32.max)
    return strongest & (order == tf.gather(tf.math.unsorted_segment_min(order, rows, row_count), rows))


def _candidates(
    levels: Sequence[AnchorLevel], anchors: np.ndarray, boxes: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """The anchors of the 3x3 cells round each box's centre on every level, and whether each may be used."""
    step, grid, move, stride, first = neighbourhood(levels)
    starts, ends = boxes[:, None, :2], boxes[:, None, 2:]
    middles = (starts + ends) / 2
    cells = tf.minimum(tf.floor(middles / step), grid - 1) + move  # [boxes, candidates, 2]
    # A small or thin box may hold no cell's centre, so each box reaches at least one of the finest cells out.
    reach = tf.maximum((ends - starts) / 2, step[0])
    usable = (tf.abs((cells + 0.5) * step - middles) < reach) & (cells >= 0) & (cells < grid)
    index = tf.reduce_sum(cells * stride, -1) + first
    return tf.clip_by_value(tf.cast(index, tf.int32), 0, len(anchors) - 1), tf.reduce_all(usable, axis=-1)
