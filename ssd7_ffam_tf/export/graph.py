"""Adding tensors and operators to the end of a TFLite model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

Operator, Type = schema.BuiltinOperator, schema.TensorType


def add_buffer(model: schema.ModelT, content: bytes) -> int:
    model.buffers.append(schema.BufferT(data=np.frombuffer(content, np.uint8)))
    return len(model.buffers) - 1


def add_tensor(model: schema.ModelT, shape: Sequence[int], kind: int = Type.FLOAT32) -> int:
    model.subgraphs[0].tensors.append(schema.TensorT(shape=list(shape), type=kind))
    return len(model.subgraphs[0].tensors) - 1


def add_constant(model: schema.ModelT, values: np.ndarray, scale: float | None = None) -> int:
    index = add_tensor(model, values.shape, getattr(Type, values.dtype.name.upper()))
    tensor = model.subgraphs[0].tensors[index]
    tensor.buffer = add_buffer(model, values.tobytes())
    if scale is not None:
        tensor.quantization = schema.QuantizationParametersT(scale=[scale], zeroPoint=[0])
    return index


def add_operator(
    model: schema.ModelT,
    builtin: int,
    inputs: Sequence[int],
    outputs: Sequence[int],
    options: object = None,
    version: int = 1,
) -> schema.OperatorT:
    """`options` is one of the schema's, such as a `SoftmaxOptionsT`."""
    codes = model.operatorCodes
    known = [(max(code.builtinCode, code.deprecatedBuiltinCode), code.version) for code in codes]
    if builtin == Operator.CUSTOM or (builtin, version) not in known:
        codes.append(
            schema.OperatorCodeT(deprecatedBuiltinCode=builtin, version=version, builtinCode=builtin)
        )
        index = len(known)
    else:
        index = known.index((builtin, version))
    operator = schema.OperatorT(opcodeIndex=index, inputs=list(inputs), outputs=list(outputs))
    if options:
        operator.builtinOptionsType = getattr(schema.BuiltinOptions, type(options).__name__.removesuffix("T"))
        operator.builtinOptions = options
    model.subgraphs[0].operators.append(operator)
    return operator


@dataclass(frozen=True)
class Value:
    """A tensor. Arithmetic on it broadcasts as NumPy's does, and adds operators."""

    model: schema.ModelT
    index: int

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.model.subgraphs[0].tensors[self.index].shape)

    @property
    def kind(self) -> int:
        return self.model.subgraphs[0].tensors[self.index].type

    def apply(
        self,
        builtin: int,
        *others: "Value",
        shape: Sequence[int] | None = None,
        kind: int | None = None,
        options: object = None,
        version: int = 1,
    ) -> "Value":
        """The result has this value's shape and kind, unless others are given."""
        result = add_tensor(self.model, shape or self.shape, self.kind if kind is None else kind)
        add_operator(
            self.model, builtin, [value.index for value in (self, *others)], [result], options, version
        )
        return Value(self.model, result)

    def __add__(self, other: Any) -> "Value":
        return self._with(Operator.ADD, other, schema.AddOptionsT())

    def __sub__(self, other: Any) -> "Value":
        return self._with(Operator.SUB, other, schema.SubOptionsT())

    def __rsub__(self, other: float) -> "Value":
        return self._constant(other, self.kind) - self

    def __mul__(self, other: Any) -> "Value":
        return self._with(Operator.MUL, other, schema.MulOptionsT())

    def __truediv__(self, other: Any) -> "Value":
        return self._with(Operator.DIV, other, schema.DivOptionsT())

    def at_least(self, other: Any) -> "Value":
        return self._with(Operator.MAXIMUM, other)

    def at_most(self, other: Any) -> "Value":
        return self._with(Operator.MINIMUM, other)

    def compared(self, builtin: int, other: Any) -> "Value":
        return self._with(builtin, other, kind=Type.BOOL)

    def zeroed_unless(self, mask: "Value") -> "Value":
        """Unlike a product, this also clears a NaN."""
        return mask.apply(
            Operator.SELECT_V2, self, self._constant(0, self.kind), shape=self.shape, kind=self.kind
        )

    def to_int(self) -> "Value":
        return self.apply(Operator.CAST, kind=Type.INT32)

    def reshape(self, *shape: int) -> "Value":
        return self.apply(Operator.RESHAPE, self._constant(shape), shape=shape)

    def transpose(self, *axes: int) -> "Value":
        return self.apply(Operator.TRANSPOSE, self._constant(axes), shape=[self.shape[axis] for axis in axes])

    def joined(self, *others: "Value") -> "Value":
        """Along the first axis."""
        shape = (sum(value.shape[0] for value in (self, *others)), *self.shape[1:])
        return self.apply(
            Operator.CONCATENATION, *others, shape=shape, options=schema.ConcatenationOptionsT()
        )

    def sum(self, axis: int) -> "Value":
        """The axis is kept."""
        shape = (*self.shape[:axis], 1, *self.shape[axis + 1 :])
        options = schema.ReducerOptionsT(keepDims=True)
        return self.apply(Operator.SUM, self._constant([axis]), shape=shape, options=options)

    def take(self, rows: "Value", axis: int = 0) -> "Value":
        shape = self.shape[:axis] + rows.shape + self.shape[axis + 1 :]
        return self.apply(Operator.GATHER, rows, shape=shape, options=schema.GatherOptionsT(axis=axis))

    def highest(self, count: int) -> list["Value"]:
        """The highest of the last axis, in order, and where each was. Equal values keep their order."""
        results = [
            add_tensor(self.model, (*self.shape[:-1], count), kind) for kind in (self.kind, Type.INT32)
        ]
        add_operator(self.model, Operator.TOPK_V2, [self.index, self._constant(count).index], results)
        return [Value(self.model, result) for result in results]

    def halves(self, axis: int) -> list["Value"]:
        shape = (*self.shape[:axis], self.shape[axis] // 2, *self.shape[axis + 1 :])
        parts = [add_tensor(self.model, shape, self.kind) for _ in range(2)]
        inputs = [self._constant([axis]).index, self.index]
        add_operator(self.model, Operator.SPLIT, inputs, parts, schema.SplitOptionsT(numSplits=2))
        return [Value(self.model, part) for part in parts]

    def _with(self, builtin: int, other: Any, options: object = None, kind: int | None = None) -> "Value":
        other = other if isinstance(other, Value) else self._constant(other, self.kind)
        shape = np.broadcast_shapes(self.shape, other.shape)
        return self.apply(builtin, other, shape=shape, kind=kind, options=options)

    def _constant(self, values: Any, kind: int = Type.INT32) -> "Value":
        array = np.array(values, "<i4" if kind == Type.INT32 else "<f4", ndmin=1)
        return Value(self.model, add_constant(self.model, array))
