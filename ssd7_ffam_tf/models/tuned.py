"""Our tuned networks: the paper's seven convolutions, fusion and attention, reshaped for speed."""

from dataclasses import replace
from functools import partial

from ssd7_ffam_tf.backend import keras, tf
from ssd7_ffam_tf.models import attention, fusion
from ssd7_ffam_tf.models.architecture import Architecture
from ssd7_ffam_tf.models.blocks import Blocks, Maps
from ssd7_ffam_tf.models.layers import padded

Layout = tuple[tuple[int, int], ...]  # each convolution's kernel and stride

# Three steps down to stride 8 keep more of small objects; one stride-4 step takes less time and memory.
_FINE_STEM: Layout = ((4, 2), (2, 2), (2, 2), (3, 1), (4, 2), (2, 2), (3, 1))
_COARSE_STEM: Layout = ((4, 4), (2, 2), (3, 1), (2, 2), (3, 1), (2, 2), (3, 1))
# A microcontroller's arena holds the input and little more. A thin linear step keeps most of the picture,
# and the wide steps come once the input's memory is free.
_THIN_STEM: Layout = ((8, 4), (3, 1), *_FINE_STEM[2:])
# Steps that overlap lose less of a small object that lies between two cells.
_KEEN_STEM: Layout = (*_THIN_STEM[:2], (4, 2), *_THIN_STEM[3:])
# A wide stride-4 step and a convolution at that stride learn more than the fine stem, in the same time.
_WIDE_STEM: Layout = ((4, 4), (3, 1), *_FINE_STEM[2:])
_MIXED_STEM: Layout = ((4, 4), (1, 1), *_FINE_STEM[2:])
_DEEP: Layout = (*_COARSE_STEM[:5], (3, 1), (2, 2), (3, 1), (3, 1), (3, 1))
_STRIDES = (8, 16, 32)


def _stem(
    blocks: Blocks,
    picture: tf.Tensor,
    filters: int,
    kernel: int,
    stride: int,
    packed: bool,
    activation: str | None,
) -> tf.Tensor:
    """If `packed`, each stride's pixels are read as one with more channels, which XNNPACK runs twice as fast.

    TFLite Micro would copy the picture to do so.
    """
    _, height, width, colours = picture.shape
    if not packed:
        # Ethos-U takes a stride over 3 only without padding, so the result is padded and not the picture.
        features = blocks.convolution(picture, "conv1", filters, kernel, stride, activation, padding="valid")
        return padded(features, height // stride, width // stride, "stem_pad")
    runs = keras.layers.Reshape((height, width // stride, colours * stride), name="runs")(picture)
    return blocks.convolution(runs, "conv1", filters, (kernel, kernel // stride), (stride, 1), activation)


def _trunk(
    blocks: Blocks,
    picture: tf.Tensor,
    layout: Layout,
    filters: tuple[int, ...],
    packed: bool,
    stem_activation: str | None,
) -> Maps:
    last_at_stride = {}
    features = _stem(blocks, picture, filters[0], *layout[0], packed, stem_activation)
    total_stride = layout[0][1]
    for number, ((kernel, stride), channels) in enumerate(zip(layout[1:], filters[1:], strict=True), 2):
        features = blocks.convolution(features, f"conv{number}", channels, kernel, stride)
        total_stride *= stride
        last_at_stride[total_stride] = features
    return [last_at_stride[stride] for stride in _STRIDES]


def _tuned(
    layout: Layout,
    *filters: int,
    packed: bool = True,
    stem_activation: str | None = "relu",
    smoothing: tuple[tuple[int, int], ...] = (),
    plain_levels: int = 0,
) -> Architecture:
    return Architecture(
        partial(_trunk, layout=layout, filters=filters, packed=packed, stem_activation=stem_activation),
        partial(fusion.transposed, lateral=False, activation="relu", smoothing=smoothing),
        partial(attention.channel_and_spatial, kernel=3, channel_statistics=("mean",)),
        strides=_STRIDES,
        plain_levels=plain_levels,
    )


_thin = partial(_tuned, packed=False, stem_activation=None)
_DEFAULT = _tuned(_FINE_STEM, 16, 32, 48, 48, 64, 96, 96)
TUNED = {
    "ssd7_ffam_tuned": _DEFAULT,
    # 1x1 smoothing and less attention leave the time to a wider trunk.
    "ssd7_ffam_wide": _tuned(
        _WIDE_STEM, 32, 32, 64, 64, 80, 96, 96, smoothing=((64, 1), (80, 1)), plain_levels=1
    ),
    "ssd7_ffam_swift": _tuned(
        _MIXED_STEM, 48, 32, 48, 48, 64, 80, 80, smoothing=((48, 1), (64, 1)), plain_levels=2
    ),
    "ssd7_ffam_fast": _tuned(_COARSE_STEM, 16, 48, 32, 64, 64, 80, 64),
    "ssd7_ffam_mcu": _thin(_THIN_STEM, 12, 32, 64, 32, 64, 80, 80),
    # A transposed convolution takes four bytes of the arena for each output, so the map widens after it.
    "ssd7_ffam_keen": _thin(
        _KEEN_STEM, 12, 32, 80, 32, 64, 64, 80, smoothing=((64, 3), (64, 1)), plain_levels=2
    ),
    "ssd7_ffam_micro": _tuned(_COARSE_STEM, 12, 48, 32, 64, 64, 80, 80, packed=False),
    "ssd7_ffam_nano": _tuned(_COARSE_STEM, 8, 24, 16, 32, 32, 48, 48, packed=False),
    # Everyday photos need more layers, and a view of the whole picture.
    "ssd10_ffam": _tuned(_DEEP, 32, 48, 48, 96, 96, 96, 128, 128, 128, 128),
    "ssd7_ff_tuned": replace(_DEFAULT, attention=None),
    "ssd7_am_tuned": replace(_DEFAULT, fusion=None),
}
# What a memory budget chooses among.
FOR_MEMORY_BUDGETS = [f"ssd7_ffam_{width}" for width in ("tuned", "fast", "mcu", "micro", "nano")]
