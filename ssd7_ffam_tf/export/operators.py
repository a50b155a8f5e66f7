"""The operators in a .tflite file."""

from collections import Counter

from ai_edge_litert import schema_py_generated as schema

_BUILTIN_NAMES = {number: name for name, number in vars(schema.BuiltinOperator).items() if name.isupper()}


def list_operators(model: bytes) -> Counter[str]:
    """How often each operator occurs, in order of first use. A Flex operator's name starts with "Flex"."""
    root = schema.Model.GetRootAs(model)
    names = [_name(root.OperatorCodes(index)) for index in range(root.OperatorCodesLength())]
    graphs = map(root.Subgraphs, range(root.SubgraphsLength()))
    return Counter(names[g.Operators(at).OpcodeIndex()] for g in graphs for at in range(g.OperatorsLength()))


def describe_operators(model: bytes) -> str:
    """Such as "QUANTIZE, CONV_2D x7"."""
    return ", ".join(name if n == 1 else f"{name} x{n}" for name, n in list_operators(model).items())


def _name(code: schema.OperatorCode) -> str:
    builtin = max(code.BuiltinCode(), code.DeprecatedBuiltinCode())
    if builtin == schema.BuiltinOperator.CUSTOM:
        return code.CustomCode().decode()
    return _BUILTIN_NAMES.get(builtin, f"operator {builtin}")
