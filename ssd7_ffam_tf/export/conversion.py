"""From trained weights to a checked .tflite file."""

from collections.abc import Sequence
from dataclasses import dataclass

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from ssd7_ffam_tf.backend import muted, tf
from ssd7_ffam_tf.export.checking import check_model
from ssd7_ffam_tf.export.graph import Operator
from ssd7_ffam_tf.export.packaging import LitertOptions, Target, package
from ssd7_ffam_tf.export.quantization import quantized
from ssd7_ffam_tf.export.trained import TrainedModel
from ssd7_ffam_tf.models.assembly import build_for
from ssd7_ffam_tf.models.blocks import normalise
from ssd7_ffam_tf.models.weights import set_weights
from ssd7_ffam_tf.runtime.images import ImageSource
from ssd7_ffam_tf.runtime.letterbox import load_input
from ssd7_ffam_tf.runtime.spec import ModelSpec

CHECKED_PICTURES = 4


@dataclass(frozen=True)
class Converted:
    """An int8 graph from pixels to heads, and what the Keras model gives for some pictures."""

    spec: ModelSpec
    target: Target
    heads_model: bytes
    expected: Sequence[tuple[np.ndarray, np.ndarray, np.ndarray]]  # pixels, logits, offsets

    def checked_file(self, options: LitertOptions | None = None) -> tuple[bytes, float]:
        """The finished file, and its mean distance from the Keras model in int8 steps."""
        content = package(self.heads_model, self.spec, self.target, options or LitertOptions())
        return content, check_model(content, self.expected)


def convert(
    trained: TrainedModel,
    target: Target,
    pictures: Sequence[ImageSource],
    input_size: tuple[int, int] | None = None,
) -> Converted:
    folded, spec = build_for(trained.spec, input_size, folded=True)
    model = quantized(set_weights(folded, trained.folded_weights), trained.ranges)
    forward = tf.function(lambda picture: model(picture, training=False), autograph=False)
    graph = forward.get_concrete_function(tf.TensorSpec((1, *model.input_shape[1:])))

    inputs = [load_input(picture, spec)[0] for picture in pictures]
    expected = []
    for pixels in inputs:
        logits, offsets = graph(normalise(pixels[None]))
        expected.append((pixels, logits.numpy()[0], offsets.numpy()[0]))

    # With no object to track, the converter skips a SavedModel, which is slow and reorders the outputs.
    converter = tf.lite.TFLiteConverter.from_concrete_functions([graph])
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.inference_input_type = tf.int8 if target == "micro" else tf.uint8
    converter.inference_output_type = tf.int8
    with muted():
        content = converter.convert()
    return Converted(spec, target, _with_int8_elu(content), expected)


def _with_int8_elu(content: bytes) -> bytes:
    """The converter puts ELU between a dequantize and a quantize, though the runtimes have it in int8."""
    model = schema.ModelT.InitFromPackedBuf(content, 0)
    graph = model.subgraphs[0]
    elus = [op for op in graph.operators if model.operatorCodes[op.opcodeIndex].builtinCode == Operator.ELU]
    if not elus:
        return content
    for elu in elus:
        (before,) = (op for op in graph.operators if elu.inputs[0] in op.outputs)
        (after,) = (op for op in graph.operators if elu.outputs[0] in op.inputs)
        for unused in (*elu.inputs, *elu.outputs):
            graph.tensors[unused].shape = [0]
        elu.inputs, elu.outputs = before.inputs, after.outputs
        graph.operators = [op for op in graph.operators if op is not before and op is not after]
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())
