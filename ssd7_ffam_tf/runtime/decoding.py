"""From a model's two heads to boxes in the picture."""

import math
from typing import NamedTuple

import numpy as np

from ssd7_ffam_tf.runtime import anchors
from ssd7_ffam_tf.runtime.detections import Detections
from ssd7_ffam_tf.runtime.letterbox import Placement
from ssd7_ffam_tf.runtime.nms import suppress
from ssd7_ffam_tf.runtime.spec import ModelSpec
from ssd7_ffam_tf.runtime.voting import Voters, lowest_hopeful, vote

# Bounds the time of suppression for an untrained model or a threshold of 0. It leaves room for a
# thousand objects in one input.
MAX_CANDIDATES = 10_000
_LOWEST_SCORE = 1e-7
_MAX_EXPONENT = 80.0  # float32 overflows at 89


class Quantization(NamedTuple):
    """A stored value q stands for (q - zero_point) * scale."""

    scale: float = 1.0
    zero_point: int = 0

    def to_float(self, values: np.ndarray) -> np.ndarray:
        return (values.astype(np.float32) - self.zero_point) * self.scale


UNQUANTIZED = Quantization()


class Decoder:
    """Reads float heads, or int8 heads given their quantization. It holds no state between calls."""

    def __init__(
        self, spec: ModelSpec, scores: Quantization = UNQUANTIZED, offsets: Quantization = UNQUANTIZED
    ) -> None:
        self._spec = spec
        self._anchors = np.asfortranarray(anchors.make_anchors(spec.levels))
        self._voters = Voters(spec.levels)
        self._scores = scores
        self._offsets = offsets

    def detect(
        self,
        scores: np.ndarray,
        offsets: np.ndarray,
        placement: Placement,
        score_threshold: float,
        max_detections: int | None = None,
    ) -> Detections:
        """One picture's objects, from its logits [anchors, classes] and offsets [anchors, 4]."""
        spec = self._spec
        threshold = min(max(score_threshold, _LOWEST_SCORE), 1 - _LOWEST_SCORE)
        select = self._select_softmax if spec.score_activation == "softmax" else self._select_sigmoid
        rows, class_ids, found = select(scores, lowest_hopeful(threshold, spec))
        if len(rows) == 0:
            return Detections.empty(spec.class_names, placement.picture_size)
        if len(rows) > MAX_CANDIDATES:
            best = np.argsort(-found, kind="stable")[:MAX_CANDIDATES]
            rows, class_ids, found = rows[best], class_ids[best], found[best]

        boxes = self._boxes(offsets, rows)
        kept = suppress(boxes, found, class_ids, spec.nms_iou)
        boxes, found, class_ids = boxes.take(kept, 0), found[kept], class_ids[kept]
        if spec.box_voting:
            boxes, found, class_ids = self._voted(scores, offsets, boxes, found, class_ids, threshold)
        boxes = placement.to_picture(boxes)
        # A box in the padding has no area left.
        visible = ((boxes[:, 2] > boxes[:, 0]) & (boxes[:, 3] > boxes[:, 1])).nonzero()[0][:max_detections]
        return Detections(
            boxes.take(visible, 0),
            found[visible],
            class_ids[visible].astype(np.int32),
            spec.class_names,
            placement.picture_size,
        )

    def _voted(
        self,
        logits: np.ndarray,
        offsets: np.ndarray,
        boxes: np.ndarray,
        scores: np.ndarray,
        class_ids: np.ndarray,
        threshold: float,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The boxes, scores and classes that pass `threshold` after the vote, best first."""
        voters = self._voters.of(boxes)
        own_logits = logits.take(voters * logits.shape[1] + class_ids[:, None])
        boxes, scores = vote(boxes, scores, self._boxes(offsets, voters.ravel()), self._sigmoid(own_logits))
        passed = (-scores).argsort(kind="stable")[: np.count_nonzero(scores >= threshold)]
        return boxes.take(passed, 0), scores[passed], class_ids[passed]

    def _boxes(self, offsets: np.ndarray, rows: np.ndarray) -> np.ndarray:
        if len(rows) > len(offsets):  # in a crowd, most anchors vote several times
            return self._boxes(offsets, np.arange(len(offsets))).T.take(rows, 1).T
        # In Fortran's order each coordinate's values lie together, and NumPy's loops are long.
        own = self._offsets.to_float(np.asfortranarray(offsets.take(rows, 0)))
        return anchors.decode(own, self._anchors.T.take(rows, 1).T)

    def _sigmoid(self, logits: np.ndarray) -> np.ndarray:
        return 1 / (1 + np.exp(np.minimum(-self._scores.to_float(logits), _MAX_EXPONENT)))

    def _select_sigmoid(self, logits: np.ndarray, threshold: float) -> tuple[np.ndarray, ...]:
        """Anchor, class and score of each candidate. Only those that pass are dequantized."""
        lowest = _logit(threshold) / self._scores.scale + self._scores.zero_point
        if logits.dtype.kind == "i":
            lowest = math.ceil(lowest)  # keeps the comparison in int8
        flat = logits.reshape(-1)
        (passed,) = (flat >= lowest).nonzero()
        return *np.divmod(passed, logits.shape[1]), self._sigmoid(flat[passed])

    def _select_softmax(self, logits: np.ndarray, threshold: float) -> tuple[np.ndarray, ...]:
        # A class scores at most the sigmoid of its lead over the background, which rules most anchors out.
        columns = np.ascontiguousarray(logits.T)
        lead = columns[1:].max(axis=0).astype(np.float32) - columns[0]
        hopeful = np.flatnonzero(lead >= _logit(threshold) / self._scores.scale)
        values = self._scores.to_float(logits[hopeful])
        powers = np.exp(values - values.max(axis=1, keepdims=True))
        scores = powers[:, 1:] / powers.sum(axis=1, keepdims=True)
        rows, class_ids = np.nonzero(scores >= threshold)
        return hopeful[rows], class_ids, scores[rows, class_ids]


def _logit(score: float) -> float:
    return math.log(score / (1 - score))
