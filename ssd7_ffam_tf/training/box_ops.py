"""Overlaps of [..., 4] x1 y1 x2 y2 tensors, which broadcast against each other."""

from types import SimpleNamespace

from ssd7_ffam_tf.backend import tf

# What `runtime.anchors.decode` and `encode` ask of an array library.
TENSORS = SimpleNamespace(exp=tf.exp, log=tf.math.log, minimum=tf.minimum, concatenate=tf.concat)
_TINY = 1e-9


def iou(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
    shared, union = _intersection_and_union(first, second)
    return shared / union


def giou(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
    shared, union = _intersection_and_union(first, second)
    hull = _area(tf.minimum(first[..., :2], second[..., :2]), tf.maximum(first[..., 2:], second[..., 2:]))
    return shared / union - 1 + union / (hull + _TINY)


def _intersection_and_union(first: tf.Tensor, second: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    (start, end), (other_start, other_end) = tf.split(first, 2, -1), tf.split(second, 2, -1)
    shared = _area(tf.maximum(start, other_start), tf.minimum(end, other_end))
    return shared, _area(start, end) + _area(other_start, other_end) - shared + _TINY


def _area(start: tf.Tensor, end: tf.Tensor) -> tf.Tensor:
    width, height = tf.unstack(tf.nn.relu(end - start), 2, -1)
    return width * height
