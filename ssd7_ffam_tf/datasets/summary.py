"""A data set in words."""

from ssd7_ffam_tf.datasets.records import Dataset


def short_summary(dataset: Dataset, input_size: tuple[int, int]) -> str:
    return "\n".join(f"{name}: {len(samples)} pictures" for name, samples in dataset.splits.items())
