import math
import random

import numpy as np
import pytest

from ssd7_ffam_tf.training.hues import turn_hues, with_any_hue
from ssd7_ffam_tf.training.pictures import Picture


def test_a_third_of_a_turn_takes_red_to_green_to_blue_and_leaves_grey():
    pixels = np.uint8([[[200, 10, 10], [10, 200, 10], [128, 128, 128]]])
    assert turn_hues(pixels, math.tau / 3).tolist() == [[[10, 200, 10], [10, 10, 200], [128, 128, 128]]]


@pytest.mark.parametrize(("share", "fewest", "most"), [(0, 0, 0), (0.25, 75, 125), (1, 395, 400)])
def test_the_share_of_crops_is_recoloured_and_keeps_its_labels(share, fewest, most):
    crop = Picture(np.uint8([[[200, 60, 60]]]), np.float32([[0, 0, 1, 1]]), np.int32([3]))
    augment = with_any_hue(lambda draw, rng: crop, share)
    crops = [augment(None, random.Random(seed)) for seed in range(400)]
    assert fewest <= sum(one.pixels.tolist() != [[[200, 60, 60]]] for one in crops) <= most
    assert all(one.boxes.tolist() == [[0, 0, 1, 1]] and one.class_ids.tolist() == [3] for one in crops)
