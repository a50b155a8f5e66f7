"""From a source to a Dataset."""

from dataclasses import replace
from pathlib import Path

from ssd7_ffam_tf.datasets.assembly import assemble
from ssd7_ffam_tf.datasets.choosing import choose_labels
from ssd7_ffam_tf.datasets.findings import PLACES_SHOWN, some_of
from ssd7_ffam_tf.datasets.records import Dataset
from ssd7_ffam_tf.datasets.sources import open_source
from ssd7_ffam_tf.errors import InputError

_FAULTS_SHOWN = 10


def load_dataset(source: str | Path, images: Path | None = None) -> Dataset:
    """Read a folder, a label file, a zip, `download:NAME` or `tfds:NAME`; see docs/data.md.

    `images` is the folder or zip of the pictures, where they lie apart from the labels.
    """
    dataset, faults = inspect_dataset(source, images)
    if faults:
        raise InputError(fault_message(faults))
    return dataset


def inspect_dataset(
    source: str | Path, images: Path | None = None, decode_up_to: float = 0, places_shown: int = PLACES_SHOWN
) -> tuple[Dataset, list[str]]:
    """As much of a set as can be read, and the faults for which `load_dataset` refuses it.

    If its pictures come to `decode_up_to` bytes or less, all are decoded, and not only the doubtful ones.
    """
    listing, project = open_source(str(source), images)
    reading, own_splits = choose_labels(listing, project)
    dataset = assemble(reading, own_splits, decode_up_to)
    problems, faults = reading.findings.lines(listing.root, places_shown), reading.findings.faults
    if not faults and not any(len(sample.boxes) for split in dataset.splits.values() for sample in split):
        faults.append("\n  ".join([f"{source}: the {dataset.format} labels hold no usable boxes", *problems]))
    return replace(dataset, problems=problems), faults


def fault_message(faults: list[str]) -> str:
    return some_of(faults, _FAULTS_SHOWN, "\n")
