"""The label files that `detect` writes are read back as they were meant."""

import numpy as np
import pytest

from ssd7_ffam_tf.datasets import load_dataset
from ssd7_ffam_tf.runtime.detections import Detections
from ssd7_ffam_tf.runtime.label_files import WRITERS, Batch
from ssd7_ffam_tf.runtime.output_folder import OutputFolder
from ssd7_ffam_tf.runtime.results import Result
from ssd7_ffam_tf.runtime.sources import find_sources

NAMES = ("<b>x</b>", "=1+1", 'a"b*/', "storage tank", "猫, 犬", "-1")


@pytest.mark.parametrize("format", ["csv", "coco", "yolo", "voc"])
def test_round_trip(make, tmp_path, format):
    pictures = make(dict.fromkeys(("=a.jpg", "day/b.jpg", "night/b.jpg", "c.jpg", "c.png")))
    sources = find_sources([str(pictures)], None, pytest.fail)
    ids = np.arange(len(NAMES), dtype=np.int32)
    written = {}
    with WRITERS[format](Batch(OutputFolder(tmp_path / "out", []), NAMES, sources)) as add:
        for number, source in enumerate(sources):
            written[source.location] = boxes = np.float32([1, 2, 30, 40]) + ids[:, None] + 7 * number
            add(Result(source, Detections(boxes, np.ones(len(ids), np.float32), ids, NAMES, (100, 80))))

    dataset = load_dataset(tmp_path / "out" / format, pictures)
    samples = [sample for split in dataset.splits.values() for sample in split]
    assert (len(samples), dataset.problems) == (5, ())
    for sample in samples:
        assert tuple(dataset.class_names[class_id] for class_id in sample.class_ids) == NAMES
        np.testing.assert_allclose(sample.boxes, written[str(sample.image_path)], atol=0.01)
