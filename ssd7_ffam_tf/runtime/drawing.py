"""Boxes and readable labels on a picture."""

import colorsys
import contextlib
import functools
import itertools
import unicodedata

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ssd7_ffam_tf.runtime.detections import Detections
from ssd7_ffam_tf.runtime.images import ImageSource, load_image

Colour = tuple[int, int, int]
Font = ImageFont.FreeTypeFont | ImageFont.ImageFont
_Run = tuple[str, str | None]  # text and its font's file; None is Pillow's own

# Pillow's own font has little beyond ASCII. These come with Linux, macOS or Windows.
_SYSTEM_FONTS = (
    "DejaVuSans.ttf",
    "NotoSansCJK-Regular.ttc",
    "DroidSansFallbackFull.ttf",
    "wqy-microhei.ttc",
    "Arial Unicode.ttf",
    "arial.ttf",
    "msyh.ttc",
    "malgun.ttf",
)
_MIN_TEXT_SIZE = 12
_MAX_NAME_LENGTH = 40
_SHADOW = (32, 32, 32)  # sets a light outline off from a light picture
_BASELINE = 0.85  # of the text's size, from the top
_GOLDEN_RATIO = 0.618034


def class_colour(class_id: int) -> Colour:
    """Light enough for black text, and far in hue from the classes just before and after."""
    red, green, blue = colorsys.hsv_to_rgb((0.15 + class_id * _GOLDEN_RATIO) % 1, 0.6, 1)
    return round(255 * red), round(255 * green), round(255 * blue)


def draw(image: ImageSource, detections: Detections, caption: str = "") -> Image.Image:
    """A new upright picture with the boxes on it, and `caption` in its top left corner.

    Labels never cover each other: where there is no room, the better score keeps its label.
    """
    canvas = Image.fromarray(load_image(image))
    size = _text_size(canvas.size, detections.boxes)
    labels = _Labels(canvas, size)
    pen = ImageDraw.Draw(canvas)
    rows = list(
        zip(
            detections.boxes.round().astype(int).tolist(),
            detections.class_ids.tolist(),
            detections.scores.tolist(),
            strict=True,
        )
    )
    for (left, top, right, bottom), class_id, _ in reversed(rows):
        pen.rectangle((left - 1, top - 1, right + 1, bottom + 1), outline=_SHADOW)
        pen.rectangle((left, top, right, bottom), outline=class_colour(class_id), width=max(2, size // 7))
    if caption:
        labels.place(_label(((caption, None),), size, (255, 255, 255)), [(0, 0)])
    for (left, top, right, bottom), class_id, score in rows:
        name = _name_runs(detections.labels[class_id] if detections.labels else "", class_id)
        label = _label((*name, (f" {score:.2f}", None)), size, class_colour(class_id))
        room_below = bottom + label.height <= canvas.height
        heights = (bottom, top) if top < label.height and room_below else (top - label.height, bottom)
        spots = [(x, y) for y in heights for x in (left, right - label.width)]
        labels.place(label, spots)
    return canvas


class _Labels:
    """Remembers on a coarse grid where labels lie, so that placing one takes the same time in a crowd."""

    def __init__(self, canvas: Image.Image, text_size: int) -> None:
        self._canvas = canvas
        self._cell = text_size // 3
        self._taken = np.zeros((canvas.height // self._cell + 1, canvas.width // self._cell + 1), bool)

    def place(self, label: Image.Image, spots: list[tuple[int, int]]) -> None:
        cell = self._cell
        for x, y in spots:
            x = max(0, min(x, self._canvas.width - label.width))
            y = max(0, min(y, self._canvas.height - label.height))
            cells = self._taken[y // cell : (y + label.height) // cell, x // cell : (x + label.width) // cell]
            if not cells.any():
                cells[:] = True
                self._canvas.paste(label, (x, y))
                return


def _text_size(picture_size: tuple[int, int], boxes: np.ndarray) -> int:
    """In step with the picture, but not with a scene whose objects are specks."""
    size = max(picture_size) / 64
    if len(boxes):
        size = min(size, np.sort(boxes[:, 2] - boxes[:, 0])[len(boxes) // 2] / 3)
    return max(_MIN_TEXT_SIZE, int(size) // 4 * 4)  # coarse steps keep a video's labels steady


@functools.lru_cache(maxsize=1024)
def _label(runs: tuple[_Run, ...], size: int, colour: Colour) -> Image.Image:
    margin = size // 6
    widths = [_font(font, size).getlength(text) for text, font in runs]
    label = Image.new("RGB", (round(sum(widths)) + 2 * margin, size + 2 * margin), colour)
    pen = ImageDraw.Draw(label)
    for (text, font), x in zip(runs, itertools.accumulate(widths, initial=margin), strict=False):
        pen.text((x, margin + round(size * _BASELINE)), text, "black", _font(font, size), anchor="ls")
    return label


@functools.lru_cache(maxsize=1024)
def _name_runs(name: str, class_id: int) -> tuple[_Run, ...]:
    """The class's name in fonts that have its letters; failing that, the class's number."""
    name = " ".join(unicodedata.normalize("NFC", name).split())[:_MAX_NAME_LENGTH]
    # Some CJK fonts have no Latin letters, so a mixed name may need two fonts.
    by_script = ["".join(letters) for _, letters in itertools.groupby(name, str.isascii)]
    for parts in ([name], by_script) if name else ():
        with contextlib.suppress(LookupError):
            return tuple((part, _font_for(part)) for part in parts)
    return ((f"class {class_id}", None),)


def _font_for(text: str) -> str | None:
    if text.isascii():
        return None
    for font_name in _SYSTEM_FONTS:
        if _can_write(font_name, text):
            return font_name
    raise LookupError(text)


def _can_write(font_name: str, text: str) -> bool:
    try:
        font = _font(font_name, _MIN_TEXT_SIZE)
    except OSError:
        return False
    missing = bytes(font.getmask("\uffff"))
    return all(bytes(font.getmask(letter)) != missing for letter in text.replace(" ", ""))


@functools.lru_cache(maxsize=64)
def _font(name: str | None, size: int) -> Font:
    return ImageFont.load_default(size) if name is None else ImageFont.truetype(name, size)
