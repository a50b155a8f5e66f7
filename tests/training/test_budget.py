import math

from ssd7_ffam_tf.training.budget import Budget, Phase, default_minutes


def test_steps_follow_the_speed_until_planned_and_recover_from_a_slow_spell():
    phase = Phase(step=100, steps=500)
    phase.fit(math.inf, seconds_left=100, seconds_per_step=0.1)
    assert phase.steps == 1100
    phase.planned = 1100
    phase.fit(math.inf, seconds_left=100, seconds_per_step=0.05)
    assert phase.steps == 1100
    phase.fit(math.inf, seconds_left=100, seconds_per_step=0.25)
    assert phase.steps == 500
    phase.fit(math.inf, seconds_left=90, seconds_per_step=0.1)
    assert phase.steps == 1000


def test_a_step_count_with_no_time_limit_stands():
    phase = Phase(step=2, steps=3)
    phase.fit(3, math.inf, 0.1)
    assert phase.steps == 3


def test_longer_budgets():
    assert Budget(10, None, None).is_longer_than(Budget(5, None, None))
    assert Budget(None, 100, None).is_longer_than(Budget(5, 100, None))
    assert not Budget(5, 100, None).is_longer_than(Budget(None, 100, None))
    assert Budget(None, 1000, 200).is_longer_than(Budget(None, 1000, None))


def test_default_length_suits_the_data():
    assert [default_minutes(pictures) for pictures in (10, 455, 100_000)] == [5, 25, 120]
