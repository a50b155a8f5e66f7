from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from ssd7_ffam_tf.datasets import Sample, load_dataset
from ssd7_ffam_tf.datasets.holdout import hold_out


def looks(count, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (count, 12, 12, 3))


def val_of(names, thumbnails, classes=None):
    samples = []
    for name, ids in zip(names, classes or [[0]] * len(names), strict=True):
        no = np.zeros(len(ids), bool)
        samples.append(
            Sample(Path(f"{name}.jpg"), (9, 9), np.zeros((len(ids), 4)), np.array(ids, int), no, no)
        )
    return {sample.image_path.stem for sample in hold_out(samples, thumbnails)}


@pytest.mark.parametrize("pattern", ["IMG_{:04}", "{}", "cat ({})", "{:x}z"])
def test_val_is_15_percent_and_survives_adding_pictures(pattern):
    names, thumbnails = [pattern.format(number) for number in range(600)], looks(600)
    before, after = val_of(names[::2], thumbnails[::2]), val_of(names, thumbnails)
    assert before == after & set(names[::2])
    assert len(after) / 600 == pytest.approx(0.15, abs=0.03)


@given(st.lists(st.lists(st.integers(0, 5), max_size=3), min_size=1, max_size=30))
def test_every_class_stays_in_train(classes):
    names = [str(number) for number in range(len(classes))]
    val = val_of(names, looks(len(names)), classes)
    in_train = {each for name, ids in zip(names, classes, strict=True) if name not in val for each in ids}
    assert in_train == {each for ids in classes for each in ids}


@pytest.mark.parametrize("count", [2, 3, 5, 10, 20])
@pytest.mark.parametrize("alike", [False, True])
def test_a_small_set_has_both_sides(count, alike):
    thumbnails = looks(1).repeat(count, 0) if alike else looks(count)
    assert 1 <= len(val_of([f"p{number}" for number in range(count)], thumbnails)) <= count / 2


def test_one_long_video_is_cut_into_runs():
    names = [f"frame_{number}" for number in range(1500)]
    thumbnails = np.cumsum(looks(1500) - 127.5, axis=0)  # each frame is like the last, and drifts
    val = val_of(names, thumbnails)
    sides = np.array([name in val for name in names])
    assert 0.08 < sides.mean() < 0.25
    assert np.count_nonzero(np.diff(sides)) < 40
    assert val_of(names[:1000], thumbnails[:1000]) == val & set(names[:1000])


@pytest.mark.parametrize("start", range(0, 100, 10))
def test_a_burst_with_many_of_the_boxes_stays_in_train(start):
    names, thumbnails, classes = [str(number) for number in range(100)], looks(100), [[0]] * 100
    thumbnails[start : start + 10], classes[start : start + 10] = thumbnails[start], [[0] * 9] * 10
    assert val_of(names, thumbnails, classes).isdisjoint(names[start : start + 10])


def test_roboflow_copies_of_a_picture_stay_together():
    names = [f"p{number // 3}_jpg.rf.{number:x}" for number in range(150)]
    val = val_of(names, looks(150))
    assert len(val) == 3 * len({name.split(".")[0] for name in val}) > 0


def test_bursts_stay_on_one_side_whatever_their_names(make, voc):
    random = np.random.default_rng(0)
    burst_of, files = {}, {}
    for burst in range(20):
        scene = Image.fromarray(random.integers(30, 200, (8, 10, 3), np.uint8)).resize((104, 84))
        for shot in range(4):
            stem = random.bytes(4).hex()
            burst_of[stem] = burst
            shifted = scene.crop((shot, shot // 2, shot + 100, shot // 2 + 80))
            files |= {f"{stem}.jpg": shifted.point(lambda v, shot=shot: v + 9 * shot), f"{stem}.xml": voc()}
    splits = load_dataset(make(files)).splits
    train, val = ({burst_of[sample.image_path.stem] for sample in splits[side]} for side in ("train", "val"))
    assert val
    assert train.isdisjoint(val)
