"""Non-maximum suppression within each class."""

import cv2
import numpy as np


def suppress(boxes: np.ndarray, scores: np.ndarray, class_ids: np.ndarray, max_iou: float) -> np.ndarray:
    """The rows to keep, best first. Of equal scores the earlier row wins. Scores must be above 0."""
    corner_and_size = boxes.astype(np.float64)
    corner_and_size[:, 2:] -= corner_and_size[:, :2]
    kept = [np.empty(0, np.intp)]
    # The cost is candidates times kept boxes, so one call a class is cheaper than one for all.
    for class_id in np.flatnonzero(np.bincount(class_ids)):
        rows = np.flatnonzero(class_ids == class_id)
        best = cv2.dnn.NMSBoxes(corner_and_size[rows], scores[rows], 0, max_iou)  # type: ignore[arg-type]
        kept.append(rows[best])
    rows = np.concatenate(kept)
    return rows[np.argsort(-scores[rows], kind="stable")]
