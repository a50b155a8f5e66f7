import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssd7_ffam_tf.runtime.anchors import encode, make_anchors
from ssd7_ffam_tf.runtime.decoding import Decoder
from ssd7_ffam_tf.runtime.letterbox import Placement
from ssd7_ffam_tf.runtime.spec import AnchorLevel
from ssd7_ffam_tf.runtime.voting import Voters
from tests.export.colour_model import colour_spec

LEVELS = (AnchorLevel((6, 4), (16, 16), ((16, 16),)), AnchorLevel((3, 2), (32, 32), ((40, 20), (20, 40))))
BEST = [20, 14, 60, 34]  # its centre is in row 1 and column 2 of the first level, which is anchor 8


def detect(proposals, threshold=0.45, box_voting=True, max_detections=None):
    """Each proposal is an anchor, a class, a score and a box."""
    anchors = make_anchors(LEVELS)
    logits, offsets = np.full((len(anchors), 3), -200, np.float32), np.zeros_like(anchors)
    for anchor, class_id, score, box in proposals:
        logits[anchor, class_id] = math.log(score / (1 - score))
        offsets[anchor] = encode(np.float32(box), anchors[anchor])
    decoder = Decoder(colour_spec(levels=LEVELS, box_voting=box_voting))
    return decoder.detect(logits, offsets, Placement((96, 64), (96, 64)), threshold, max_detections)


@pytest.mark.parametrize("voter", [1, 9, 15, 30, 35])
@pytest.mark.parametrize("threshold", [0.01, 0.5])
def test_a_vote_worked_out_on_paper_at_any_threshold(voter, threshold):
    # The voter is off by 8/40 and 2/20, so it weighs 0.4 x 0.3 against 0.8 x 0.6: a fifth of the whole.
    found = detect([(8, 1, 0.8, BEST), (voter, 1, 0.4, [20, 16, 68, 34])], threshold)
    assert found.boxes.tolist() == [pytest.approx([20, 14.4, 61.6, 34])]
    # The votes weigh 0.6 of a quorum of 3.2, which leaves 0.5264: odds of 1.1116, lifted to 1.556.
    assert found.scores == pytest.approx([0.6088], abs=1e-4)


def test_boxes_are_ranked_and_thresholded_after_the_vote():
    lone = (16, 0, 0.9, [64, 32, 80, 48])  # its own 0.6 of the quorum of 4 leaves it odds of 1.273
    agreed = [(anchor, 1, 0.7, BEST) for anchor in (1, 2, 3, 7, 8, 9, 13)]  # 4.2 of 4
    assert detect([lone, *agreed]).scores == pytest.approx([0.766, 0.641], abs=1e-3)
    assert detect([lone, *agreed], threshold=0.76).class_ids.tolist() == [1]
    assert detect([lone, *agreed], max_detections=1).class_ids.tolist() == [1]
    assert len(detect([lone], threshold=0.65)) == 0


@pytest.mark.parametrize(
    "other",
    [(9, 2, 0.4, [20, 16, 68, 34]), (10, 1, 0.4, [20, 16, 68, 34]), (9, 1, 0.4, [33, 14, 73, 34])],
    ids=["another class", "two cells away", "another object"],
)
def test_who_has_no_vote(other):
    assert detect([(8, 1, 0.8, BEST), other]).boxes.tolist() == [pytest.approx(BEST)]


def test_a_cell_at_the_edge_also_votes_for_the_one_beyond_it():
    found = detect([(8, 1, 0.8, BEST), (24, 1, 0.4, [20, 17, 66, 34])])  # twice 0.12, against 0.48
    assert found.boxes.tolist() == [pytest.approx([20, 15, 62, 34])]


def test_a_model_without_voting_keeps_its_best_box():
    found = detect([(8, 1, 0.8, BEST), (9, 1, 0.4, [20, 16, 68, 34])], box_voting=False)
    assert found.boxes.tolist() == [pytest.approx(BEST)]


@given(st.integers(-40, 140), st.integers(-40, 100))
def test_voters_are_the_anchors_within_a_cell_and_a_half(x, y):
    x, y = x + 0.5, y + 0.5
    expected, first = set(), 0
    for level in LEVELS:
        centres = make_anchors([level])[:, 1::-1]
        # Far outside the input, the cells at its edge vote.
        point = np.clip((x, y), centres[0] - level.step, centres[-1] + level.step)
        near = (np.abs(centres - point) < 1.5 * level.step[0]).all(axis=1)
        expected |= set(first + np.flatnonzero(near))
        first += len(centres)
    assert set(Voters(LEVELS).of(np.float32([[x - 3, y - 9, x + 3, y + 9]]))[0]) == expected
