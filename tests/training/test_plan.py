from dataclasses import replace

import numpy as np
import pytest

from ssd7_ffam_tf import Detector
from ssd7_ffam_tf.datasets import load_dataset
from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.training.plan import make_plan
from ssd7_ffam_tf.training.settings import Settings


def architecture_for(scenes, size, parent):
    dataset = load_dataset(str(scenes))
    spec = parent and Detector(parent).spec
    plan = make_plan(Settings(str(scenes), size=size), dataset.splits["train"], dataset.class_names, spec)
    return plan.spec.architecture


@pytest.mark.parametrize(
    ("size", "parent"), [("default", "nwpu"), ("fast", "nwpu-fast"), ("micro", "nwpu-micro")]
)
def test_a_released_model_is_fine_tuned_under_its_own_size(scenes, size, parent):
    assert architecture_for(scenes, size, parent) == Detector(parent).spec.architecture


def test_a_size_alone_picks_a_network_and_another_size_is_refused(scenes):
    assert architecture_for(scenes, "fast", None) == "ssd7_ffam_swift"
    with pytest.raises(InputError, match="--size asks for ssd7_ffam_micro but --init_from asks for"):
        architecture_for(scenes, "micro", "nwpu")


def test_the_usual_picture_is_the_median_by_how_far_it_shrinks(scenes):
    dataset = load_dataset(str(scenes))
    # At 480x320 these shrink by 2, 2.5 and 3. By area, the first is the median.
    sizes = [(960, 640), (1200, 400), (1440, 900)]
    samples = [replace(dataset.splits["train"][0], size=size) for size in sizes]
    spec = make_plan(Settings(str(scenes), input_size=(480, 320)), samples, dataset.class_names, None).spec
    assert (spec.median_picture_size, spec.largest_picture_size) == ((1200, 400), (1440, 900))


def test_a_stretched_plan_measures_each_side_by_itself(scenes):
    dataset = load_dataset(str(scenes))
    # At 480x320, a box of a sixteenth of the width and of the height is 30x20, whatever the picture's shape.
    samples = [
        replace(
            dataset.splits["train"][0],
            size=size,
            boxes=np.float32([[0, 0, *size]]) / 16,
            class_ids=np.zeros(1, np.int32),
        )
        for size in [(960, 640), (1200, 400), (1440, 900)]
    ]
    settings = Settings(str(scenes), input_size=(480, 320), stretch=True)
    spec = make_plan(settings, samples, dataset.class_names, None).spec
    assert (spec.resize, spec.median_picture_size) == ("stretch", (1200, 640))
    assert spec.levels[0].sizes == ((30, 20),)
