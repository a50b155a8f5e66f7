"""Finding a model's file, and cutting its graph at the int8 heads."""

import os
import struct
from pathlib import Path

from ai_edge_litert import schema_py_generated as schema

from ssd7_ffam_tf.errors import InputError

PRETRAINED = Path(__file__).parents[1] / "pretrained"
_NMS_OPERATOR = b"TFLite_Detection_PostProcess"
# Places in a SubGraph's table of fields.
_OUTPUTS_FIELD = 8
_OPERATORS_FIELD = 10


def released_models() -> list[str]:
    return sorted(path.stem for path in PRETRAINED.glob("*.tflite"))


def find_model(model: str | os.PathLike[str]) -> Path:
    """The file for a path, a run's folder or a released model's name."""
    path = Path(model).expanduser()
    if path.is_file():
        return path
    if os.fspath(model) in released_models():
        return PRETRAINED / f"{model}.tflite"
    if (path / "model.tflite").is_file():
        return path / "model.tflite"
    raise InputError(
        f"no model {model}: give a .tflite file or a released model's name ({', '.join(released_models())})"
    )


def cut_at_heads(model: bytes) -> bytes:
    """The model with logits and offsets as its outputs. One with no NMS is returned as it is.

    The NMS and its float inputs are the last operators, so shortening two vectors in place removes them.
    """
    content = bytearray(model)
    root = schema.Model.GetRootAs(content)
    graph = root.Subgraphs(0)
    position = graph.OperatorsLength() - 1
    nms = graph.Operators(position)
    if root.OperatorCodes(nms.OpcodeIndex()).CustomCode() != _NMS_OPERATOR:
        return model

    heads = [nms.Inputs(1), nms.Inputs(0)]
    while position and any(graph.Tensors(head).Type() != schema.TensorType.INT8 for head in heads):
        position -= 1
        operator = graph.Operators(position)
        heads = [operator.Inputs(0) if head == operator.Outputs(0) else head for head in heads]

    def length_of(field: int) -> int:
        return graph._tab.Vector(graph._tab.Offset(field)) - 4

    struct.pack_into("<I", content, length_of(_OPERATORS_FIELD), position)
    struct.pack_into("<Iii", content, length_of(_OUTPUTS_FIELD), len(heads), *heads)
    return bytes(content)
