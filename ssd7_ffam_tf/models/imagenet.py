"""Where a large trunk's weights lie in an ImageNet model, in timm's and torchvision's layout."""

from typing import NamedTuple

from ssd7_ffam_tf.models.blocks import NORM_SUFFIX

_NORM_NAMES = {
    "gamma": "weight",
    "beta": "bias",
    "moving_mean": "running_mean",
    "moving_variance": "running_var",
}


class SourceLayer(NamedTuple):
    """Our name for a convolution, and the source's names for it and for its batch norm."""

    ours: str
    convolution: str
    norm: str | None = None

    def tensor_names(self) -> dict[str, str]:
        names = {f"{self.ours}/kernel": f"{self.convolution}.weight"}
        if not self.norm:
            return names | {f"{self.ours}/bias": f"{self.convolution}.bias"}
        return names | {f"{self.ours}{NORM_SUFFIX}/{a}": f"{self.norm}.{b}" for a, b in _NORM_NAMES.items()}


class ImageNetTrunk(NamedTuple):
    title: str
    hub_name: str
    layers: tuple[SourceLayer, ...]  # the first reads the picture
