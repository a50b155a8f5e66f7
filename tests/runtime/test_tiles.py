import dataclasses

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from ssd7_ffam_tf import Detections, Detector
from ssd7_ffam_tf.runtime.detector import ShrunkPictureWarning
from ssd7_ffam_tf.runtime.images import Picture
from ssd7_ffam_tf.runtime.tiles import detect_in_tiles, needs_tiles, tile_starts
from tests.export.colour_model import colour_spec
from tests.runtime.fakes import write_model
from tests.runtime.mosaic import separate_and_mosaic

AERIAL = colour_spec(
    512, 320, fixed_scale=True, median_picture_size=(958, 597), largest_picture_size=(1728, 1028)
)
PHOTOS = colour_spec(320, 320, median_picture_size=(500, 375), largest_picture_size=(500, 500))


@pytest.mark.parametrize(
    ("spec", "size", "mode", "expected"),
    [
        (AERIAL, (958, 597), "auto", False),
        (AERIAL, (1728, 1028), "auto", False),
        (AERIAL, (1916, 1194), "auto", True),
        (AERIAL, (10_000, 300), "auto", True),
        (AERIAL, (10_000, 10_000), "off", False),
        (AERIAL, (1728, 1028), "on", True),
        (AERIAL, (200, 200), "on", False),
        (PHOTOS, (1920, 1080), "auto", False),
        (PHOTOS, (8160, 6120), "auto", False),
        (PHOTOS, (10_000, 10_000), "auto", True),
        (PHOTOS, (1920, 1080), "on", True),
    ],
)
def test_which_pictures_are_tiled(spec, size, mode, expected):
    assert needs_tiles(size, spec, mode) == expected


def test_a_larger_input_tiles_at_the_scale_of_training():
    spec = dataclasses.replace(AERIAL, input_size=(1024, 640), trained_input_size=(512, 320))
    seen = []

    def nothing(pixels, placement):
        seen.append(placement.picture_size)
        return Detections(np.empty((0, 4), np.float32), np.empty(0, np.float32), np.empty(0, np.int32))

    # Twice the median picture fills twice the input of training.
    detect_in_tiles(Picture(np.zeros((1194, 1916, 3), np.uint8)), spec, nothing)
    assert seen == [(1024, 638)]


@given(st.integers(320, 20_000))
def test_tiles_cover_the_length_with_overlap_and_none_to_spare(length):
    starts = tile_starts(length, 320, 96)
    assert (starts[0], starts[-1]) == (0, length - 320)
    assert (np.diff(starts) <= 224).all()
    assert 320 + (len(starts) - 2) * 224 < length


@example(515, 204, 206)
@example(51, 194, 125)
@given(st.integers(0, 10_000), st.integers(100, 700), st.integers(70, 500))
def test_objects_of_any_size_come_out_once_and_whole(seed, width, height):
    """A perfect detector, which reports whatever part of each object its tile shows."""
    random = np.random.default_rng(seed)
    scene = np.zeros((height, width, 3), np.uint8)
    expected = []
    for number in range(1, 40):
        x, y = random.integers(0, (width - 4, height - 4))
        x2, y2 = np.minimum(
            np.array([x, y]) + random.integers(4, random.choice([12, 40, 200]), 2), (width, height)
        )
        if not scene[y:y2, x:x2].any():
            scene[y:y2, x:x2] = number
            expected.append([x, y, x2, y2])

    def detect(pixels, placement):
        boxes = []
        for number in set(np.unique(pixels).tolist()) - {0, 128}:
            ys, xs = np.nonzero(pixels[..., 0] == number)
            boxes.append([xs.min(), ys.min(), xs.max() + 1, ys.max() + 1])
        count = len(boxes)
        return Detections(np.float32(boxes).reshape(-1, 4), random.random(count, "f"), np.zeros(count, "i"))

    found = detect_in_tiles(Picture(scene), colour_spec(), detect)
    assert sorted(found.boxes.tolist()) == sorted(expected)
    assert (np.diff(found.scores) <= 0).all()


def test_an_object_that_shrinking_would_lose_is_found_or_warned_of(tmp_path):
    scene = np.full((1280, 1920, 3), 128, np.uint8)
    scene[-32:, -32:] = (0, 0, 255)
    sizes = {"median_picture_size": (192, 128), "largest_picture_size": (200, 150)}
    found = Detector(write_model(tmp_path / "aerial.tflite", fixed_scale=True, **sizes)).detect(scene)
    assert (found.boxes.tolist(), found.class_names) == ([[1888, 1248, 1920, 1280]], ["blue"])

    photos = write_model(tmp_path / "photos.tflite", **sizes)
    with pytest.warns(ShrunkPictureWarning, match="--tile on"):
        assert len(Detector(photos).detect(scene)) == 0
    assert Detector(photos, tile="on").detect(scene).boxes.tolist() == found.boxes.tolist()


@pytest.mark.full
def test_a_mosaic_scores_within_two_points_of_its_pictures(shared_data):
    separate, mosaic = separate_and_mosaic("nwpu", shared_data / "nwpu", "test")
    assert mosaic >= separate - 0.02
