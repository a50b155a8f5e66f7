import json
import zlib

import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def make(tmp_path):
    """Writes {path: content}. None is a 100x80 picture of its own look; lists and dicts are JSON."""

    def write(files):
        for name, content in files.items():
            path = tmp_path / "set" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                cells = np.random.default_rng(zlib.crc32(name.encode())).integers(
                    0, 256, (8, 10, 3), np.uint8
                )
                content = Image.fromarray(cells).resize((100, 80), Image.Resampling.BILINEAR)
            if isinstance(content, Image.Image):
                content.save(path)
            else:
                content = json.dumps(content) if isinstance(content, dict | list) else content
                path.write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "set"

    return write


@pytest.fixture
def voc():
    def text(*boxes, head=""):
        objects = "".join(
            f"<object><name>{name}</name><bndbox><xmin>{x1}</xmin><ymin>{y1}</ymin>"
            f"<xmax>{x2}</xmax><ymax>{y2}</ymax></bndbox></object>\n"
            for name, x1, y1, x2, y2 in boxes or [("cat", 10, 20, 50, 60)]
        )
        return f"<annotation>{head}\n{objects}</annotation>\n"

    return text


@pytest.fixture
def boxes_of():
    """{picture name: [(class, x1, y1, x2, y2)]} over all splits."""

    def collect(dataset):
        return {
            sample.image_path.name: [
                (dataset.class_names[class_id], *(round(value, 2) for value in box))
                for class_id, box in zip(sample.class_ids, sample.boxes.tolist(), strict=True)
            ]
            for samples in dataset.splits.values()
            for sample in samples
        }

    return collect


@pytest.fixture
def stems_of():
    def collect(dataset):
        return tuple(sorted(sample.image_path.stem for sample in split) for split in dataset.splits.values())

    return collect
