import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

from ssd7_ffam_tf.export.operators import describe_operators, list_operators
from ssd7_ffam_tf.export.packaging import package
from ssd7_ffam_tf.export.quantization import calibrate
from ssd7_ffam_tf.models import build_model
from ssd7_ffam_tf.runtime.model_file import cut_at_heads, find_model, released_models
from tests.export.colour_model import colour_heads, colour_spec


def test_operators_are_counted_in_order_of_use():
    model = package(colour_heads(colour_spec()), colour_spec(), "litert")
    assert describe_operators(model) == (
        "QUANTIZE, CONV_2D x2, RESHAPE x3, DEQUANTIZE x2, LOGISTIC, ADD, CONCATENATION, "
        "TFLite_Detection_PostProcess"
    )


@pytest.mark.parametrize("name", sorted({"nwpu", *released_models()}))
def test_a_released_model_is_int8_in_one_xnnpack_partition_with_no_flex_operator(name):
    heads = cut_at_heads(find_model(name).read_bytes())
    assert not [op for op in list_operators(heads) if op.startswith("Flex") or op == "DEQUANTIZE"]
    interpreter = Interpreter(model_content=heads)
    interpreter.allocate_tensors()
    nodes = interpreter._get_ops_details()  # the model's operators, then a node for each partition
    (partition,) = (node for node in nodes if node["op_name"] == "DELEGATE")
    # It spans the network: from the pixels, which LiteRT itself turns from uint8 to int8, to both heads.
    pixels = nodes[0]["outputs" if nodes[0]["op_name"] == "QUANTIZE" else "inputs"][0]
    made_outside = {index for node in nodes[:-1] for index in node["outputs"]} & set(partition["inputs"])
    assert made_outside <= {pixels}
    assert set(partition["outputs"]) == {head["index"] for head in interpreter.get_output_details()}


def test_a_closed_gate_leaves_a_range_that_xnnpack_can_add():
    model = build_model("ssd7_ffam_swift", 2, (64, 64), folded=True)
    model.get_layer("conv7").bias.assign(np.full(80, 50.0))
    model.get_layer("attention2_spatial_conv").bias.assign([-1000.0])
    ranges = calibrate(model, [np.zeros((1, 64, 64, 3), np.uint8)], "sigmoid")
    assert np.ptp(ranges["attention2_by_place"]) > np.ptp(ranges["attention2_sum_relu"]) / 1024
