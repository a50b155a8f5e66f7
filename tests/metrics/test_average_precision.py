import json

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from ssd7_ffam_tf.metrics import score
from tests.metrics.labelled import found, sample

A, B, C, NOWHERE = (0, 0, 10, 10), (20, 0, 30, 10), (40, 0, 50, 10), (90, 90, 99, 99)


def pycocotools_precision(samples, detections, classes):
    """[IoU, recall, class], with -1 for a class that has no box."""

    def record(image, box, class_id):
        x1, y1, x2, y2 = box.tolist()
        return {
            "image_id": image,
            "bbox": [x1, y1, x2 - x1, y2 - y1],
            "category_id": int(class_id),
            "area": 1,
        }

    boxes = [
        {**record(image, *row), "iscrowd": int(crowd)}
        for image, s in enumerate(samples)
        for *row, crowd in zip(s.boxes, s.class_ids, s.crowd, strict=True)
    ]
    results = [
        {**record(image, *row), "score": float(value)}
        for image, d in enumerate(detections)
        for *row, value in zip(d.boxes, d.class_ids, d.scores, strict=True)
    ]
    truth = COCO()
    truth.dataset = {
        "info": {},
        "images": [{"id": image} for image in range(len(samples))],
        "categories": [{"id": class_id} for class_id in range(classes)],
        "annotations": [{**box, "id": number} for number, box in enumerate(boxes, 1)],
    }
    truth.createIndex()
    judge = COCOeval(truth, truth.loadRes(results), "bbox")
    judge.params.maxDets, judge.params.areaRng = [10_000], [[0, 1e10]]
    judge.evaluate()
    judge.accumulate()
    return judge.eval["precision"][..., 0, 0]


@pytest.mark.parametrize("seed", range(25))
def test_coco_figures_equal_pycocotools_with_crowds_and_ties(seed):
    random = np.random.default_rng(seed)
    samples, detections = [], []
    for count in random.integers(0, 25, 6):
        corners = random.integers(0, 12, (count, 2))
        boxes = np.hstack([corners, corners + random.integers(8, 14, (count, 2))])
        rows = np.column_stack([boxes, random.integers(0, 3, count)])
        samples.append(sample(rows, crowd=np.flatnonzero(random.random(count) < 0.1)))
        guesses = rows.repeat(2, axis=0)[random.random(2 * count) < 0.7]
        guesses = guesses + random.integers(-1, 2, guesses.shape) * (1, 1, 1, 1, 0)
        guesses[random.random(len(guesses)) < 0.1, 4] = 3
        detections.append(found(np.column_stack([guesses, random.integers(1, 9, len(guesses)) / 8])))
    precision = pycocotools_precision(samples, detections, 4)[..., :3]
    scores = score(samples, detections, "abcd")
    assert [row.ap50_95 for row in scores.per_class] == pytest.approx(precision.mean(axis=(0, 1)))
    expected = precision[0].mean(), precision[5].mean(), precision.mean()
    assert (scores.map50, scores.map75, scores.map50_95) == pytest.approx(expected)


def test_the_reference_score_of_voc100(shared_data):
    folder = shared_data / "voc100"
    names = (folder / "voc.names").read_text().split()
    coco = json.loads(next((folder / "labels").glob("coco_a*/*.json")).read_text())
    class_ids = {category["id"]: names.index(category["name"]) for category in coco["categories"]}
    samples, detections = [], []
    for image in coco["images"]:
        own = [(*a["bbox"], a["category_id"]) for a in coco["annotations"] if a["image_id"] == image["id"]]
        samples.append(sample([(x, y, x + w, y + h, class_ids[c]) for x, y, w, h, c in own]))
        path = (folder / "detections" / image["file_name"]).with_suffix(".txt")
        rows = np.array(path.read_text().split() if path.exists() else [], float).reshape(-1, 6)
        detections.append(found(rows[:, [2, 3, 4, 5, 0, 1]]))
    scores = score(samples, detections, names)
    assert (scores.map50_95, scores.map50, scores.map75) == pytest.approx(
        (0.34696, 0.61003, 0.35371), abs=1e-5
    )


def test_voc_figures_worked_out_on_paper():
    # Hit, false alarm, hit, and one box missed: precision is 1 up to recall 1/3, then 2/3 up to 2/3.
    labels = sample([(*A, 0), (*B, 0), (*C, 0)])
    scores = score([labels], [found([(*A, 0, 0.9), (*NOWHERE, 0, 0.8), (*B, 0, 0.7)])], "a")
    assert scores.voc_map == pytest.approx((1 + 2 / 3) / 3)
    assert scores.voc_map_11_point == pytest.approx((4 + 3 * 2 / 3) / 11)
    assert scores.map50 == pytest.approx((34 + 33 * 2 / 3) / 101)


def test_voc_takes_only_the_closest_box_where_coco_falls_back_on_a_free_one():
    labels = sample([(*A, 0), (2, 0, 12, 10, 0)])
    scores = score([labels], [found([(*A, 0, 0.9), (*A, 0, 0.8)])], "a")
    assert (scores.map50, scores.voc_map) == (1, 0.5)


def test_a_difficult_box_is_neither_a_miss_nor_a_false_alarm():
    labels = sample([(*A, 0), (*B, 0), (*C, 0)], difficult=[1, 2])
    scores = score([labels], [found([(*B, 0, 0.9), (*B, 0, 0.8), (*A, 0, 0.7)])], "a")
    assert (scores.map50_95, scores.voc_map, scores.per_class[0].boxes) == (1, 1, 1)


@pytest.mark.parametrize(("kind", "expected"), [("crowd", 1), ("difficult", 0.5)])
def test_only_a_crowd_absorbs_a_small_detection_inside_it(kind, expected):
    labels = sample([(*A, 0), (50, 50, 200, 200, 0)], **{kind: [1]})
    scores = score([labels], [found([(*NOWHERE, 0, 0.9), (*A, 0, 0.7)])], "a")
    assert scores.map50 == scores.voc_map == expected


def test_a_class_with_no_boxes_is_left_out_and_a_class_never_found_is_not():
    scores = score([sample([(*A, 0), (*B, 2)])], [found([(*A, 0, 0.9), (*C, 1, 0.9)])], "abc")
    per_class = json.loads(json.dumps(scores.to_dict()))["per_class"]
    assert {name: row["ap50"] for name, row in per_class.items()} == {"a": 1, "c": 0}
    assert scores.map50 == 0.5


def test_a_picture_with_a_thousand_objects_can_score_in_full():
    rows = [(20 * i, 0, 20 * i + 10, 10, 0) for i in range(1000)]
    assert score([sample(rows)], [found([(*row, 0.5) for row in rows])], "a").map50_95 == 1


@pytest.mark.parametrize(("samples", "detections"), [([], []), ([sample([])], [found([(*A, 0, 1)])])])
def test_nothing_to_find_scores_zero(samples, detections):
    scores = score(samples, detections, "a")
    assert (scores.map50, scores.per_class) == (0, ())
