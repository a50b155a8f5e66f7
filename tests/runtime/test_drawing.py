import numpy as np
import pytest

from ssd7_ffam_tf import Detections
from ssd7_ffam_tf.runtime.drawing import class_colour, draw

GREY = np.full((100, 200, 3), 128, np.uint8)


def drawn(name, *boxes):
    found = Detections(
        np.float32(boxes), np.linspace(0.9, 0.5, len(boxes)), np.zeros(len(boxes), int), [name]
    )
    return np.asarray(draw(GREY, found))


def dark(pixels):
    return pixels.max(axis=2) < 100


def test_a_box_gets_an_outline_and_a_label_above_it():
    pixels = drawn("ship", [50, 40, 90, 80])
    assert tuple(pixels[60, 50]) == tuple(pixels[80, 70]) == class_colour(0)
    assert (pixels[43:78, 53:88] == 128).all()
    assert dark(pixels[:38]).sum() > 30
    assert (GREY == 128).all()


def test_a_label_in_the_corner_stays_whole():
    black = [(drawn("ship", box) == 0).all(axis=2).sum() for box in ([190, 0, 200, 10], [50, 40, 60, 50])]
    assert black[0] == black[1] > 0


def test_a_weaker_label_does_not_cover_a_better_one():
    best = [50, 40, 90, 80]
    assert (drawn("ship", best, [52, 41, 92, 81])[:38] == drawn("ship", best)[:38]).all()


def test_a_name_that_no_font_has_becomes_the_class_number():
    assert (drawn("\U0010fffd", [50, 40, 90, 80]) == drawn("class 0", [50, 40, 90, 80])).all()


@pytest.mark.full
@pytest.mark.parametrize("names", [("飞机", "港口"), ("кот", "лес")])
def test_other_scripts_are_drawn_with_a_system_font(names):
    """Needs fonts-droid-fallback and fonts-dejavu-core, or others of the known fonts."""
    first, second = (drawn(name, [50, 40, 90, 80]) for name in names)
    assert (first != second).any()
