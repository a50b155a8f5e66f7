"""A data set in numbers and words."""

from typing import Any

import numpy as np

from ssd7_ffam_tf.datasets.findings import some_of
from ssd7_ffam_tf.datasets.records import SPLITS, Dataset, Sample
from ssd7_ffam_tf.datasets.sizing import box_sizes

TINY_SIDE = 8  # input pixels, as the root of a box's area
_CLASSES_SHOWN = 12


def short_summary(dataset: Dataset, input_size: tuple[int, int]) -> str:
    """Counts, box sizes at `input_size`, and every kind of problem, in a few lines."""
    facts = describe(dataset, input_size)
    classes = f"{len(dataset.class_names)} classes" if len(dataset.class_names) != 1 else "1 class"
    lines = [
        f"{dataset.format or 'data'} labels, {classes}: {some_of(dataset.class_names, _CLASSES_SHOWN)}",
        *_split_lines(dataset, facts),
        *_size_lines(facts),
        *(f"warning: {problem}" for problem in dataset.problems),
    ]
    return _printable(lines)


def full_summary(dataset: Dataset, input_size: tuple[int, int]) -> str:
    facts = describe(dataset, input_size)
    lines = [f"{dataset.format} labels", *_split_lines(dataset, facts), *_size_lines(facts)]
    if sizes := facts["picture_sizes"]:
        lines.append(", ".join(f"{name} picture {width}x{height}" for name, (width, height) in sizes.items()))
    width = max(map(len, ("class", *dataset.class_names)))
    lines += ["", f"{'class':<{width}}" + "".join(f"{title:>9}" for title in (*SPLITS, "size"))]
    for name, row in facts["per_class"].items():
        size = "-" if row["median_size"] is None else f"{row['median_size']:.0f} px"
        lines.append(f"{name:<{width}}" + "".join(f"{row[split]:>9,}" for split in SPLITS) + f"{size:>9}")
    lines += ["", "problems:" if dataset.problems else "no problems found"]
    return _printable([*lines, *(f"- {problem}" for problem in dataset.problems)])


def describe(dataset: Dataset, input_size: tuple[int, int]) -> dict[str, Any]:
    """What `check_data --json` prints. A box's size is the root of its area, in input pixels."""
    samples = [sample for split in SPLITS for sample in dataset.splits[split]]
    sides = np.sqrt(box_sizes(samples, input_size).prod(axis=1))
    ids = {split: _class_ids(dataset.splits[split]) for split in SPLITS}
    all_ids = np.concatenate(list(ids.values()))
    counts = {split: np.bincount(ids[split], minlength=len(dataset.class_names)) for split in SPLITS}
    return {
        "format_version": 1,
        "format": dataset.format,
        "classes": list(dataset.class_names),
        "splits": {split: _counts(dataset.splits[split]) for split in SPLITS},
        "own_splits": list(dataset.own_splits),
        "per_class": {
            name: {
                **{split: int(counts[split][class_id]) for split in SPLITS},
                "median_size": _percentile(sides[all_ids == class_id], 50),
            }
            for class_id, name in enumerate(dataset.class_names)
        },
        "picture_sizes": _picture_sizes(samples),
        "input_size": list(input_size),
        "box_sizes": {f"p{share}": _percentile(sides, share) for share in (10, 50, 90)},
        "tiny_boxes": int((sides < TINY_SIDE).sum()),
        "problems": list(dataset.problems),
    }


def _class_ids(samples: tuple[Sample, ...]) -> np.ndarray:
    return np.concatenate([np.empty(0, np.int32), *(sample.class_ids for sample in samples)])


def _counts(samples: tuple[Sample, ...]) -> dict[str, int]:
    return {
        "images": len(samples),
        "boxes": sum(len(sample.boxes) for sample in samples),
        "difficult_boxes": sum(int(np.count_nonzero(sample.difficult)) for sample in samples),
        "background_images": sum(not len(sample.boxes) for sample in samples),
    }


def _percentile(values: np.ndarray, share: int) -> float | None:
    return round(float(np.percentile(values, share)), 1) if len(values) else None


def _picture_sizes(samples: list[Sample]) -> dict[str, tuple[int, int]]:
    sizes = sorted((sample.size for sample in samples), key=lambda size: size[0] * size[1])
    return {"smallest": sizes[0], "median": sizes[len(sizes) // 2], "largest": sizes[-1]} if sizes else {}


def _split_lines(dataset: Dataset, facts: dict[str, Any]) -> list[str]:
    lines = []
    for split, counts in facts["splits"].items():
        remarks = {
            f"{counts['difficult_boxes']:,} boxes difficult": counts["difficult_boxes"],
            f"{counts['background_images']:,} pictures with no boxes": counts["background_images"],
            "held out from train": split == "val" and split not in dataset.own_splits and counts["images"],
        }
        remark = "; ".join(text for text, applies in remarks.items() if applies)
        line = f"  {split:<5} {counts['images']:>7,} pictures {counts['boxes']:>9,} boxes"
        lines.append(f"{line}  ({remark})" if remark else line)
    return lines


def _size_lines(facts: dict[str, Any]) -> list[str]:
    small, median, large = facts["box_sizes"].values()
    if median is None:
        return []
    width, height = facts["input_size"]
    lines = [
        f"boxes at a {width}x{height} input: median {median:.0f} px, 80% from {small:.0f} to {large:.0f} px"
    ]
    if tiny := facts["tiny_boxes"]:
        lines.append(
            f"boxes under {TINY_SIDE} px, which are seldom found: {tiny:,}; a larger --input_size helps"
        )
    return lines


def _printable(lines: list[str]) -> str:
    """Control characters in names are shown, not sent to the terminal."""
    return "\n".join("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) for line in lines)
