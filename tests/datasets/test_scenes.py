import numpy as np

from ssd7_ffam_tf.datasets import load_dataset
from ssd7_ffam_tf.datasets.scenes import write_scenes
from ssd7_ffam_tf.runtime.images import load_image

SHARE_OF_BOX = {"circle": np.pi / 4, "square": 1, "triangle": 0.5}


def test_each_box_is_filled_as_its_shape_would_fill_it(tmp_path):
    write_scenes(tmp_path, 30, seed=1)
    dataset = load_dataset(tmp_path)
    assert (dataset.class_names, dataset.problems) == (tuple(SHARE_OF_BOX), ())
    for sample in dataset.splits["train"]:
        bright = load_image(sample.image_path).max(axis=2) > 160
        for (x1, y1, x2, y2), class_id in zip(sample.boxes.astype(int), sample.class_ids, strict=True):
            assert abs(bright[y1:y2, x1:x2].mean() - SHARE_OF_BOX[dataset.class_names[class_id]]) < 0.1


def test_a_seed_gives_the_same_scenes(tmp_path):
    labels = []
    for number, seed in enumerate((1, 1, 2)):
        write_scenes(tmp_path / str(number), 3, seed)
        labels.append((tmp_path / str(number) / "labels.csv").read_text())
    assert labels[0] == labels[1] != labels[2]
