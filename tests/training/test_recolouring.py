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


def recoloured_crops(share):
    crop = Picture(np.uint8([[[200, 60, 60]]]), np.float32([[0, 0, 1, 1]]), np.int32([3]))
    augment = recoloured(lambda draw, rng: crop, share)
    return [augment(None, random.Random(seed)) for seed in range(400)]


# At 0.25, three quarters keep their hue and half their tones: 1 - 3/8 change, and 0.5 * 0.3 turn grey.
@pytest.mark.parametrize(
    ("share", "fewest", "most", "grey"), [(0, 0, 0, 0), (0.25, 225, 275, 60), (1, 395, 400, 120)]
)
def test_the_share_of_crops_is_recoloured_and_keeps_its_labels(share, fewest, most, grey):
    crops = recoloured_crops(share)
    assert fewest <= sum(one.pixels.tolist() != [[[200, 60, 60]]] for one in crops) <= most
    assert sum(np.ptp(one.pixels) == 0 for one in crops) == pytest.approx(grey, rel=0.25)
    assert all(one.boxes.tolist() == [[0, 0, 1, 1]] and one.class_ids.tolist() == [3] for one in crops)


@pytest.mark.parametrize(("share", "fewest", "most"), [(0, 0, 0), (0.25, 75, 125), (1, 395, 400)])
def test_the_share_of_crops_has_its_hues_turned(share, fewest, most, monkeypatch):
    monkeypatch.setattr("ssd7_ffam_tf.training.recolouring.bend_tones", lambda pixels, gammas: pixels)
    monkeypatch.setattr("ssd7_ffam_tf.training.recolouring._GREY_SHARE", 0)
    assert fewest <= sum(one.pixels.tolist() != [[[200, 60, 60]]] for one in recoloured_crops(share)) <= most
