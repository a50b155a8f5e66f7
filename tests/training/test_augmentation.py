import dataclasses
import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from ssd7_ffam_tf.datasets.records import Sample
from ssd7_ffam_tf.training.crops import Crops
from ssd7_ffam_tf.training.pictures import Held, Picture, PicturePool
from ssd7_ffam_tf.training.pipeline import Batches
from ssd7_ffam_tf.training.ssd_augmentation import SsdAugmentation


def red_block():
    pixels = np.zeros((90, 120, 3), np.uint8)
    pixels[20:50, 30:80, 0] = 255
    return Held(
        Picture(pixels, np.array([[30, 20, 80, 50]], np.float32), np.zeros(1, np.int32)), (1.0, 1.0), [1.0]
    )


@pytest.mark.parametrize("augmentation", [Crops((96, 96), True, mosaic=0), SsdAugmentation((96, 96), True)])
@given(seed=st.integers(0, 10**6))
def test_boxes_follow_their_pixels(augmentation, seed):
    crop = augmentation(red_block, random.Random(seed))
    redness = crop.pixels[..., 0].astype(int) - crop.pixels[..., 1:].min(axis=2)
    rows, columns = np.nonzero(redness > redness.max() / 2)
    for box in crop.boxes:
        np.testing.assert_allclose(
            box, [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1], atol=1.5
        )


def test_pictures_stay_upright_unless_overhead():
    held = red_block()
    held.picture.pixels[20:35, 30:80] = (0, 0, 255)

    def blue_is_above_red(augmentation, seed):
        pixels = augmentation(lambda: held, random.Random(seed)).pixels.astype(int)
        blue, red = (np.nonzero(pixels[..., channel] - pixels[..., 1] > 60)[0] for channel in (2, 0))
        return blue.mean() < red.mean() - 3

    assert all(blue_is_above_red(Crops((192, 192), mosaic=0), seed) for seed in range(20))
    assert not all(blue_is_above_red(Crops((192, 192), True, mosaic=0), seed) for seed in range(20))


def test_a_stretched_input_stretches_turned_objects_the_same_way():
    held = dataclasses.replace(red_block(), to_input=(0.5, 1.0))
    crops = Crops((128, 128), True, mosaic=0, zoom=1, stretch=1)
    boxes = np.concatenate([crops(lambda: held, random.Random(seed)).boxes for seed in range(20)])
    sizes = Counter(map(tuple, (boxes[:, 2:] - boxes[:, :2]).round()))
    assert {size for size, _ in sizes.most_common(2)} == {(25, 30), (15, 50)}  # from 50x30 and 30x50


def samples_in(folder, count, boxes):
    Image.new("RGB", (100, 100)).save(folder / "a.png")
    none = np.zeros(len(boxes), bool)
    return [
        Sample(folder / "a.png", (100, 100), np.float32(boxes), np.full(len(boxes), n, np.int32), none, none)
        for n in range(count)
    ]


def test_a_pool_too_large_for_memory_shows_every_picture_in_turn(tmp_path):
    pool = PicturePool(
        samples_in(tmp_path, 12, [(0, 0, 9, 9)]), lambda _: np.ones(2), 1, memory_bytes=3 * 30_000
    )
    rng = random.Random(0)
    drawn = [{pool.draw(step, rng).picture.class_ids[0] for _ in range(50)} for step in range(12)]
    assert {len(at_step) for at_step in drawn} == {3}
    assert set().union(*drawn) == set(range(12))


def test_hundreds_of_boxes_reach_the_batch_and_replicas_share_it_out(tmp_path):
    boxes = [(x, y, x + 4, y + 4) for x in range(0, 100, 5) for y in range(0, 100, 5)]
    pool = PicturePool(samples_in(tmp_path, 1, boxes), lambda _: np.ones(2), 1)
    batches = Batches(
        pool, lambda _: Crops((192, 192), mosaic=0, on_object=0), (192, 192), batch_size=4, seed=0
    )
    whole = batches.make(7)
    assert np.bincount(whole.crop_ids).tolist() == [400] * 4
    np.testing.assert_array_equal(
        batches.make(7, replica=1, replicas=2).boxes, whole.boxes[whole.crop_ids % 2 == 1]
    )
