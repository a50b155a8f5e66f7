"""The operators that turn the int8 heads into boxes, classes, scores and a count, inside the model."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers

from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.export.graph import Operator, Type, Value, add_constant, add_operator, add_tensor
from ssd7_ffam_tf.export.voting_tail import voted
from ssd7_ffam_tf.runtime.anchors import CENTRE_SCALE, SIZE_SCALE, make_anchors
from ssd7_ffam_tf.runtime.spec import ModelSpec
from ssd7_ffam_tf.runtime.voting import LEAST_ROOM, lowest_hopeful

NMS_MODES = ("per_class", "fast")
MAX_DETECTIONS = 10_000


@dataclass(frozen=True)
class LitertOptions:
    """What is built into the `litert` form. `Detector` ignores all three."""

    # A floor: MediaPipe and Frigate apply their own thresholds above it.
    score_threshold: float = 0.01
    max_detections: int = 100
    # "fast" keeps one class a box, and lets a box suppress those of other classes.
    nms: Literal["per_class", "fast"] = "per_class"

    def __post_init__(self) -> None:
        if not 0 <= self.score_threshold <= 1:
            raise InputError(f"score_threshold must be from 0 to 1, got {self.score_threshold}")
        if not 1 <= self.max_detections <= MAX_DETECTIONS:
            raise InputError(f"max_detections must be from 1 to {MAX_DETECTIONS}, got {self.max_detections}")
        if self.nms not in NMS_MODES:
            raise InputError(f"nms must be {' or '.join(NMS_MODES)}, got {self.nms!r}")


def append_nms(model: schema.ModelT, spec: ModelSpec, options: LitertOptions) -> None:
    """Add the tail after every other operator; its four results become the model's outputs."""
    graph = model.subgraphs[0]
    logits, offsets = (
        Value(model, index).apply(Operator.DEQUANTIZE, kind=Type.FLOAT32, version=2)
        for index in graph.outputs
    )
    if spec.score_activation == "softmax":
        scores = logits.apply(Operator.SOFTMAX, options=schema.SoftmaxOptionsT(beta=1.0))
    else:
        scores = logits.apply(Operator.LOGISTIC)

    heads = offsets, scores, _anchors(model, spec)
    cap = options.max_detections
    room = max(cap, LEAST_ROOM) if spec.box_voting else cap
    shapes = {"boxes": [1, room, 4], "classes": [1, room], "scores": [1, room], "count": [1]}
    graph.outputs = [add_tensor(model, shape) for shape in shapes.values()]
    nms = add_operator(model, Operator.CUSTOM, [head.index for head in heads], graph.outputs)
    model.operatorCodes[nms.opcodeIndex].customCode = "TFLite_Detection_PostProcess"
    nms.customOptions = np.frombuffer(flexbuffers.Dumps(_nms_settings(spec, options, room)), np.uint8)
    if spec.box_voting:
        kept = [Value(model, index) for index in graph.outputs]
        graph.outputs = [value.index for value in voted(spec, heads, kept, options.score_threshold, cap)]
    for index, name in zip(graph.outputs, shapes, strict=True):
        graph.tensors[index].name = name


def _nms_settings(spec: ModelSpec, options: LitertOptions, room: int) -> dict[str, Any]:
    return {
        "max_detections": room,
        "detections_per_class": room,
        "max_classes_per_detection": 1,
        "use_regular_nms": options.nms == "per_class",
        "nms_score_threshold": float(lowest_hopeful(options.score_threshold, spec)),
        "nms_iou_threshold": float(spec.nms_iou),
        # Given one column more than this, the operator takes the first for the background.
        "num_classes": len(spec.class_names),
        "y_scale": CENTRE_SCALE,
        "x_scale": CENTRE_SCALE,
        "h_scale": SIZE_SCALE,
        "w_scale": SIZE_SCALE,
    }


def _anchors(model: schema.ModelT, spec: ModelSpec) -> Value:
    """As fractions of the input. The file holds a row and a column of each level, and adds them up."""
    width, height = spec.input_size
    levels = []
    for level in spec.levels:
        fractions = make_anchors([level]) / np.array([height, width] * 2, np.float32)
        grid = fractions.reshape(*level.grid[::-1], -1)
        row = Value(model, add_constant(model, grid[:1]))
        levels.append((row + (grid[:, :1] - grid[0, 0])).reshape(*fractions.shape))
    return levels[0].joined(*levels[1:])
