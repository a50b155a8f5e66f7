import math
import random

import numpy as np
import pytest

from ssd7_ffam_tf.training.pictures import Picture
from ssd7_ffam_tf.training.recolouring import bend_tones, recoloured, turn_hues


def test_a_third_of_a_turn_takes_red_to_green_to_blue_and_leaves_grey():
    pixels = np.uint8([[[200, 10, 10], [10, 200, 10], [128, 128, 128]]])
    assert turn_hues(pixels, math.tau / 3).tolist() == [[[10, 200, 10], [10, 10, 200], [128, 128, 128]]]


def test_each_channel_has_its_own_gamma_and_black_and_white_stay():
    pixels = np.uint8([[[0, 0, 0], [51, 51, 51], [255, 255, 255]]])  # 51 is a fifth of white
    assert bend_tones(pixels, np.array([2, 1, 0.5])).tolist() == [[[0, 0, 0], [10, 51, 114], [255, 255, 255]]]


# At 0.25, three quarters keep their hue and half their tones: 1 - 3/8 change, and 0.5 * 0.3 turn grey.
@pytest.mark.parametrize(("share", "changed", "grey"), [(0, 0, 0), (0.25, 250, 60), (1, 400, 120)])
def test_the_share_of_crops_is_recoloured_and_keeps_its_labels(share, changed, grey):
    crop = Picture(np.uint8([[[200, 60, 60]]]), np.float32([[0, 0, 1, 1]]), np.int32([3]))
    augment = recoloured(lambda draw, rng: crop, share)
    crops = [augment(None, random.Random(seed)) for seed in range(400)]
    assert sum(one.pixels.tolist() != [[[200, 60, 60]]] for one in crops) == pytest.approx(changed, rel=0.1)
    assert sum(np.ptp(one.pixels) == 0 for one in crops) == pytest.approx(grey, rel=0.25)
    assert all(one.boxes.tolist() == [[0, 0, 1, 1]] and one.class_ids.tolist() == [3] for one in crops)
