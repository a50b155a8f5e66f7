import contextlib
import io

import numpy as np
import pytest
from pycocotools.coco import COCO

from ssd7_ffam_tf.datasets import load_dataset


def counts(dataset):
    return [(len(split), sum(len(sample.boxes) for sample in split)) for split in dataset.splits.values()]


def test_nwpu(shared_data):
    dataset = load_dataset(shared_data / "nwpu")
    (train, val, test) = counts(dataset)
    assert (train[0], val[0], test, train[1] + val[1] + test[1]) == (455, 65, (130, 708), 3896)
    assert dataset.class_names[:3] == ("airplane", "ship", "storage tank")


def test_bccd_as_xml_and_as_csv(shared_data, boxes_of):
    xml, table = load_dataset(shared_data / "bccd"), load_dataset(shared_data / "bccd/labels.csv")
    assert [pictures for pictures, _ in counts(xml)] == [205, 87, 72]
    assert sum(boxes for _, boxes in counts(xml)) == 4888 - 2
    assert any(problem.startswith("boxes with no area, dropped (2)") for problem in xml.problems)
    assert boxes_of(xml) == boxes_of(table)


@pytest.mark.parametrize("export", ["voc", "coco_a", "coco_b", "cvat", "labelme", "yolo"])
def test_six_exports_give_the_same_273_boxes(shared_data, boxes_of, export):
    folder = shared_data / "voc100"
    dataset = load_dataset(folder / "labels" / export, folder / "images")
    found = boxes_of(dataset)
    assert (len(found), sum(map(len, found.values())), dataset.problems) == (100, 273, ())
    with contextlib.redirect_stdout(io.StringIO()):
        reference = COCO(folder / "labels/coco_a/instances_default.json")
    for image_id, image in reference.imgs.items():
        for annotation in reference.imgToAnns[image_id]:
            x, y, width, height = annotation["bbox"]
            name = reference.cats[annotation["category_id"]]["name"]
            candidates = np.array([box[1:] for box in found[image["file_name"]] if box[0] == name])
            assert np.abs(candidates - (x, y, x + width, y + height)).max(axis=1).min() < 0.02
