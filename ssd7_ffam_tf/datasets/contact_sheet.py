"""One picture of many, with their boxes drawn, for checking labels by eye."""

import contextlib
import io
import math
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageDraw, ImageFont

from ssd7_ffam_tf.datasets.records import Dataset, Sample
from ssd7_ffam_tf.datasets.sizing import fit_scale
from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.files import write_atomically
from ssd7_ffam_tf.runtime.drawing import class_colour
from ssd7_ffam_tf.runtime.images import load_image

PICTURES = 24
_COLUMNS = 4
_CELL_WIDTH, _GAP, _LINE = 400, 8, 20
_TEXT_SIZE = 14
_PAPER, _INK = (32, 32, 32), (230, 230, 230)
_FORMATS = {".jpg": "JPEG", ".jpeg": "JPEG", ".png": "PNG"}
_MARK = "ssd7-ffam-tf contact sheet"


def check_sheet_path(path: Path) -> None:
    """Only an earlier contact sheet may be overwritten: any other picture could be one of the user's."""
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"--contact_sheet {path}: the name must end in .jpg or .png")
    if path.exists():
        with contextlib.suppress(OSError), Image.open(path) as old:
            if old.getexif().get(ExifTags.Base.Software) == _MARK:
                return
        raise InputError(
            f"--contact_sheet {path}: the file exists and is not a contact sheet; pick another name"
        )


def write_contact_sheet(dataset: Dataset, path: Path) -> None:
    check_sheet_path(path)
    exif = Image.Exif()
    exif[ExifTags.Base.Software] = _MARK
    content = io.BytesIO()
    contact_sheet(dataset).save(
        content, _FORMATS[path.suffix.lower()], exif=exif, quality=90, compress_level=3
    )
    write_atomically(path, content.getvalue())


def contact_sheet(dataset: Dataset) -> Image.Image:
    """A key to the colours above a grid of pictures. Difficult boxes have thin lines."""
    shown = _choose(dataset)
    aspect = np.clip(np.median([sample.size[1] / sample.size[0] for _, sample in shown]), 0.4, 1.5)
    cell = _CELL_WIDTH, round(_CELL_WIDTH * aspect)
    step_x, step_y = cell[0] + _GAP, cell[1] + _LINE + _GAP
    class_ids = sorted({class_id for _, sample in shown for class_id in sample.class_ids.tolist()})
    key = _key(dataset.class_names, class_ids, _COLUMNS * step_x + _GAP)
    sheet = Image.new("RGB", (key.width, key.height + math.ceil(len(shown) / _COLUMNS) * step_y), _PAPER)
    sheet.paste(key)
    for number, (split, sample) in enumerate(shown):
        row, column = divmod(number, _COLUMNS)
        sheet.paste(_tile(split, sample, cell), (_GAP + column * step_x, key.height + row * step_y))
    return sheet


def _choose(dataset: Dataset) -> list[tuple[str, Sample]]:
    """A picture of each class as far as there is room, then pictures spread evenly over the set."""
    everything = [(split, sample) for split, samples in dataset.splits.items() for sample in samples]
    of_class = {
        each: index for index, (_, sample) in enumerate(everything) for each in sample.class_ids.tolist()
    }
    chosen = set(sorted(set(of_class.values()))[: PICTURES * 2 // 3])
    rest = [index for index in range(len(everything)) if index not in chosen]
    count = min(len(rest), PICTURES - len(chosen))
    chosen |= {rest[step * len(rest) // count] for step in range(count)}
    return [everything[index] for index in sorted(chosen)]


def _tile(split: str, sample: Sample, cell: tuple[int, int]) -> Image.Image:
    scale = fit_scale(sample.size, cell)
    width, height = (max(1, round(side * scale)) for side in sample.size)
    tile = Image.new("RGB", (cell[0], cell[1] + _LINE), _PAPER)
    tile.paste(Image.fromarray(load_image(sample.image_path, (width, height))), (0, _LINE))
    pen = ImageDraw.Draw(tile)
    pen.text((0, 2), f"{split}: {sample.image_path.name}", _INK, ImageFont.load_default(_TEXT_SIZE))
    boxes = (sample.boxes * scale + (0, _LINE, 0, _LINE)).round()
    for box, class_id, difficult in zip(
        boxes.tolist(), sample.class_ids.tolist(), sample.difficult, strict=True
    ):
        pen.rectangle(box, outline=class_colour(class_id), width=1 if difficult else 2)
        if box[2] - box[0] >= 2 * _TEXT_SIZE:  # many classes share much the same hue
            pen.text(
                (box[0] + 4, box[1] + 2), str(class_id), class_colour(class_id), stroke_width=1, stroke_fill=0
            )
    return tile


def _key(class_names: tuple[str, ...], class_ids: list[int], width: int) -> Image.Image:
    font = ImageFont.load_default(_TEXT_SIZE)
    x, y, chips = _GAP, _GAP, []
    for class_id in class_ids:
        text = f"{class_id} {class_names[class_id]:.40}"
        length = round(font.getlength(text)) + _GAP
        if x + length > width:
            x, y = _GAP, y + _LINE + _GAP // 2
        chips.append((x, y, length, text, class_colour(class_id)))
        x += length + _GAP
    key = Image.new("RGB", (width, y + _LINE + _GAP), _PAPER)
    pen = ImageDraw.Draw(key)
    for x, y, length, text, colour in chips:
        pen.rectangle((x, y, x + length, y + _LINE), colour)
        pen.text((x + _GAP // 2, y + 2), text, "black", font)
    return key
