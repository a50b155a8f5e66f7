import threading

import pytest

from ssd7_ffam_tf.runtime.parallel import run_ahead


def test_items_run_side_by_side_and_come_out_in_order():
    all_three = threading.Barrier(3, timeout=30)
    outcomes = run_ahead(lambda item: (all_three.wait(), item)[1], range(30), 3, lambda item: 0)
    assert [outcome.result() for outcome in outcomes] == list(range(30))


@pytest.mark.parametrize(("share", "taken"), [(0, 9), (0.5, 3), (7, 2)])
def test_it_reads_ahead_only_as_far_as_memory_allows(share, taken):
    items = iter(range(100))
    next(run_ahead(str, items, 2, lambda item: share))
    assert next(items) == taken
