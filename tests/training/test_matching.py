import math

import numpy as np
import pytest

from ssd7_ffam_tf.backend import tf
from ssd7_ffam_tf.runtime.spec import AnchorLevel
from ssd7_ffam_tf.training.box_ops import giou
from ssd7_ffam_tf.training.losses import aligned_loss, multibox_loss
from ssd7_ffam_tf.training.matching import match_aligned, match_priors
from ssd7_ffam_tf.training.pipeline import Batch

# Sixteen 10x10 anchors that tile a 40x40 picture, numbered along its rows.
TILES = (AnchorLevel((4, 4), (10, 10), ((10, 10),)),)


def batch_of(*boxes, crops=1, crop_ids=None):
    return Batch(
        tf.zeros((crops, 40, 40, 3), tf.uint8),
        tf.constant(np.reshape(boxes, (-1, 4)), tf.float32),
        tf.zeros(len(boxes), tf.int32),
        tf.constant(crop_ids or [0] * len(boxes), tf.int32),
    )


def pairs(matches):
    return sorted(zip(matches.rows.numpy().tolist(), matches.box_ids.numpy().tolist(), strict=True))


def test_giou_of_squares_apart():
    # Two unit squares in a 3x1 hull: IoU 0, less the third of the hull that is empty.
    assert giou(tf.constant([0.0, 0, 1, 1]), tf.constant([2.0, 0, 3, 1])).numpy() == pytest.approx(-1 / 3)


def test_a_box_too_small_for_any_prior_still_gets_its_best():
    batch = batch_of((11, 11, 14, 14), (30, 0, 40, 10), crops=2, crop_ids=[0, 1])
    assert pairs(match_priors(TILES, batch)) == [(5, 0), (16 + 3, 1)]


def test_two_boxes_with_one_best_prior_each_get_a_prior():
    # Both lie mostly in tile 0; the second is the less close, and also touches tile 1.
    assert pairs(match_priors(TILES, batch_of((1, 1, 8, 8), (6, 2, 12, 8)))) == [(0, 0), (1, 1)]


def test_every_prior_over_a_half_is_positive():
    wide = (AnchorLevel((4, 4), (10, 10), ((40, 10),)),)
    # Along the first row the IoUs are 25/55, 35/45, 35/45 and 25/55.
    assert pairs(match_priors(wide, batch_of((0, 0, 40, 10)))) == [(1, 0), (2, 0)]


def test_multibox_loss_on_paper():
    logits = np.zeros((1, 16, 2), np.float32)
    logits[0, :5, 1] = [5, 4, 3, 2, 1]  # anchor 0 is the positive; the next three are the hardest negatives
    offsets = np.zeros((1, 16, 4), np.float32)
    offsets[0, 0] = [0.5, -3, 0, 0]
    total, count = multibox_loss(TILES, batch_of((0, 0, 10, 10)), tf.constant(logits), tf.constant(offsets))
    classes = sum(math.log1p(math.exp(lead)) for lead in (-5, 4, 3, 2))
    assert (total.numpy(), count.numpy()) == pytest.approx((classes + 0.125 + 2.5, 1))


def test_aligned_matching_takes_cells_inside_the_box_and_scores_their_overlap():
    matches = match_aligned(TILES, batch_of((10, 10, 30, 20)), tf.zeros((1, 16, 1)), tf.zeros((1, 16, 4)))
    assert pairs(matches) == [(5, 0), (6, 0)]
    np.testing.assert_allclose(matches.quality, 0.5)


def test_aligned_matching_loses_no_tiny_box_and_shares_no_anchor():
    batch = batch_of((1, 1, 3, 3), (20, 20, 30, 30), (20, 20, 30, 30))
    assert pairs(match_aligned(TILES, batch, tf.zeros((1, 16, 1)), tf.zeros((1, 16, 4)))) == [(0, 0), (10, 1)]


@pytest.mark.parametrize(
    ("box", "rows"),
    [
        ((17, 17, 23, 23), [5, 6, 9, 10]),  # on the corner of four cells, and holding no centre
        ((1, 17, 3, 23), [4, 8]),  # the cells beyond an edge are not those of the other side
        ((37, 17, 39, 23), [7, 11]),
        ((17, 37, 23, 39), [13, 14]),
    ],
)
def test_a_small_box_may_take_the_cells_round_it(box, rows):
    matches = match_aligned(TILES, batch_of(box), tf.zeros((1, 16, 1)), tf.zeros((1, 16, 4)))
    assert pairs(matches) == [(row, 0) for row in rows]


def test_aligned_loss_on_paper():
    # Anchors 5 and 6 each cover half of the box, and score 3/4 in the loss, which halves logits.
    logits = np.zeros((1, 16, 1), np.float32)
    logits[0, 5:7] = 2 * math.log(3)
    total, count = aligned_loss(TILES, batch_of((10, 10, 30, 20)), tf.constant(logits), tf.zeros((1, 16, 4)))
    background = 14 * math.log(2) * (1 / 2) ** 2
    positive = -(math.log(3 / 4) + math.log(1 / 4)) / 2 * (3 / 4 - 1 / 2) ** 2
    weight = math.sqrt(4 / (2 * 0.5 + 0.5))
    expected = 3 * (background + 2 * weight * positive) + 6 * 2 * weight * 0.5 * (1 - 0.5)
    assert (total.numpy(), count.numpy()) == pytest.approx((expected, 1))


def test_a_batch_with_no_box_is_all_background():
    total, count = aligned_loss(TILES, batch_of(), tf.zeros((1, 16, 1)), tf.zeros((1, 16, 4)))
    assert (total.numpy(), count.numpy()) == pytest.approx((3 * 16 * math.log(2) / 4, 0))
    total, count = multibox_loss(TILES, batch_of(), tf.zeros((1, 16, 2)), tf.zeros((1, 16, 4)))
    assert (total.numpy(), count.numpy()) == (0, 0)
