import io
import math
import zipfile

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.export.packaging import TARGETS, LitertOptions, package
from ssd7_ffam_tf.runtime.metadata import read_spec
from tests.export.colour_model import colour_heads, colour_spec, paint

SPEC = colour_spec()
SCORE = 1 / (1 + math.exp(-3))


def run(model, picture):
    interpreter = Interpreter(model_content=model)
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], picture[None])
    interpreter.invoke()
    return [interpreter.get_tensor(output["index"]) for output in interpreter.get_output_details()]


@pytest.mark.parametrize("activation", ["sigmoid", "softmax"])
@pytest.mark.parametrize("nms", ["per_class", "fast"])
def test_the_tail_decodes_a_box_worked_out_on_paper(activation, nms):
    spec = colour_spec(score_activation=activation)
    model = package(colour_heads(spec, offsets=(2.5, -5, 1, -2)), spec, "litert", LitertOptions(nms=nms))
    boxes, classes, scores, count = run(model, paint([(4, 1, 2)]))
    # The anchor is 16x16 at y 24, x 72: it moves by 4 and -8, and its sides grow by e^0.2 and e^-0.4.
    half_height, half_width = 8 * math.exp(0.2), 8 * math.exp(-0.4)
    expected = [28 - half_height, 64 - half_width, 28 + half_height, 64 + half_width]
    assert count.tolist() == [1]
    assert boxes[0, 0] * (64, 96, 64, 96) == pytest.approx(expected, abs=0.01)
    assert (classes[0, 0], scores[0, 0]) == (2, pytest.approx(SCORE, abs=1e-4))


@pytest.mark.parametrize(
    ("options", "count"),
    [
        (LitertOptions(), 3),
        (LitertOptions(max_detections=2), 2),
        (LitertOptions(score_threshold=0.96), 0),
        (LitertOptions(nms="fast"), 2),
    ],
)
def test_options_are_built_in(options, count):
    # Boxes are 118 pixels wide, so neighbours overlap at IoU 0.76, and only the far one stands alone.
    model = package(colour_heads(SPEC, offsets=(0, 0, 10, 10)), SPEC, "litert", options)
    assert run(model, paint([(0, 0, 0), (1, 0, 1), (5, 3, 0)]))[3].tolist() == [count]


@pytest.mark.parametrize("field", [{"score_threshold": 1.5}, {"max_detections": 0}, {"nms": "soft"}])
def test_bad_options_are_named(field):
    with pytest.raises(InputError, match=next(iter(field))):
        LitertOptions(**field)


def test_output_shapes_are_stated_in_the_file():
    model = package(colour_heads(SPEC), SPEC, "litert", LitertOptions(max_detections=7))
    graph = schema.ModelT.InitFromPackedBuf(model, 0).subgraphs[0]
    assert [graph.tensors[i].shape.tolist() for i in graph.outputs] == [[1, 7, 4], [1, 7], [1, 7], [1]]


@pytest.mark.parametrize("target", ["raw", "micro"])
def test_stripping_shrinks_the_file_and_changes_no_output(target):
    heads = colour_heads(SPEC, int8_input=target == "micro", offsets=(1, 2, 3, 4))
    model = package(heads, SPEC, target)
    picture = np.random.default_rng(0).integers(0, 256, (4, 6, 3), np.uint8).repeat(16, 0).repeat(16, 1)
    picture = picture.view(np.int8) if target == "micro" else picture
    for before, after in zip(run(heads, picture), run(model, picture), strict=True):
        np.testing.assert_array_equal(before, after)
    assert b"some_layer" not in model
    assert len(model) < len(heads)


@pytest.mark.parametrize("target", TARGETS)
def test_every_form_describes_itself_and_is_repeatable(target):
    spec = colour_spec(class_names=("a\nb", "船", 'c"*/'))
    heads = colour_heads(spec, int8_input=target == "micro")
    model = package(heads, spec, target)
    assert read_spec(model) == spec
    assert zipfile.ZipFile(io.BytesIO(model)).read("labels.txt").decode() == 'a b\n船\nc"*/\n'
    assert package(heads, spec, target) == model


def test_weights_are_aligned_to_sixteen_bytes():
    model = package(colour_heads(SPEC), SPEC, "litert")
    start = np.frombuffer(model, np.uint8).ctypes.data
    buffers = schema.ModelT.InitFromPackedBuf(model, 0).buffers[1:]
    assert {(buffer.data.ctypes.data - start) % 16 for buffer in buffers} == {0}


@pytest.mark.parametrize(
    ("spec", "target"),
    [(colour_spec(class_names=("a", "b")), "raw"), (colour_spec(width=64), "litert"), (SPEC, "micro")],
)
def test_heads_that_do_not_fit_the_spec_are_refused(spec, target):
    with pytest.raises(ValueError, match="must be"):
        package(colour_heads(SPEC), spec, target)
