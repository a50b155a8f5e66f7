import pytest

from ssd7_ffam_tf.metrics import suggest_threshold
from ssd7_ffam_tf.metrics.threshold import operating_points
from tests.metrics.labelled import found, sample

LABELS = [sample([(0, 0, 9, 9, 0), (20, 0, 29, 9, 0), (40, 0, 49, 9, 0)], difficult=[2])]
FOUND = [
    found([(0, 0, 9, 9, 0, 0.9), (40, 0, 49, 9, 0, 0.8), (20, 0, 29, 9, 0, 0.7), (70, 0, 79, 9, 0, 0.3)])
]


def test_counts_at_each_threshold():
    points = operating_points(LABELS, FOUND, [0.3, 0.7, 0.8])
    assert [(p.hits, p.false_alarms, p.misses) for p in points] == [(2, 1, 0), (2, 0, 0), (1, 0, 1)]
    assert (points[0].precision, points[0].recall, points[0].f1) == pytest.approx((2 / 3, 1, 0.8))


def test_the_suggestion_lies_midway_between_the_hits_and_the_false_alarms():
    assert suggest_threshold(LABELS, FOUND) == pytest.approx(0.5, abs=0.011)


def test_with_no_hit_the_suggestion_is_the_usual_one():
    assert suggest_threshold(LABELS, [found([])]) == suggest_threshold([], []) == 0.3
