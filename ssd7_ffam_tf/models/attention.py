"""Gates that weigh a map's channels and places."""

from ssd7_ffam_tf.backend import keras, tf
from ssd7_ffam_tf.models.blocks import Pool, add_relu

REDUCTION = 8
EXCITATION_REDUCTION = 16


def channel_and_spatial(
    features: tf.Tensor, name: str, kernel: int = 7, channel_statistics: tuple[str, ...] = ("mean", "max")
) -> tf.Tensor:
    """The first paper's equations 1 to 5."""
    attended = squeeze_and_excite(features, name, channel_statistics, REDUCTION)
    gate = _spatial_gate(attended, f"{name}_spatial", kernel)
    attended = keras.layers.Multiply(name=f"{name}_by_place")([attended, gate])
    return add_relu(features, attended, f"{name}_sum")


def squeeze_and_excite(
    features: tf.Tensor,
    name: str,
    statistics: tuple[str, ...] = ("mean",),
    reduction: int = EXCITATION_REDUCTION,
) -> tf.Tensor:
    gate = _channel_gate(features, f"{name}_channel", statistics, reduction)
    return keras.layers.Multiply(name=f"{name}_by_channel")([features, gate])


def _channel_gate(features: tf.Tensor, name: str, statistics: tuple[str, ...], reduction: int) -> tf.Tensor:
    channels = features.shape[-1]
    squeeze = keras.layers.Conv2D(channels // reduction, 1, activation="relu", name=f"{name}_squeeze")
    hidden = [squeeze(Pool(kind, (1, 2), name=f"{name}_{kind}")(features)) for kind in statistics]
    # The second layer is linear, so once on the sum equals the sum of twice.
    summed = keras.layers.Add(name=f"{name}_sum")(hidden) if len(hidden) > 1 else hidden[0]
    logits = keras.layers.Conv2D(channels, 1, name=f"{name}_expand")(summed)
    return keras.layers.Activation("sigmoid", name=f"{name}_gate")(logits)


def _spatial_gate(features: tf.Tensor, name: str, kernel: int) -> tf.Tensor:
    pooled = [Pool(kind, (3,), name=f"{name}_{kind}")(features) for kind in ("mean", "max")]
    both = keras.layers.Concatenate(name=f"{name}_both")(pooled)
    logits = keras.layers.Conv2D(1, kernel, padding="same", name=f"{name}_conv")(both)
    return keras.layers.Activation("sigmoid", name=f"{name}_gate")(logits)
