"""A model built by hand, whose answers are known: it finds red, green and blue 16x16 cells.

A cell of a pure colour scores 0.95 (a logit of 3); a grey one scores under 0.01. Its box is the cell.
"""

import dataclasses

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from ssd7_ffam_tf.runtime.spec import AnchorLevel, ModelSpec

CELL = 16
Type, Op = schema.TensorType, schema.BuiltinOperator


def colour_spec(width=96, height=64, **changes):
    level = AnchorLevel((width // CELL, height // CELL), (CELL, CELL), ((CELL, CELL),))
    spec = ModelSpec("colours", ("red", "green", "blue"), (width, height), (level,))
    return dataclasses.replace(spec, **changes)


def paint(cells, width=96, height=64):
    """A grey picture with `cells`, each (column, row, channel)."""
    picture = np.full((height, width, 3), 128, np.uint8)
    for column, row, channel in cells:
        picture[row * CELL : (row + 1) * CELL, column * CELL : (column + 1) * CELL] = 255 * np.eye(3)[channel]
    return picture


def make(kind, **fields):
    made = kind()
    vars(made).update(fields)
    return made


def colour_heads(spec, int8_input=False, offsets=(0, 0, 0, 0)):
    """The file as the converter would give it. Every anchor gets the same `offsets`."""
    (width, height), (columns, rows) = spec.input_size, spec.levels[0].grid
    buffers, tensors, operators = [schema.BufferT()], [], []
    builtins = [Op.CONV_2D, Op.RESHAPE] + [Op.QUANTIZE] * (not int8_input)

    def tensor(shape, kind, scales=None, zero=0, data=None):
        buffers.append(make(schema.BufferT, data=None if data is None else np.frombuffer(data, np.uint8)))
        name = f"functional/some_layer/BiasAdd;functional/some_layer/Conv2D{len(tensors)}"
        tensors.append(make(schema.TensorT, shape=shape, type=kind, name=name, buffer=len(buffers) - 1))
        if scales is not None:
            zeros = np.full(len(scales), zero, np.int64)
            tensors[-1].quantization = make(schema.QuantizationParametersT, scale=scales, zeroPoint=zeros)
        return len(tensors) - 1

    def operator(builtin, inputs, output, **options):
        index = builtins.index(builtin)
        operators.append(
            make(schema.OperatorT, opcodeIndex=index, inputs=inputs, outputs=[output], **options)
        )
        return output

    def head(pixels, weights, biases):
        depth, step = len(biases), 1 / (127 * CELL**2) * 8
        kernel = np.broadcast_to(127 * np.int8(weights)[:, None, None], (depth, CELL, CELL, 3)).tobytes()
        bias = np.round(np.array(biases) * 255 / step).astype("<i4").tobytes()
        inputs = [
            pixels,
            tensor([depth, CELL, CELL, 3], Type.INT8, [step] * depth, data=kernel),
            tensor([depth], Type.INT32, [step / 255] * depth, data=bias),
        ]
        grid = operator(
            Op.CONV_2D,
            inputs,
            tensor([1, rows, columns, depth], Type.INT8, [0.1]),
            builtinOptionsType=schema.BuiltinOptions.Conv2DOptions,
            builtinOptions=make(schema.Conv2DOptionsT, strideW=CELL, strideH=CELL),
        )
        shape = [1, rows * columns, depth]
        flat = tensor([3], Type.INT32, data=np.array(shape, "<i4").tobytes())
        return operator(Op.RESHAPE, [grid, flat], tensor(shape, Type.INT8, [0.1]))

    image = pixels = tensor([1, height, width, 3], Type.INT8, [1 / 255], -128)
    if not int8_input:
        image = tensor([1, height, width, 3], Type.UINT8, [1 / 255])
        operator(Op.QUANTIZE, [image], pixels)
    # A class's logit is 8 x (its channel - the other two) - 5, with pixels from 0 to 1.
    weights, biases = 2 * np.eye(3) - 1, [-5] * 3
    if spec.score_activation == "softmax":
        weights, biases = np.vstack([np.zeros(3), weights]), [0, *biases]
    outputs = [head(pixels, weights, biases), head(pixels, np.zeros((4, 3)), offsets)]

    graph = make(schema.SubGraphT, tensors=tensors, inputs=[image], outputs=outputs, operators=operators)
    codes = [
        make(schema.OperatorCodeT, builtinCode=code, deprecatedBuiltinCode=code, version=version)
        for code, version in zip(builtins, (3, 1, 1), strict=False)
    ]
    builder = flatbuffers.Builder()
    model = make(schema.ModelT, version=3, subgraphs=[graph], buffers=buffers, operatorCodes=codes)
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())
