import math

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from pycocotools import mask

from ssd7_ffam_tf.runtime.decoding import Decoder, Quantization
from ssd7_ffam_tf.runtime.detections import Detections
from ssd7_ffam_tf.runtime.letterbox import Placement
from ssd7_ffam_tf.runtime.nms import CROWD, suppress
from tests.export.colour_model import colour_spec

WHOLE = Placement((96, 64), (96, 64))


def heads(anchors=24):
    return np.full((anchors, 3), -10, np.float32), np.zeros((anchors, 4), np.float32)


def test_a_box_worked_out_on_paper():
    logits, offsets = heads()
    logits[8, 1] = math.log(3)  # row 1, column 2: centred on (40, 24)
    offsets[8] = [2.5, -5, 0, 5 * math.log(2)]  # 4 down, 8 left, twice as wide
    found = Decoder(colour_spec()).detect(logits, offsets, Placement((960, 640), (96, 64)), 0.5)
    assert found.boxes == pytest.approx(np.array([[160, 200, 480, 360]]))
    assert found.scores == pytest.approx([0.75])
    assert found.class_names == ["green"]


def test_a_box_in_the_padding_is_dropped_and_takes_no_place():
    logits, offsets = heads()
    logits[[23, 0, 1], 0] = 5, 4, 3
    found = Decoder(colour_spec()).detect(logits, offsets, Placement((96, 32), (96, 32)), 0.5, 1)
    assert found.boxes.tolist() == [[0, 0, 16, 16]]


def test_two_thousand_objects_are_all_kept():
    logits, offsets = heads(2000)
    logits[:, 0] = 1
    size = (800, 640)
    assert len(Decoder(colour_spec(*size)).detect(logits, offsets, Placement(size, size), 0.01)) == 2000


@pytest.mark.parametrize("activation", ["sigmoid", "softmax"])
@given(st.integers(0, 1000), st.sampled_from([0.0001, 0.01, 0.3, 0.9, 0.99999]), st.integers(-128, 127))
def test_the_int8_shortcut_passes_what_plain_arithmetic_passes(activation, seed, threshold, zero):
    logits = np.random.default_rng(seed).integers(-128, 128, (24, 3 + (activation == "softmax")), np.int8)
    powers = np.exp((logits.astype(float) - zero) * 0.0437)
    scores = powers / (1 + powers) if activation == "sigmoid" else powers[:, 1:] / powers.sum(1)[:, None]
    decoder = Decoder(
        colour_spec(score_activation=activation), Quantization(0.0437, zero), Quantization(1, 5)
    )
    found = decoder.detect(logits, np.full((24, 4), 5, np.int8), WHOLE, threshold)
    assert found.scores == pytest.approx(np.sort(scores[scores >= threshold])[::-1], rel=1e-4)


@example(0, 1500, 0.5)
@example(1, CROWD, 0)
@example(2, CROWD, 0.3)
@example(3, CROWD, 1)
@given(st.integers(0, 1000), st.integers(1, 60), st.sampled_from([0, 0.3, 0.5, 1]))
def test_suppression_is_greedy_within_each_class(seed, count, max_iou):
    random = np.random.default_rng(seed)
    xywh = random.uniform(5, 30, (count, 4))
    scores, class_ids = random.uniform(0.01, 1, count).astype(np.float32), random.choice([0, 2, 5], count)
    iou = mask.iou(xywh, xywh, [0] * count)
    expected = []
    for row in np.argsort(-scores):
        if all(iou[row, other] <= max_iou or class_ids[row] != class_ids[other] for other in expected):
            expected.append(row)
    boxes = np.hstack([xywh[:, :2], xywh[:, :2] + xywh[:, 2:]])
    assert suppress(boxes, scores, class_ids, max_iou).tolist() == expected


@pytest.mark.parametrize("count", [3, CROWD])
def test_of_equal_scores_the_earlier_box_is_kept(count):
    boxes = np.float32([[0, 0, 10, 10]] * count)
    assert suppress(boxes, np.full(count, 0.5, np.float32), np.zeros(count, int), 0.5).tolist() == [0]


@pytest.mark.parametrize("copies", [1, CROWD])
def test_a_box_over_the_top_left_corner_is_not_suppressed_by_another_class(copies):
    # Moved by the largest coordinate, as OpenCV moves class 1, the second would lie on the first.
    boxes = np.float32([[0, 0, 20, 20], [-19, -19, 1, 1]] * copies)
    scores, class_ids = np.float32([0.9, 0.8] * copies), np.array([0, 1] * copies)
    assert suppress(boxes, scores, class_ids, 0.5).tolist() == [0, 1]


def test_detections_select_rows_and_check_their_shapes():
    found = Detections(np.eye(2, 4), np.array([0.9, 0.2]), np.array([1, 0]), ("a", "b"))
    assert found[found.scores < 0.5].class_names == ["a"]
    assert [one.class_names for one in found] == [["b"], ["a"]]
    with pytest.raises(ValueError, match="boxes"):
        Detections(np.eye(3, 4), found.scores, found.class_ids)
