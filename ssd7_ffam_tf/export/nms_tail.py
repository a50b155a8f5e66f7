"""The operators that turn the int8 heads into boxes, classes, scores and a count, inside the model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers

from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.runtime.anchors import CENTRE_SCALE, SIZE_SCALE, make_anchors
from ssd7_ffam_tf.runtime.spec import ModelSpec

NMS_MODES = ("per_class", "fast")
MAX_DETECTIONS = 10_000
_Operator = schema.BuiltinOperator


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
    int8_logits, int8_offsets = graph.outputs
    logits, offsets = _dequantize(model, int8_logits), _dequantize(model, int8_offsets)
    anchors = _dequantize(model, _add_anchors(model, spec))

    scores = _add_tensor(model, graph.tensors[logits].shape)
    if spec.score_activation == "softmax":
        softmax = _add_operator(model, _Operator.SOFTMAX, [logits], [scores])
        softmax.builtinOptionsType = schema.BuiltinOptions.SoftmaxOptions
        softmax.builtinOptions = schema.SoftmaxOptionsT()
        softmax.builtinOptions.beta = 1.0
    else:
        _add_operator(model, _Operator.LOGISTIC, [logits], [scores])

    cap = options.max_detections
    shapes = {"boxes": [1, cap, 4], "classes": [1, cap], "scores": [1, cap], "count": [1]}
    graph.outputs = [_add_tensor(model, shape, name=name) for name, shape in shapes.items()]
    nms = _add_operator(model, _Operator.CUSTOM, [offsets, scores, anchors], graph.outputs)
    model.operatorCodes[nms.opcodeIndex].customCode = "TFLite_Detection_PostProcess"
    nms.customOptions = np.frombuffer(flexbuffers.Dumps(_nms_settings(spec, options)), np.uint8)


def _nms_settings(spec: ModelSpec, options: LitertOptions) -> dict[str, Any]:
    return {
        "max_detections": options.max_detections,
        "detections_per_class": options.max_detections,
        "max_classes_per_detection": 1,
        "use_regular_nms": options.nms == "per_class",
        "nms_score_threshold": float(options.score_threshold),
        "nms_iou_threshold": float(spec.nms_iou),
        # Given one column more than this, the operator takes the first for the background.
        "num_classes": len(spec.class_names),
        "y_scale": CENTRE_SCALE,
        "x_scale": CENTRE_SCALE,
        "h_scale": SIZE_SCALE,
        "w_scale": SIZE_SCALE,
    }


def _add_anchors(model: schema.ModelT, spec: ModelSpec) -> int:
    """Anchors as fractions of the input, in int16: half float's size, and far finer than the offsets."""
    width, height = spec.input_size
    anchors = make_anchors(spec.levels) / (height, width, height, width)
    scale = anchors.max() / np.iinfo(np.int16).max
    index = _add_tensor(model, anchors.shape, schema.TensorType.INT16)
    tensor = model.subgraphs[0].tensors[index]
    tensor.quantization = schema.QuantizationParametersT()
    tensor.quantization.scale, tensor.quantization.zeroPoint = [scale], [0]
    tensor.buffer = add_buffer(model, np.round(anchors / scale).astype("<i2").tobytes())
    return index


def add_buffer(model: schema.ModelT, content: bytes) -> int:
    buffer = schema.BufferT()
    buffer.data = np.frombuffer(content, np.uint8)
    model.buffers.append(buffer)
    return len(model.buffers) - 1


def _dequantize(model: schema.ModelT, source: int) -> int:
    tensor = model.subgraphs[0].tensors[source]
    result = _add_tensor(model, tensor.shape)
    version = 3 if tensor.type == schema.TensorType.INT16 else 2
    _add_operator(model, _Operator.DEQUANTIZE, [source], [result], version)
    return result


def _add_tensor(
    model: schema.ModelT, shape: Sequence[int], kind: int = schema.TensorType.FLOAT32, name: str = ""
) -> int:
    tensor = schema.TensorT()
    tensor.shape, tensor.type, tensor.name = list(shape), kind, name
    model.subgraphs[0].tensors.append(tensor)
    return len(model.subgraphs[0].tensors) - 1


def _add_operator(
    model: schema.ModelT, builtin: int, inputs: list[int], outputs: list[int], version: int = 1
) -> schema.OperatorT:
    known = [
        (max(code.builtinCode, code.deprecatedBuiltinCode), code.version) for code in model.operatorCodes
    ]
    if builtin == _Operator.CUSTOM or (builtin, version) not in known:
        code = schema.OperatorCodeT()
        code.builtinCode, code.deprecatedBuiltinCode, code.version = builtin, builtin, version
        model.operatorCodes.append(code)
        index = len(known)
    else:
        index = known.index((builtin, version))
    operator = schema.OperatorT()
    operator.opcodeIndex, operator.inputs, operator.outputs = index, inputs, outputs
    model.subgraphs[0].operators.append(operator)
    return operator
