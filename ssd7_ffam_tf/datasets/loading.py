"""From a source to a Dataset."""

import csv
import re
import zlib
from pathlib import Path

import numpy as np
from defusedxml import ElementTree

from ssd7_ffam_tf.datasets.records import SPLITS, Dataset, Sample
from ssd7_ffam_tf.errors import InputError

NWPU = (
    "airplane,ship,storage tank,baseball diamond,tennis court,basketball court,ground track field,harbor,bridge,vehicle"
).split(",")
CORNERS = ("xmin", "ymin", "xmax", "ymax")


def load_dataset(source: str, images: Path | None = None) -> Dataset:
    from ssd7_ffam_tf.runtime.images import read_size

    root = Path(source)
    found: list = []
    names = None
    if (root / "ground truth").is_dir():
        names = NWPU
        for path in sorted(root.glob("ground truth/*.txt")):
            rows = [re.findall(r"\d+", line) for line in path.read_text().splitlines() if line.strip()]
            n = int(path.stem)
            split = "test" if n % 5 == 0 else "val" if n % 10 == 1 else "train"
            boxes = [(NWPU[int(row[4]) - 1], row[:4]) for row in rows]
            found.append((root / "positive image set" / f"{path.stem}.jpg", split, boxes))
    elif (root / "Annotations").is_dir():
        for split in SPLITS:
            for stem in (root / f"ImageSets/Main/{split}.txt").read_text().split():
                objects = ElementTree.parse(root / f"Annotations/{stem}.xml").findall("object")
                boxes = [(o.findtext("name"), [o.findtext(f"bndbox/{c}") for c in CORNERS]) for o in objects]
                found.append((root / f"JPEGImages/{stem}.jpg", split, boxes))
    elif (root / "labels.csv").is_file():
        pictures: dict = {}
        for row in csv.DictReader((root / "labels.csv").read_text().splitlines()):
            pictures.setdefault(row["filename"], []).append((row["class"], [row[c] for c in CORNERS]))
        for name, boxes in pictures.items():
            found.append((root / name, "val" if zlib.crc32(name.encode()) % 100 < 15 else "train", boxes))
    else:
        raise InputError(f"{source}: no labels found")
    names = names or sorted({name for _, _, boxes in found for name, _ in boxes})
    splits: dict = {split: [] for split in SPLITS}
    for path, split, boxes in found:
        size = read_size(path)
        corners = np.array([box for _, box in boxes], np.float32).reshape(-1, 4).clip(0, size * 2)
        keep = (corners[:, 2:] > corners[:, :2]).all(1)
        ids = np.array([names.index(name) for name, _ in boxes], np.int32)[keep]
        no = np.zeros(len(ids), bool)
        splits[split].append(Sample(path, size, corners[keep].astype(np.float32), ids, no, no))
    return Dataset(tuple(names), {split: tuple(samples) for split, samples in splits.items()})
