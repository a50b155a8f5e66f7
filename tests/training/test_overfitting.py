from types import SimpleNamespace

import pytest

from ssd7_ffam_tf.training.checkpoint import BEST, Checkpoint
from ssd7_ffam_tf.training.overfitting import consider, next_mark


def test_marks():
    assert [next_mark(step) for step in (0, 999, 1000, 1149, 1150)] == [1000, 1000, 1150, 1150, 1322]


# With 900 boxes the noise is 0.01.
@pytest.mark.parametrize(("last_score", "kept_step"), [(0.68, 2), (0.695, 4), (0.8, 4)])
def test_earlier_weights_are_kept_only_if_clearly_better(last_score, kept_step):
    checkpoint = Checkpoint({}, "", None, None)
    for step, score in enumerate((0.6, 0.7, 0.65, last_score), 1):
        scores = SimpleNamespace(map50=score, map50_95=score, per_class=[SimpleNamespace(boxes=900)])
        consider(checkpoint, step, {"step": step}, scores, is_last=step == 4)
    assert checkpoint.best_step == kept_step
    assert checkpoint.states.get(BEST) == ({"step": 2} if kept_step == 2 else None)
