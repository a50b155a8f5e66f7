"""A long run on few pictures gets worse on val. The best weights on the way are kept for that case."""

import math

from ssd7_ffam_tf.archive import Arrays
from ssd7_ffam_tf.metrics import Scores
from ssd7_ffam_tf.training.checkpoint import BEST, Checkpoint

FIRST_MARK, MARK_RATIO = 1000, 1.15
NOISE = 0.3  # a score wanders by about this over the root of the number of boxes


def next_mark(step: int) -> int:
    """The next step whose weights are a candidate. It does not depend on time, so a run repeats."""
    mark = FIRST_MARK
    while mark <= step:
        mark = round(mark * MARK_RATIO)
    return mark


def consider(checkpoint: Checkpoint, step: int, weights: Arrays, scores: Scores, is_last: bool) -> None:
    """The last weights win unless earlier ones are clearly better."""
    score = (scores.map50 + scores.map50_95) / 2
    noise = NOISE / math.sqrt(max(1, sum(row.boxes for row in scores.per_class)))
    if is_last and not checkpoint.best_score > score + noise:
        checkpoint.states.pop(BEST, None)
        checkpoint.best_step, checkpoint.best_score = step, 0
    elif not is_last and score > checkpoint.best_score:
        checkpoint.states[BEST] = weights
        checkpoint.best_step, checkpoint.best_score = step, score
