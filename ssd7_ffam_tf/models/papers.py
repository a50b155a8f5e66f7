"""The systems of the two papers."""

from functools import partial

from ssd7_ffam_tf.models import attention, fusion, resnet, trunks, vgg
from ssd7_ffam_tf.models.architecture import Architecture

_SSD7 = partial(Architecture, trunks.ssd7, strides=(8, 16, 32, 64), from_paper=True)
_SIX_MAPS = partial(Architecture, strides=(8, 16, 32, 64, 100, 300), from_paper=True)
_SSD300 = partial(_SIX_MAPS, vgg.vgg16, imagenet=vgg.IMAGENET)
_RESNET = partial(_SIX_MAPS, resnet.resnet50, imagenet=resnet.IMAGENET)
_FUSION = partial(fusion.transposed, lateral=True, activation=None)

PAPERS = {
    "ssd7": _SSD7(None, None),
    "ssd7_am": _SSD7(None, attention.channel_and_spatial),
    "fpssd7": _SSD7(fusion.pyramid, None),
    "ssd7_ff": _SSD7(_FUSION, None),
    "fpssd7_am": _SSD7(fusion.pyramid, attention.channel_and_spatial),
    "ssd7_ffam": _SSD7(_FUSION, attention.channel_and_spatial),
    "ssd300": _SSD300(None, None),
    # Doubling the trunk's own maps gives the paper's 38, 20, 10, 6, 3 and 1; a chain would give 48, 24, 12.
    "ssd300_ffam": _SSD300(partial(_FUSION, chained=False), attention.channel_and_spatial),
    "ssd_resnet50": _RESNET(None, None),
    "ssd_resnet50_ff_se": _RESNET(fusion.concatenated, attention.squeeze_and_excite),
}
