"""The real MediaPipe Tasks ObjectDetector, which setup_mediapipe.sh installs, on `litert` files."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from ssd7_ffam_tf import metrics
from ssd7_ffam_tf.datasets import load_dataset
from ssd7_ffam_tf.export.packaging import package
from ssd7_ffam_tf.metrics.evaluation import SCORING_THRESHOLD
from ssd7_ffam_tf.runtime.detector import Detector
from ssd7_ffam_tf.runtime.images import load_image
from tests.export.colour_model import colour_heads, colour_spec, paint
from tests.metrics.labelled import found

pytestmark = pytest.mark.full
HERE = Path(__file__).parent
PYTHON = HERE.parents[1] / ".tools/mediapipe/bin/python"


def mediapipe(detector, pictures):
    """MediaPipe's detections with `detector`'s file and threshold. It gets no network: it reports usage."""
    assert PYTHON.exists(), "run tests/devices/setup_mediapipe.sh first"
    request = {
        "model": detector.model_path,
        "score_threshold": detector.score_threshold,
        "pictures": pictures,
    }
    done = subprocess.run(
        ["unshare", "-n" if os.geteuid() == 0 else "-rn", PYTHON, HERE / "run_mediapipe.py"],
        input=json.dumps(request, default=str),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return [
        found([(*row["box"], detector.class_names.index(row["name"]), row["score"]) for row in rows])
        for rows in json.loads(done.stdout)
    ]


@pytest.mark.parametrize("activation", ["sigmoid", "softmax"])
def test_class_names_and_boxes_come_through(tmp_path, activation):
    spec = colour_spec(class_names=("red", "grün", "deep blue"), score_activation=activation)
    (tmp_path / "model.tflite").write_bytes(package(colour_heads(spec), spec, "litert"))
    Image.fromarray(paint([(4, 1, 2), (0, 3, 1)])).resize((192, 256), Image.NEAREST).save(tmp_path / "a.png")
    (theirs,) = mediapipe(Detector(tmp_path / "model.tflite"), [tmp_path / "a.png"])
    theirs = theirs[np.argsort(theirs.class_ids)]
    assert theirs.class_ids.tolist() == [1, 2]
    # MediaPipe rounds a box's corner and its size down to whole pixels.
    np.testing.assert_allclose(theirs.boxes, [[0, 192, 32, 256], [128, 64, 160, 128]], atol=2)


def test_boxes_agree_with_detector_when_neither_resizes(tmp_path, shared_data):
    detector = Detector("nwpu", score_threshold=0.3)
    samples = load_dataset(str(shared_data / "nwpu")).splits["val"][::5]
    paths = [tmp_path / f"{at}.png" for at in range(len(samples))]
    for sample, path in zip(samples, paths, strict=True):
        Image.fromarray(load_image(sample.image_path, detector.spec.input_size)).save(path)
    agreed = total = 0
    for path, theirs in zip(paths, mediapipe(detector, paths), strict=True):
        ours = detector.detect(path)
        boxes = theirs.boxes.clip(0, detector.spec.input_size * 2)
        same = np.abs(ours.boxes[:, None] - boxes).max(axis=2) <= 2
        same &= ours.class_ids[:, None] == theirs.class_ids
        same &= np.abs(ours.scores[:, None] - theirs.scores) < 1e-3
        agreed, total = agreed + same.any(axis=1).sum(), total + max(len(ours), len(theirs))
    print(f"\n{agreed} of {total} boxes agree")
    # Equal int8 scores leave NMS a choice of box.
    assert total > 50 and agreed >= 0.95 * total


def test_map50_through_its_own_preprocessing_is_close_to_detectors(shared_data, capsys):
    detector = Detector("nwpu", score_threshold=SCORING_THRESHOLD)
    dataset = load_dataset(str(shared_data / "nwpu"))
    assert dataset.class_names == detector.class_names
    samples = dataset.splits["test"]
    ours, theirs = (
        100 * metrics.score(samples, detections, dataset.class_names).map50
        for detections in (
            metrics.detect_all("nwpu", samples),
            mediapipe(detector, [sample.image_path for sample in samples]),
        )
    )
    with capsys.disabled():
        print(f"\nNWPU test mAP50: Detector {ours:.1f}, MediaPipe {theirs:.1f}")
    assert theirs >= ours - 1.5
