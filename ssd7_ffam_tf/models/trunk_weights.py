"""Loading ImageNet weights into a large trunk, from the model hub or a safetensors file."""

import re
from pathlib import Path

import huggingface_hub
import numpy as np
from safetensors import SafetensorError, safe_open

from ssd7_ffam_tf.archive import Arrays
from ssd7_ffam_tf.backend import keras
from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.models.blocks import NORM_SUFFIX
from ssd7_ffam_tf.models.catalogue import ARCHITECTURES, find_architecture
from ssd7_ffam_tf.models.imagenet import SourceLayer
from ssd7_ffam_tf.models.weights import named_variables

RANDOM = "random"  # as a source: no ImageNet weights, on purpose
_MEAN, _DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
_ADVICE = f"--trunk_weights takes a .safetensors file, a model-hub name, or {RANDOM}"


def load_trunk(model: keras.Model, source: str | None = None) -> None:
    """Set all of the trunk of a model from `build_model`, or none of it.

    With no `source`, a large trunk gets its usual ImageNet weights, and a small one is left as it is.
    """
    trunk = find_architecture(model.name).imagenet
    if source and not trunk:
        large = ", ".join(name for name, parts in ARCHITECTURES.items() if parts.imagenet)
        raise InputError(f"{model.name} has no ImageNet trunk; --trunk_weights is for {large}")
    if not trunk or source == RANDOM:
        return
    source = source or trunk.hub_name
    names = {ours: theirs for layer in trunk.layers for ours, theirs in layer.tensor_names().items()}
    path = _find(source)
    try:
        weights = _read(path, names)
    # NumPy has no type for some that safetensors has, such as float8.
    except (SafetensorError, TypeError, AttributeError) as error:
        raise InputError(f"cannot read a {trunk.title} from {source} ({error}); {_ADVICE}") from error
    variables = named_variables(model)
    for name, value in weights.items():
        if value.shape != variables[name].shape or not np.isfinite(value).all():
            raise InputError(f"{source} is not a {trunk.title}: {names[name]} has the wrong shape or values")
    for name, value in (weights | _for_our_input(weights, trunk.layers[0])).items():
        variables[name].assign(value)


def _find(source: str) -> Path:
    path = Path(source).expanduser()
    if path.is_file():
        return path
    # A mistyped path is not sent to the hub.
    is_path = path.exists() or path.suffix in (".safetensors", ".pth", ".pt", ".bin")
    if is_path or not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", source):
        raise InputError(f"no file {source}; {_ADVICE}")
    try:
        return Path(huggingface_hub.hf_hub_download(source, "model.safetensors"))
    except Exception as error:  # the hub's client, its HTTP library and the disk each have their own
        raise InputError(f"could not get {source} from the model hub ({error}); {_ADVICE}") from error


def _read(path: Path, names: dict[str, str]) -> Arrays:
    with safe_open(path, "numpy") as file:
        tensors = {ours: file.get_tensor(theirs).astype(np.float32) for ours, theirs in names.items()}
    # PyTorch's kernels are [out, in, rows, columns].
    return {
        name: value.transpose(2, 3, 1, 0) if value.ndim == 4 else value for name, value in tensors.items()
    }


def _for_our_input(weights: Arrays, stem: SourceLayer) -> Arrays:
    """The stem for `pixels / 128 - 1`. All that changes is the colour of its padding, to mid-grey."""
    kernel = weights[f"{stem.ours}/kernel"]
    gain, grey = 128 / 255 / _DEVIATION, (128 / 255 - _MEAN) / _DEVIATION
    shift = np.einsum("yxio,i->o", kernel, grey)
    offset, sign = (f"{stem.ours}{NORM_SUFFIX}/moving_mean", -1) if stem.norm else (f"{stem.ours}/bias", 1)
    return {f"{stem.ours}/kernel": kernel * gain[:, None], offset: weights[offset] + sign * shift}
