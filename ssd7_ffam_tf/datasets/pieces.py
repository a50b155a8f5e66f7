"""Scenes whose objects would vanish at any input are cut into pieces, and trained on as ordinary pictures."""

import dataclasses
import itertools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from ssd7_ffam_tf.datasets import sizing
from ssd7_ffam_tf.datasets.records import Sample
from ssd7_ffam_tf.runtime.images import load_image
from ssd7_ffam_tf.runtime.parallel import map_pictures
from ssd7_ffam_tf.runtime.tiles import tile_starts

VANISHING_OBJECT = 10  # pixels of the median object, at the largest input
PIECE_INPUT = 512


def piece_side(samples: Sequence[Sample]) -> int | None:
    """The side of a piece in the pictures' pixels, or None if whole pictures will do."""
    at_largest = np.sqrt(sizing.box_sizes(samples, (sizing.LONGEST_INPUT,) * 2).prod(axis=1))
    longest = np.median([max(sample.size) for sample in samples])
    if np.median(at_largest) >= VANISHING_OBJECT or longest < 1.5 * sizing.LONGEST_INPUT:
        return None
    sides = np.concatenate([np.sqrt((s.boxes[:, 2:] - s.boxes[:, :2]).prod(axis=1)) for s in samples])
    return round(PIECE_INPUT * max(1, float(np.percentile(sides, 10)) / sizing.SMALL_OBJECT))


def cut(samples: Sequence[Sample], side: int, folder: Path) -> tuple[Sample, ...]:
    """Write every piece that holds an object, and a few that hold none, to a new `folder`."""
    folder.mkdir()
    numbers = {sample: number for number, sample in enumerate(samples)}

    def write_pieces(sample: Sample) -> list[Sample]:
        corners = itertools.product(*(tile_starts(length, side, side // 8) for length in sample.size))
        name = f"{numbers[sample]}_{sample.image_path.stem[:40]}"
        pieces = {(x, y): _piece(sample, x, y, side, folder / f"{name}_{x}_{y}.jpg") for x, y in corners}
        full = [corner for corner, piece in pieces.items() if len(piece.boxes)]
        empty = [corner for corner, piece in pieces.items() if not len(piece.boxes)]
        kept = full + empty[:: 1 + len(empty) // (1 + len(full) // 3)]
        pixels = load_image(sample.image_path)
        for x, y in kept:
            Image.fromarray(pixels[y : y + side, x : x + side]).save(
                pieces[x, y].image_path, quality=95, subsampling=0
            )
        return [pieces[corner] for corner in kept]

    return tuple(itertools.chain(*map_pictures(write_pieces, samples, lambda sample: sample.size)))


def _piece(sample: Sample, left: int, top: int, side: int, path: Path) -> Sample:
    size = min(side, sample.size[0]), min(side, sample.size[1])
    boxes = (sample.boxes - (left, top, left, top)).clip(0, size * 2).astype(np.float32)
    shown = (boxes[:, 2:] - boxes[:, :2]) / (sample.boxes[:, 2:] - sample.boxes[:, :2])
    kept = shown.prod(axis=1) > sizing.LEAST_VISIBLE
    labels = {name: getattr(sample, name)[kept] for name in ("class_ids", "difficult", "crowd")}
    return dataclasses.replace(sample, image_path=path, size=size, boxes=boxes[kept], **labels)
