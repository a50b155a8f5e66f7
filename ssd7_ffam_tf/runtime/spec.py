"""What a model file says about itself."""

import dataclasses
import json
from dataclasses import dataclass
from typing import Literal

from ssd7_ffam_tf.errors import InputError

FORMAT_VERSION = 2  # version 1 has no `box_voting`


@dataclass(frozen=True)
class AnchorLevel:
    """One feature map's anchors, in input pixels. Cell (row, column) is centred half a step in."""

    grid: tuple[int, int]  # columns, rows
    step: tuple[float, float]  # x, y
    sizes: tuple[tuple[float, float], ...]  # width, height of each anchor of a cell


@dataclass(frozen=True)
class ModelSpec:
    """All that is needed to feed a model and read its heads. Every size is (width, height).

    The heads are `scores` [1, anchors, classes] (logits) and `offsets` [1, anchors, 4] (see `anchors`).
    With softmax, `scores` has one more column, the first, for the background.
    """

    architecture: str
    class_names: tuple[str, ...]
    input_size: tuple[int, int]
    levels: tuple[AnchorLevel, ...]
    # A letterbox keeps the picture's shape, at the top left of a mid-grey input.
    resize: Literal["letterbox", "stretch"] = "letterbox"
    score_activation: Literal["sigmoid", "softmax"] = "sigmoid"
    nms_iou: float = 0.5
    box_voting: bool = False  # see `voting`; only with sigmoid scores
    score_threshold: float = 0.3
    # Aerial and microscope pictures: an object's size in pixels does not depend on the picture's size.
    fixed_scale: bool = False
    median_picture_size: tuple[int, int] = (0, 0)
    largest_picture_size: tuple[int, int] = (0, 0)
    trained_input_size: tuple[int, int] | None = None  # if it was converted to another input
    trained_on_pieces: bool = False  # of larger scenes; the picture sizes above are the pieces'

    def to_json(self) -> str:
        return json.dumps({"format_version": FORMAT_VERSION, **dataclasses.asdict(self)})

    @classmethod
    def from_json(cls, text: str | bytes) -> "ModelSpec":
        fields = json.loads(text)
        version = fields.pop("format_version")
        if version not in (1, FORMAT_VERSION):
            raise InputError(f"the model has format version {version}; upgrade ssd7-ffam-tf to read it")
        levels = tuple(AnchorLevel(**with_tuples(level)) for level in fields.pop("levels"))
        return cls(levels=levels, **with_tuples(fields))


def with_tuples(fields: dict) -> dict:
    """JSON's lists as tuples, so that a frozen dataclass equals the one that was saved."""

    def freeze(value: object) -> object:
        return tuple(map(freeze, value)) if isinstance(value, list) else value

    return {name: freeze(value) for name, value in fields.items()}
