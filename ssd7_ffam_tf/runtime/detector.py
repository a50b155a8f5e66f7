"""The detector that applications use."""

import os
import struct
import warnings

import numpy as np

from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.runtime import letterbox, tiles
from ssd7_ffam_tf.runtime.decoding import Decoder
from ssd7_ffam_tf.runtime.detections import Detections
from ssd7_ffam_tf.runtime.images import ImageSource, open_picture
from ssd7_ffam_tf.runtime.letterbox import Placement
from ssd7_ffam_tf.runtime.metadata import read_spec
from ssd7_ffam_tf.runtime.model_file import cut_at_heads, find_model
from ssd7_ffam_tf.runtime.network import Network
from ssd7_ffam_tf.runtime.spec import ModelSpec

_SUSPECT_EXCESS = 3


class ShrunkPictureWarning(UserWarning):
    """Nothing was found in a picture that was shrunk far more than the training pictures."""


class Detector:
    """Finds objects in pictures. One detector can serve many threads at once.

    Args:
        model: a `.tflite` of any export target, a run's folder, or a released model's name.
        score_threshold: the lowest score to report; by default the one stored in the model.
        threads: for each inference.
        max_detections: the most objects to report for a picture; by default all.
        tile: whether to cut large scenes into tiles: "auto", "on" or "off".
        delegate: the shared library of an external LiteRT delegate.
    """

    def __init__(
        self,
        model: str | os.PathLike[str],
        score_threshold: float | None = None,
        threads: int = 1,
        max_detections: int | None = None,
        tile: tiles.TileMode = "auto",
        delegate: str | None = None,
    ) -> None:
        if score_threshold is not None and not 0 <= score_threshold <= 1:
            raise InputError(f"score_threshold must be from 0 to 1, got {score_threshold}")
        if threads < 1:
            raise InputError(f"threads must be 1 or more, got {threads}")
        if max_detections is not None and max_detections < 1:
            raise InputError(f"max_detections must be 1 or more, got {max_detections}")
        if tile not in tiles.TILE_MODES:
            raise InputError(f"tile must be one of {', '.join(tiles.TILE_MODES)}, got {tile!r}")

        self.model_path = find_model(model)
        content = self.model_path.read_bytes()
        try:
            self.spec = read_spec(content)
            self.heads_model = cut_at_heads(content)
            self._network = Network(self.heads_model, threads, delegate)
            _check_shapes(self._network, self.spec)
        except InputError as error:
            raise InputError(f"{self.model_path}: {error}") from error
        except (ValueError, RuntimeError, TypeError, AttributeError, struct.error) as error:
            cause = "is damaged, or the delegate cannot run it" if delegate else "is truncated or damaged"
            raise InputError(f"{self.model_path}: the model {cause} ({error})") from error
        self._decoder = Decoder(self.spec, *self._network.quantizations)
        self.class_names = self.spec.class_names
        self.score_threshold = self.spec.score_threshold if score_threshold is None else score_threshold
        self.max_detections = max_detections
        self.tile = tile

    def detect(self, source: ImageSource) -> Detections:
        """The objects in a picture file, a PIL image or an RGB uint8 array, best first."""
        with open_picture(source) as picture:
            if tiles.needs_tiles(picture.size, self.spec, self.tile):
                return tiles.detect_in_tiles(picture, self.spec, self._detect_input)[: self.max_detections]
            pixels, placement = letterbox.fit(picture, self.spec)
        found = self._detect_input(pixels, placement)
        if not found and self.tile == "auto" and tiles.excess(picture.size, self.spec) > _SUSPECT_EXCESS:
            warnings.warn(
                "nothing was found in a picture far larger than the training pictures; "
                'if its objects are small, use --tile on (in Python, tile="on")',
                ShrunkPictureWarning,
                stacklevel=2,
            )
        return found

    def prepare(self, source: ImageSource) -> tuple[np.ndarray, Placement]:
        """The first stage of one inference: read the picture and fit it to the input."""
        return letterbox.load_input(source, self.spec)

    def invoke(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The second stage: run the network, which gives int8 logits and offsets."""
        return self._network.run(pixels)

    def decode(self, heads: tuple[np.ndarray, np.ndarray], placement: Placement) -> Detections:
        """The third stage: threshold, decode and suppress."""
        return self._decoder.detect(*heads, placement, self.score_threshold, self.max_detections)

    def _detect_input(self, pixels: np.ndarray, placement: Placement) -> Detections:
        return self.decode(self.invoke(pixels), placement)


def _check_shapes(network: Network, spec: ModelSpec) -> None:
    anchors = sum(level.grid[0] * level.grid[1] * len(level.sizes) for level in spec.levels)
    columns = len(spec.class_names) + (spec.score_activation == "softmax")
    expected = [(spec.input_size[1], spec.input_size[0], 3), (anchors, columns), (anchors, 4)]
    if network.shapes != expected:
        raise InputError(f"the model is damaged: it describes tensors {expected}, and has {network.shapes}")
