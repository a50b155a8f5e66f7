"""Finding a model's file, and cutting its graph at the int8 heads."""

import os
import struct
from pathlib import Path

from ai_edge_litert import schema_py_generated as schema

from ssd7_ffam_tf.errors import InputError

PRETRAINED = Path(__file__).parents[1] / "pretrained"
_NMS_OPERATOR = b"TFLite_Detection_PostProcess"
# Places in a SubGraph's table of fields.
_INPUTS_FIELD = 6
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

    The NMS, its float inputs and the voting are the last operators, so shortening two vectors removes them.
    """
    content = bytearray(model)
    root = schema.Model.GetRootAs(content)
    graph = root.Subgraphs(0)
    for position in reversed(range(graph.OperatorsLength())):
        nms = graph.Operators(position)
        if root.OperatorCodes(nms.OpcodeIndex()).CustomCode() == _NMS_OPERATOR:
            break
    else:
        return model

    heads = [nms.Inputs(1), nms.Inputs(0)]
    while position and any(graph.Tensors(head).Type() != schema.TensorType.INT8 for head in heads):
        position -= 1
        operator = graph.Operators(position)
        heads = [operator.Inputs(0) if head == operator.Outputs(0) else head for head in heads]

    struct.pack_into("<I", content, _length_of(graph, _OPERATORS_FIELD), position)
    struct.pack_into("<Iii", content, _length_of(graph, _OUTPUTS_FIELD), len(heads), *heads)
    return bytes(content)


def with_signed_input(model: bytes) -> bytes:
    """The model without a first operator that only subtracts 128: on x86 it takes a quarter of the time."""
    content = bytearray(model)
    root = schema.Model.GetRootAs(content)
    graph = root.Subgraphs(0)
    first = graph.Operators(0)
    if root.OperatorCodes(first.OpcodeIndex()).BuiltinCode() != schema.BuiltinOperator.QUANTIZE:
        return model
    before, after = (graph.Tensors(index).Quantization() for index in (first.Inputs(0), first.Outputs(0)))
    if (before.Scale(0), before.ZeroPoint(0) - 128) != (after.Scale(0), after.ZeroPoint(0)):
        return model

    struct.pack_into("<Ii", content, _length_of(graph, _INPUTS_FIELD), 1, first.Outputs(0))
    # The vector of operators now starts one entry later, with its length where that entry was.
    operators = _length_of(graph, _OPERATORS_FIELD)
    struct.pack_into("<I", content, operators + 4, graph.OperatorsLength() - 1)
    field = graph._tab.Pos + graph._tab.Offset(_OPERATORS_FIELD)
    struct.pack_into("<I", content, field, operators + 4 - field)
    return bytes(content)


def _length_of(graph: schema.SubGraph, field: int) -> int:
    """Where one of the graph's vectors has its length; its entries follow."""
    return graph._tab.Vector(graph._tab.Offset(field)) - 4
