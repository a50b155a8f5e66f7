"""Part of a split, where all of it would take too long."""

from collections.abc import Sequence

from ssd7_ffam_tf.datasets.records import Sample


def spread(samples: Sequence[Sample], most: int) -> Sequence[Sample]:
    """At most `most` samples, evenly spaced."""
    count = min(most, len(samples))
    return [samples[place * len(samples) // count] for place in range(count)]
