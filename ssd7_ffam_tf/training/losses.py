"""Each loss gives a sum and its divisor apart, so that replicas can share one divisor."""

from collections.abc import Callable, Sequence

from ssd7_ffam_tf.backend import tf
from ssd7_ffam_tf.runtime.anchors import decode, encode, make_anchors
from ssd7_ffam_tf.runtime.spec import AnchorLevel
from ssd7_ffam_tf.training.box_ops import TENSORS, giou
from ssd7_ffam_tf.training.matching import match_aligned, match_priors
from ssd7_ffam_tf.training.pipeline import Batch

BOX_WEIGHT = 6.0
NEGATIVES_PER_POSITIVE = 3

Loss = Callable[[Sequence[AnchorLevel], Batch, tf.Tensor, tf.Tensor], tuple[tf.Tensor, tf.Tensor]]


def aligned_loss(
    levels: Sequence[AnchorLevel], batch: Batch, logits: tf.Tensor, offsets: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """Sigmoid cross-entropy against each match's quality, and GIoU weighted by it."""
    anchors = make_anchors(levels)
    rows, box_ids, quality = match_aligned(levels, batch, tf.stop_gradient(logits), tf.stop_gradient(offsets))
    own_logits = tf.gather(
        tf.reshape(logits, [-1]), rows * logits.shape[-1] + tf.gather(batch.class_ids, box_ids)
    )
    # Cross-entropy is softplus(logit) - target * logit, so only the positives need a target.
    classes = tf.reduce_sum(tf.nn.softplus(logits)) - tf.reduce_sum(quality * own_logits)
    own_offsets = tf.gather(tf.reshape(offsets, (-1, 4)), rows)
    predicted = decode(own_offsets, tf.gather(anchors, rows % len(anchors)), TENSORS)
    boxes = tf.reduce_sum(quality * (1 - giou(predicted, tf.gather(batch.boxes, box_ids))))
    return classes + BOX_WEIGHT * boxes, tf.reduce_sum(quality)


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
