"""From the converter's file to a finished one: small, self-describing, and in the target's form."""

from typing import Literal

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from ssd7_ffam_tf.export.graph import add_buffer
from ssd7_ffam_tf.export.micro.channel_mean import convolve_channel_means
from ssd7_ffam_tf.export.nms_tail import LitertOptions, append_nms
from ssd7_ffam_tf.export.tflite_metadata import METADATA_NAME, detector_metadata
from ssd7_ffam_tf.runtime.anchors import make_anchors
from ssd7_ffam_tf.runtime.metadata import TFLITE_IDENTIFIER, attach_spec
from ssd7_ffam_tf.runtime.spec import ModelSpec

__all__ = ["TARGETS", "LitertOptions", "Target", "package"]

Target = Literal["litert", "raw", "micro"]
TARGETS = ("litert", "raw", "micro")
_DEFAULT_OPTIONS = LitertOptions()
_BUFFER_ALIGNMENT = 16


def package(
    heads_model: bytes, spec: ModelSpec, target: Target, options: LitertOptions = _DEFAULT_OPTIONS
) -> bytes:
    """`heads_model` takes pixels (int8 for `micro`, else uint8) and gives int8 logits, then int8 offsets."""
    if target not in TARGETS:
        raise ValueError(f"target must be one of {', '.join(TARGETS)}, got {target!r}")
    model = schema.ModelT.InitFromPackedBuf(heads_model, 0)
    _check_ends(model.subgraphs[0], spec, target)
    if target == "micro":
        convolve_channel_means(model)
    _strip(model)
    if target == "litert":
        append_nms(model, spec, options)
        entry = schema.MetadataT()
        entry.name, entry.buffer = METADATA_NAME, add_buffer(model, detector_metadata(spec))
        model.metadata = [entry]
    builder = _ModelBuilder()
    builder.Finish(model.Pack(builder), file_identifier=TFLITE_IDENTIFIER)
    return attach_spec(bytes(builder.Output()), spec)


def _check_ends(graph: schema.SubGraphT, spec: ModelSpec, target: Target) -> None:
    types = {number: name.lower() for name, number in vars(schema.TensorType).items() if name.isupper()}
    ends = [graph.tensors[index] for index in (*graph.inputs, *graph.outputs)]
    found = [(types[tensor.type], np.asarray(tensor.shape).tolist()) for tensor in ends]
    width, height = spec.input_size
    anchors = len(make_anchors(spec.levels))
    expected = [
        ("int8" if target == "micro" else "uint8", [1, height, width, 3]),
        ("int8", [1, anchors, len(spec.class_names) + (spec.score_activation == "softmax")]),
        ("int8", [1, anchors, 4]),
    ]
    if found != expected:
        raise ValueError(f"a {target} model's input, logits and offsets must be {expected}, got {found}")


def _strip(model: schema.ModelT) -> None:
    """Drop what no runtime reads: inner names, signatures, ranges, the converter's notes, empty buffers."""
    graph = model.subgraphs[0]
    model.description, model.metadata, model.metadataBuffer, model.signatureDefs = None, None, None, None
    old_buffers, model.buffers = model.buffers, [schema.BufferT()]
    new_index: dict[bytes, int] = {b"": 0}
    for tensor in (tensor for subgraph in model.subgraphs for tensor in subgraph.tensors):
        tensor.name, tensor.shapeSignature = "", None
        if tensor.quantization is not None:
            tensor.quantization.min = tensor.quantization.max = None
        data = old_buffers[tensor.buffer].data
        content = b"" if data is None else bytes(data)
        if content not in new_index:
            new_index[content] = add_buffer(model, content)
        tensor.buffer = new_index[content]
    for index, name in zip((*graph.inputs, *graph.outputs), ("image", "logits", "offsets"), strict=True):
        graph.tensors[index].name = name


class _ModelBuilder(flatbuffers.Builder):
    """Aligns weights as the schema asks, and writes a repeated list of zero points once."""

    def __init__(self) -> None:
        super().__init__()
        self._zero_points: dict[bytes, int] = {}

    def CreateNumpyVector(self, x: np.ndarray) -> int:
        if x.dtype == np.int64:  # eight bytes of zeros a channel, for each kernel and each bias
            key = x.tobytes()
            if key not in self._zero_points:
                self._zero_points[key] = super().CreateNumpyVector(x)
            return self._zero_points[key]
        if x.dtype == np.uint8:
            self.Prep(_BUFFER_ALIGNMENT, x.nbytes)
        return super().CreateNumpyVector(x)
