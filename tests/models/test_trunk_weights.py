"""Loaded trunks against the source models' arithmetic, on random weights in the source's layout."""

import huggingface_hub
import numpy as np
import pytest
from safetensors.numpy import save_file

from ssd7_ffam_tf.backend import keras, tf
from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.models import build_model
from ssd7_ffam_tf.models.trunk_weights import load_trunk
from ssd7_ffam_tf.models.weights import fold_batch_norm, named_variables, set_weights

pytestmark = pytest.mark.full

SIZE = (68, 64)
PIXELS = np.random.default_rng(0).integers(0, 256, (1, *SIZE[::-1], 3))


class Source:
    """PyTorch's layers, which make up their tensors as they run."""

    def __init__(self):
        self.tensors = {}
        self._random = np.random.default_rng(0)

    def tensor(self, name, low, high, *shape):
        self.tensors[name] = self._random.uniform(low, high, shape).astype(np.float32)
        return self.tensors[name]

    def convolve(self, features, name, filters, side, stride=1, pad=True):
        limit = (6 / features.shape[-1]) ** 0.5 / side
        kernel = self.tensor(f"{name}.weight", -limit, limit, filters, features.shape[-1], side, side)
        features = bordered(features, side // 2 * pad)
        return tf.nn.conv2d(features, np.einsum("oiyx->yxio", kernel), stride, "VALID").numpy()

    def normalise(self, features, name):
        # Variances this small show a wrong epsilon.
        limits = {
            "weight": (0.02, 0.04),
            "bias": (-1, 1),
            "running_mean": (-1, 1),
            "running_var": (1e-3, 4e-3),
        }
        gain, bias, mean, variance = (
            self.tensor(f"{name}.{part}", *limit, features.shape[-1]) for part, limit in limits.items()
        )
        return (features - mean) / np.sqrt(variance + 1e-5) * gain + bias


def bordered(features, width, value=0):
    return np.pad(features, [(0, 0), (width, width), (width, width), (0, 0)], constant_values=value)


def imagenet_input(border):
    picture = bordered(PIXELS, border, 128) / 255
    return ((picture - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).astype(np.float32)


def vgg16(source):
    features = imagenet_input(1)
    for places, filters in (
        ((0, 2), 64),
        ((5, 7), 128),
        ((10, 12, 14), 256),
        ((17, 19, 21), 512),
        ((24, 26, 28), 512),
    ):
        if places[0]:
            features = tf.nn.max_pool2d(features, 2, 2, "SAME").numpy()
        for place in places:
            features = source.convolve(features, f"features.{place}", filters, 3, pad=place > 0)
            features = np.maximum(features + source.tensor(f"features.{place}.bias", -1, 1, filters), 0)
    return features


def resnet50(source):
    features = source.normalise(source.convolve(imagenet_input(3), "conv1", 64, 7, 2, pad=False), "bn1")
    features = tf.nn.max_pool2d(bordered(np.maximum(features, 0), 1, -np.inf), 3, 2, "VALID").numpy()
    for stage, depth in enumerate((3, 4, 6), 1):
        for number in range(depth):
            name, width, entry = f"layer{stage}.{number}", 32 << stage, features
            stride = 2 if name == "layer2.0" else 1
            for part, shape in enumerate(((width, 1), (width, 3, stride), (4 * width, 1)), 1):
                features = source.convolve(np.maximum(features, 0), f"{name}.conv{part}", *shape)
                features = source.normalise(features, f"{name}.bn{part}")
            if number == 0:
                entry = source.convolve(entry, f"{name}.downsample.0", 4 * width, 1, stride)
                entry = source.normalise(entry, f"{name}.downsample.1")
            features = np.maximum(entry + features, 0)
    return features


@pytest.fixture(scope="module")
def ssd300():
    return build_model("ssd300", 1, SIZE)


@pytest.fixture(scope="module")
def vgg():
    source = Source()
    return source.tensors, vgg16(source)


@pytest.fixture(autouse=True)
def hub(monkeypatch):
    """The files that a stand-in for the hub has, by model name."""
    files = {}

    def download(name, file):
        assert file == "model.safetensors"
        if name not in files:
            raise ConnectionError("no such model")
        return files[name]

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    return files


def assert_gives(model, layer, wanted):
    got = keras.Model(model.input, model.get_layer(layer).output)(PIXELS / 128 - 1)
    np.testing.assert_allclose(got, wanted, atol=1e-4 * wanted.max())


def test_vgg_comes_from_the_hub_by_default(ssd300, vgg, hub, tmp_path):
    tensors, wanted = vgg
    hub["timm/vgg16.tv_in1k"] = tmp_path / "model.safetensors"
    save_file(tensors, tmp_path / "model.safetensors")
    load_trunk(ssd300)
    assert_gives(ssd300, "vgg5_3_relu", wanted)


def test_resnet_from_a_file_matches_its_source_folded_or_not(tmp_path):
    source = Source()
    wanted = resnet50(source)
    save_file(source.tensors, tmp_path / "mine.safetensors")
    model = build_model("ssd_resnet50", 1, SIZE)
    load_trunk(model, str(tmp_path / "mine.safetensors"))
    assert_gives(model, "resnet3_5_sum_relu", wanted)
    weights = fold_batch_norm({name: variable.numpy() for name, variable in named_variables(model).items()})
    folded = set_weights(build_model("ssd_resnet50", 1, SIZE, folded=True), weights)
    assert_gives(folded, "resnet3_5_sum_relu", wanted)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (None, "could not get timm/vgg16.tv_in1k from the model hub"),
        ("weights/vgg.safetensors", "no file"),
        ("vgg16", "no file"),
        ("pickled.pth", "cannot read a VGG-16"),
    ],
)
def test_weights_that_cannot_be_had_are_an_error(ssd300, source, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pickled.pth").write_bytes(b"PK\x03\x04" + bytes(100))
    with pytest.raises(InputError, match=message):
        load_trunk(ssd300, source)


@pytest.mark.parametrize("last", [None, np.zeros(3, np.float32), np.full(512, np.nan, np.float32)])
def test_a_missing_or_wrong_tensor_is_named_and_nothing_is_loaded(ssd300, vgg, last, tmp_path):
    tensors = {name: value + 1 for name, value in vgg[0].items() if name != "features.28.bias"}
    save_file(tensors | ({} if last is None else {"features.28.bias": last}), tmp_path / "vgg")
    before = ssd300.weights[0].numpy()
    with pytest.raises(InputError, match=r"features\.28\.bias"):
        load_trunk(ssd300, str(tmp_path / "vgg"))
    np.testing.assert_array_equal(ssd300.weights[0], before)


def test_a_random_start_must_be_asked_for(ssd300):
    before = ssd300.weights[0].numpy()
    load_trunk(ssd300, "random")
    np.testing.assert_array_equal(ssd300.weights[0], before)


def test_a_small_network_takes_no_trunk_weights():
    with pytest.raises(InputError, match="ssd7 has no ImageNet trunk"):
        load_trunk(build_model("ssd7", 1, SIZE), "timm/vgg16.tv_in1k")
