"""Each loss gives a sum and its divisor apart, so that replicas can share one divisor."""

from collections.abc import Callable, Sequence

from ssd7_ffam_tf.backend import tf
from ssd7_ffam_tf.runtime.anchors import decode, encode, make_anchors
from ssd7_ffam_tf.runtime.spec import AnchorLevel
from ssd7_ffam_tf.training.box_ops import TENSORS, giou
from ssd7_ffam_tf.training.matching import match_aligned, match_priors
from ssd7_ffam_tf.training.pipeline import Batch

CLASS_WEIGHT, BOX_WEIGHT = 3.0, 6.0
# A focal loss lets the background score 0.05, so a low threshold would pass a thousand anchors a picture.
# The model's logits are this many times the loss's, which keeps their order and clears the background.
SHARPNESS = 2.0
USUAL_BOX_QUALITY = 4.0  # summed over a box's matches
NEGATIVES_PER_POSITIVE = 3

Loss = Callable[[Sequence[AnchorLevel], Batch, tf.Tensor, tf.Tensor], tuple[tf.Tensor, tf.Tensor]]


def aligned_loss(
    levels: Sequence[AnchorLevel], batch: Batch, logits: tf.Tensor, offsets: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """Quality focal loss against each match's quality, and GIoU weighted by it."""
    anchors = make_anchors(levels)
    logits = logits / SHARPNESS
    rows, box_ids, quality = match_aligned(levels, batch, tf.stop_gradient(logits), tf.stop_gradient(offsets))
    weights = _evening_weights(quality, box_ids, tf.shape(batch.boxes)[0])
    own_logits = tf.gather(
        tf.reshape(logits, [-1]), rows * logits.shape[-1] + tf.gather(batch.class_ids, box_ids)
    )
    # Every score counts as background, and then the few positives are put right.
    classes = tf.reduce_sum(_quality_focal(logits, 0.0))
    classes += tf.reduce_sum(weights * _quality_focal(own_logits, quality) - _quality_focal(own_logits, 0.0))
    own_offsets = tf.gather(tf.reshape(offsets, (-1, 4)), rows)
    predicted = decode(own_offsets, tf.gather(anchors, rows % len(anchors)), TENSORS)
    boxes = tf.reduce_sum(weights * quality * (1 - giou(predicted, tf.gather(batch.boxes, box_ids))))
    return CLASS_WEIGHT * classes + BOX_WEIGHT * boxes, tf.reduce_sum(quality)


def _quality_focal(logits: tf.Tensor, targets: tf.Tensor | float) -> tf.Tensor:
    """Cross-entropy times the squared error, so that a small network spends little on what it gets right."""
    return (tf.nn.softplus(logits) - targets * logits) * tf.square(tf.sigmoid(logits) - targets)


def _evening_weights(quality: tf.Tensor, box_ids: tf.Tensor, box_count: tf.Tensor) -> tf.Tensor:
    """For each match. A small box has fewer and poorer matches than a large one, but counts as much in AP.

    The scale depends on no other box, so replicas agree with one process.
    """
    of_own_box = tf.gather(tf.math.unsorted_segment_sum(quality, box_ids, box_count), box_ids)
    return tf.sqrt(USUAL_BOX_QUALITY / (of_own_box + 0.5))


def multibox_loss(
    levels: Sequence[AnchorLevel], batch: Batch, logits: tf.Tensor, offsets: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """SSD's loss: softmax on the positives and each picture's hardest negatives, and smooth L1."""
    anchors = make_anchors(levels)
    rows, box_ids, quality = match_priors(levels, batch)
    labels = tf.scatter_nd(
        rows[:, None], tf.gather(batch.class_ids, box_ids) + 1, [logits.shape[0] * len(anchors)]
    )
    labels = tf.reshape(labels, (-1, len(anchors)))
    entropy = tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits)
    positive = labels > 0
    hardest_first, _ = tf.math.top_k(tf.where(positive, 0.0, entropy), len(anchors))
    negatives = NEGATIVES_PER_POSITIVE * tf.math.count_nonzero(positive, axis=1)
    classes = tf.reduce_sum(tf.where(positive, entropy, 0))
    classes += tf.reduce_sum(hardest_first * tf.sequence_mask(negatives, len(anchors), tf.float32))

    wanted = encode(tf.gather(batch.boxes, box_ids), tf.gather(anchors, rows % len(anchors)), TENSORS)
    error = tf.abs(tf.gather(tf.reshape(offsets, (-1, 4)), rows) - wanted)
    return classes + tf.reduce_sum(tf.where(error < 1, error**2 / 2, error - 0.5)), tf.reduce_sum(quality)
