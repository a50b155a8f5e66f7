"""TensorFlow Datasets, with NWPU VHR-10 added. Import this, and `tfds.load("nwpu_vhr10")` works."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ssd7_ffam_tf import backend
from ssd7_ffam_tf.datasets.formats.nwpu import CLASS_NAMES
from ssd7_ffam_tf.datasets.loading import load_dataset
from ssd7_ffam_tf.datasets.records import Sample
from ssd7_ffam_tf.errors import InputError

try:
    with backend.muted():
        import tensorflow_datasets as tfds
except ModuleNotFoundError as error:
    raise InputError(f'tfds: sources need {error.name}: pip install "ssd7-ffam-tf[train]"') from error

__all__ = ["NwpuVhr10", "tfds"]


class NwpuVhr10(tfds.core.GeneratorBasedBuilder):
    """NWPU VHR-10 with this package's fixed split."""

    VERSION = tfds.core.Version("1.0.0")

    def __init__(self, *, source: str | Path = "download:nwpu", **options: Any) -> None:
        """`source` is the set's zip or folder, for those who have it already."""
        self._source = source
        super().__init__(**options)

    def _info(self) -> Any:
        objects = {"bbox": tfds.features.BBoxFeature(), "label": tfds.features.ClassLabel(names=CLASS_NAMES)}
        return tfds.core.DatasetInfo(
            builder=self,
            description="Aerial pictures with ten classes of object, labelled by Gong Cheng and colleagues "
            "at Northwestern Polytechnical University. For research only.",
            features=tfds.features.FeaturesDict(
                {
                    "image": tfds.features.Image(encoding_format="jpeg"),
                    "image/filename": tfds.features.Text(),
                    "objects": tfds.features.Sequence(objects),
                }
            ),
        )

    def _split_generators(self, dl_manager: Any) -> dict[str, Iterator]:
        splits = load_dataset(self._source).splits
        names = {"train": "train", "val": "validation", "test": "test"}
        return {
            names[split]: self._generate_examples(samples) for split, samples in splits.items() if samples
        }

    def _generate_examples(self, samples: Sequence[Sample]) -> Iterator[tuple[str, dict]]:
        for sample in samples:
            path = sample.image_path
            objects = [
                {"bbox": tfds.features.BBox(ymin=y1, xmin=x1, ymax=y2, xmax=x2), "label": class_id}
                for (x1, y1, x2, y2), class_id in zip(
                    (sample.boxes / (sample.size * 2)).tolist(), sample.class_ids.tolist(), strict=True
                )
            ]
            name = f"{path.parent.name}/{path.name}"  # negative pictures repeat the numbers
            yield name, {"image": path, "image/filename": name, "objects": objects}
