"""A mean over channels as a 1x1 convolution, which Ethos-U can run and CMSIS-NN speeds up."""

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from ssd7_ffam_tf.export.graph import Operator, add_constant


def convolve_channel_means(model: schema.ModelT) -> None:
    graph = model.subgraphs[0]
    builtins = [code.builtinCode for code in model.operatorCodes]
    for operator in graph.operators:
        if builtins[operator.opcodeIndex] != Operator.MEAN:
            continue
        features, axes = (graph.tensors[index] for index in operator.inputs)
        if np.frombuffer(model.buffers[axes.buffer].data, "<i4").tolist() != [3]:
            continue
        channels = int(features.shape[3])
        kernel = add_constant(model, np.ones((1, 1, 1, channels), np.int8), 1 / channels)
        bias = add_constant(model, np.zeros(1, "<i4"), features.quantization.scale[0] / channels)
        operator.opcodeIndex = builtins.index(Operator.CONV_2D)
        operator.inputs = [operator.inputs[0], kernel, bias]
        operator.builtinOptionsType = schema.BuiltinOptions.Conv2DOptions
        operator.builtinOptions = schema.Conv2DOptionsT(strideW=1, strideH=1)
