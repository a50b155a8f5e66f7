"""The `litert` form under the rules of Frigate 0.18's TFLite detectors. Frigate itself is not run."""

import subprocess
import sys

import cv2
import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

from ssd7_ffam_tf.datasets import load_dataset
from ssd7_ffam_tf.export.packaging import package
from ssd7_ffam_tf.metrics.matching import match
from ssd7_ffam_tf.runtime.images import load_image
from ssd7_ffam_tf.runtime.letterbox import place
from ssd7_ffam_tf.runtime.metadata import read_spec
from ssd7_ffam_tf.runtime.model_file import find_model
from tests.export.colour_model import colour_heads, colour_spec, paint
from tests.metrics.labelled import found, sample

CUT_OFF, MOST_OBJECTS = 0.4, 20
SMALLEST_REGION, REGION_GROWTH = 320, 1.35


class Frigate:
    def __init__(self, model):
        self.interpreter = Interpreter(model_content=model)
        self.interpreter.allocate_tensors()

    def detect(self, region):
        """The objects in a square of RGB pixels. Outputs are taken by position, up to the first low score."""
        (image,) = self.interpreter.get_input_details()
        pixels = cv2.resize(region, image["shape"][2:0:-1].tolist(), interpolation=cv2.INTER_LINEAR)
        self.interpreter.set_tensor(image["index"], pixels[None])
        self.interpreter.invoke()
        outputs = self.interpreter.get_output_details()
        boxes, classes, scores, count = (
            self.interpreter.get_tensor(output["index"])[0] for output in outputs
        )
        rows = np.column_stack([boxes[:, [1, 0, 3, 2]] * len(region), classes, scores])
        rows = rows[: min(int(count), MOST_OBJECTS)]
        return found(rows[np.logical_and.accumulate(rows[:, 5] >= CUT_OFF)])


def region_round(frame, box):
    """The square that Frigate cuts round one moving object, black past the frame, and its corner."""
    side = max(SMALLEST_REGION, int((box[2:] - box[:2]).max() * REGION_GROWTH) // 4 * 4)
    room = np.maximum(np.array(frame.shape[1::-1]) - side, 0)
    left, top = np.clip((box[:2] + box[2:] - side) / 2, 0, room).astype(int)
    inside = frame[top : top + side, left : left + side]
    return np.pad(inside, [(0, side - inside.shape[0]), (0, side - inside.shape[1]), (0, 0)]), (left, top)


def best_scores(frigate, samples, frame_size):
    """For each labelled object, the score that Frigate gets for it in a region of its own; 0 for a miss."""
    scores = []
    for each in samples:
        size = frame_size(each.size)
        frame = load_image(each.image_path, size)
        scales = np.tile(np.divide(size, each.size), 2)
        for box, class_id in zip(each.boxes * scales, each.class_ids, strict=True):
            region, corner = region_round(frame, box)
            objects = frigate.detect(region)
            hits = match(sample([(*(box - corner * 2), class_id)]), objects).coco[:, 0] > 0
            scores.append(objects.scores[hits].max(initial=0))
    return np.array(scores)


@pytest.fixture
def colours():
    spec = colour_spec(96, 96)
    return Frigate(package(colour_heads(spec), spec, "litert"))


def test_outputs_by_position_are_boxes_classes_falling_scores_and_count(colours):
    picture = paint([(4, 1, 2)], 96, 96)
    picture[48:64, 0:16] = (190, 0, 0)  # a logit of 8 x 190/255 - 5, or 1.0 in the model's steps
    picture[80:96, 0:16] = (0, 128, 0)  # a logit of -1.0: above the model's floor, under the cut-off
    objects = colours.detect(picture.repeat(2, 0).repeat(2, 1))
    assert objects.class_ids.tolist() == [2, 0]
    np.testing.assert_allclose(objects.scores, [0.9526, 0.7311], atol=1e-4)
    np.testing.assert_allclose(objects.boxes, [[128, 32, 160, 64], [0, 96, 32, 128]], atol=0.01)


def test_a_frame_leaves_nothing_behind_for_the_next(colours):
    assert len(colours.detect(paint([(x, y, 0) for x in range(6) for y in range(6)], 96, 96))) == 20
    assert len(colours.detect(paint([], 96, 96))) == 0


@pytest.mark.full
def test_recall_through_square_regions_and_the_cut_off(tmp_path, shared_data, capsys):
    square = tmp_path / "square.tflite"
    flags = ["--model", "nwpu", "--target", "litert", "--input_size", "320x320", "--output", square]
    subprocess.run([sys.executable, "-m", "ssd7_ffam_tf.convert", *flags], check=True)
    frigate = Frigate(square.read_bytes())
    spec = read_spec(find_model("nwpu").read_bytes())
    samples = load_dataset(str(shared_data / "nwpu")).splits["test"]
    frames = {"at the training scale": lambda size: place(size, spec).fitted_size, "at full size": tuple}
    scores = {name: best_scores(frigate, samples, frame_size) for name, frame_size in frames.items()}
    with capsys.disabled():
        for name, values in scores.items():
            recalls = ", ".join(f"{(values >= cut).mean():.1%} at {cut}" for cut in (CUT_OFF, 0.5, 0.7))
            print(f"\nNWPU test recall, frames {name}: {recalls}")
    assert (scores["at the training scale"] >= CUT_OFF).mean() >= 0.8
