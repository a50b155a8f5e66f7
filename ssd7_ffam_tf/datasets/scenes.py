"""Generated scenes, for trying the whole path from pictures to a model with no data set at hand."""

import colorsys
import csv
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

SIZE = (160, 128)
CLASS_NAMES = ("circle", "square", "triangle")
_SIDES = (20, 56)
_MAX_SHAPES = 4

_Box = tuple[int, int, int, int]


def write_scenes(folder: Path, count: int, seed: int) -> None:
    """Write `count` pictures of shapes to `folder/images`, and their boxes to `folder/labels.csv`."""
    random = np.random.default_rng(seed)
    (folder / "images").mkdir(parents=True, exist_ok=True)
    with (folder / "labels.csv").open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["filename", "class", "xmin", "ymin", "xmax", "ymax"])
        for number in range(count):
            name = f"images/scene_{number:05}.jpg"
            picture, shapes = _scene(random)
            picture.save(folder / name, quality=92)
            table.writerows([name, shape, *box] for shape, box in shapes)


def _scene(random: np.random.Generator) -> tuple[Image.Image, list[tuple[str, _Box]]]:
    # Dull blotches under bright shapes: colour says where a shape is, and never which one it is.
    blotches = random.integers(25, 105, 3) + random.integers(-25, 25, (4, 5, 3))
    picture = Image.fromarray(blotches.astype(np.uint8)).resize(SIZE, Image.Resampling.BICUBIC)
    pen = ImageDraw.Draw(picture)
    shapes = []
    for box in _boxes_apart(random):
        shape = CLASS_NAMES[random.integers(len(CLASS_NAMES))]
        rgb = colorsys.hsv_to_rgb(random.random(), random.uniform(0.2, 0.9), random.uniform(0.85, 1))
        colour = tuple(round(255 * channel) for channel in rgb)
        left, top, right, bottom = box[0], box[1], box[2] - 1, box[3] - 1  # Pillow paints the last pixel too
        if shape == "circle":
            pen.ellipse((left, top, right, bottom), colour)
        elif shape == "square":
            pen.rectangle((left, top, right, bottom), colour)
        else:
            pen.polygon([(left, bottom), (right, bottom), ((left + right) / 2, top)], colour)
        shapes.append((shape, box))
    return picture, shapes


def _boxes_apart(random: np.random.Generator) -> list[_Box]:
    wanted = random.integers(1, _MAX_SHAPES + 1)
    boxes: list[_Box] = []
    for _ in range(5 * wanted):
        side = int(random.integers(_SIDES[0], _SIDES[1] + 1))
        x, y = (int(random.integers(length - side + 1)) for length in SIZE)
        if all(x > x2 or x1 > x + side or y > y2 or y1 > y + side for x1, y1, x2, y2 in boxes):
            boxes.append((x, y, x + side, y + side))
        if len(boxes) == wanted:
            break
    return boxes
