"""What a model found in one picture."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Detections:
    """One row an object. A detector gives the best score first.

    A mask, a slice or a list of rows selects: `found[found.scores > 0.5]`.
    """

    boxes: np.ndarray  # [N, 4] float32: x1 y1 x2 y2, in the upright picture's pixels
    scores: np.ndarray  # [N] float32, from 0 to 1
    class_ids: np.ndarray  # [N] int32, into `labels`
    labels: Sequence[str] = ()  # the names of all the model's classes
    picture_size: tuple[int, int] = (0, 0)  # width, height

    def __post_init__(self) -> None:
        shapes = self.boxes.shape, self.scores.shape, self.class_ids.shape
        if shapes != ((len(self), 4), (len(self),), (len(self),)):
            raise ValueError(f"expected boxes [N, 4], scores [N] and class_ids [N], got {shapes}")

    @classmethod
    def empty(cls, labels: Sequence[str] = (), picture_size: tuple[int, int] = (0, 0)) -> "Detections":
        return cls(
            np.empty((0, 4), np.float32), np.empty(0, np.float32), np.empty(0, np.int32), labels, picture_size
        )

    @property
    def class_names(self) -> list[str]:
        """Each object's class name."""
        return [self.labels[class_id] for class_id in self.class_ids.tolist()]

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: int | slice | Sequence[int] | np.ndarray) -> "Detections":
        if isinstance(rows, int | np.integer):
            rows = [rows]
        return Detections(
            self.boxes[rows], self.scores[rows], self.class_ids[rows], self.labels, self.picture_size
        )
