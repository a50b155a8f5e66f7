"""The file's own voting, in LiteRT, against `Detector`'s."""

import dataclasses

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from ssd7_ffam_tf import Detector, convert
from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.export.graph import Value, add_tensor
from ssd7_ffam_tf.export.packaging import LitertOptions, package
from ssd7_ffam_tf.export.voting_tail import voted
from ssd7_ffam_tf.runtime import anchors
from ssd7_ffam_tf.runtime.metadata import read_spec
from ssd7_ffam_tf.runtime.voting import Voters, vote
from tests.export.colour_model import colour_heads, colour_spec, paint
from tests.export.micro_models import untrained
from tests.export.test_packaging import run
from tests.runtime.test_voting import LEVELS

SPEC = colour_spec(levels=LEVELS, box_voting=True)
SWAPPED, SIZE = [1, 0, 3, 2], np.float32([96, 64, 96, 64])
FLOOR = 0.5
KERNELS = [OpResolverType.AUTO, OpResolverType.BUILTIN_REF]


def in_litert(kernels, offsets, all_scores, boxes, classes, scores, count):
    """The four outputs of the voting operators alone. Boxes are in pixels."""
    heads = [offsets[None], all_scores[None], anchors.make_anchors(LEVELS) / SIZE[SWAPPED]]
    arrays = [*heads, (boxes / SIZE)[None, :, SWAPPED], classes[None], scores[None], np.array([count])]
    graph = schema.SubGraphT(tensors=[], operators=[])
    model = schema.ModelT(version=3, operatorCodes=[], subgraphs=[graph], buffers=[schema.BufferT()])
    graph.inputs = [add_tensor(model, array.shape) for array in arrays]
    inputs = [Value(model, index) for index in graph.inputs]
    graph.outputs = [value.index for value in voted(SPEC, inputs[:3], inputs[3:], FLOOR, len(boxes))]
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    interpreter = Interpreter(model_content=bytes(builder.Output()), experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    for index, array in zip(graph.inputs, arrays, strict=True):
        interpreter.set_tensor(index, array.astype(np.float32))
    interpreter.invoke()
    boxes, *others = (interpreter.get_tensor(index)[0] for index in graph.outputs)
    return boxes[:, SWAPPED] * SIZE.astype(float), *others


@pytest.mark.parametrize("kernels", KERNELS)
def test_it_votes_as_the_detector_does_whatever_the_unused_rows_hold(kernels):
    random = np.random.default_rng(0)
    scores, offsets = random.random((36, 3), np.float32), random.normal(0, 1, (36, 4)).astype(np.float32)
    offsets[:, 2:] += 6  # large boxes, so that neighbours agree
    offsets[24:, :2] = 0  # these centres lie on the corners of finer cells
    boxes, classes = anchors.decode(offsets, anchors.make_anchors(LEVELS)), random.integers(0, 3, 36)
    voters = Voters(LEVELS).of(boxes)
    own = scores[np.arange(36), classes]
    moved, rescored = vote(boxes, own, boxes[voters.ravel()], scores[voters, classes[:, None]])
    best = np.argsort(-rescored)[: (rescored >= FLOOR).sum()]
    assert np.abs(moved - boxes).mean() > 0.1
    assert ((own >= FLOOR) & (rescored < FLOOR)).any()

    unused = np.float32([0, np.nan, np.inf, -np.inf, 1e30, -7, 0.9])
    kept = (
        np.vstack([boxes, unused[:, None].repeat(4, 1)]),
        np.append(classes, unused),
        np.append(own, unused),
    )
    found_boxes, found_classes, found_scores, count = in_litert(kernels, offsets, scores, *kept, 36)
    assert count == len(best)
    rest = (0, 43 - len(best))
    np.testing.assert_allclose(found_boxes, np.pad(moved[best], (rest, (0, 0))), atol=1e-3)
    assert found_classes.tolist() == np.pad(classes[best], rest).tolist()
    np.testing.assert_allclose(found_scores, np.pad(rescored[best], rest), atol=1e-5)


@pytest.mark.parametrize("nms", ["per_class", "fast"])
@pytest.mark.parametrize("cap", [1, 100])
def test_a_whole_file_gives_a_vote_worked_out_on_paper(tmp_path, nms, cap):
    spec = colour_spec(box_voting=True)
    options = LitertOptions(max_detections=cap, nms=nms)
    model = package(colour_heads(spec, offsets=(0, 0, 8, 8)), spec, "litert", options)
    picture = paint([(2, 1, 0)])
    picture[16:32, 48:64] = 223, 0, 0  # a logit of 2, beside one of 3
    side = 16 * np.exp(1.6)
    best, other = 0.6 / (1 + np.exp(-3)), (0.6 - 32 / side) / (1 + np.exp(-2))
    # The six or seven grey cells, at a logit of -9, move it by under a hundredth of a pixel.
    centre = 40 + 16 * other / (best + other)
    boxes, _, scores, count = run(model, picture)
    top, left, _, right = boxes[0, 0] * SIZE[SWAPPED]
    assert count.tolist() == [1]
    lowered = 0.9526 * ((best + other) / 4 / 0.9526) ** 0.25
    assert scores[0, 0] / (1 - scores[0, 0]) == pytest.approx(1.4 * lowered / (1 - lowered), abs=0.01)
    assert [top, left, right] == pytest.approx(
        [24 - side / 2, centre - side / 2, centre + side / 2], abs=0.02
    )

    (tmp_path / "model.tflite").write_bytes(model)
    assert Detector(tmp_path / "model.tflite").detect(picture).boxes[0, 2] == pytest.approx(right, abs=0.02)


# The vote takes a cell from 0.953 to 0.966 in a block of four in a corner, and to 0.671 if it is alone.
BLOCK, LONE = [(0, 0, 1), (1, 0, 1), (0, 1, 1), (1, 1, 1)], [(4, 2, 0)]


@pytest.mark.parametrize(
    ("cells", "options", "classes"),
    [
        (BLOCK + LONE, LitertOptions(score_threshold=0.6), [1, 0]),
        (BLOCK + LONE, LitertOptions(score_threshold=0.6, max_detections=1), [1]),
        (BLOCK, LitertOptions(score_threshold=0.96), [1]),
        (LONE, LitertOptions(score_threshold=0.7), []),
    ],
)
def test_the_floor_the_order_and_the_cap_go_by_the_score_after_the_vote(cells, options, classes):
    spec = colour_spec(box_voting=True)
    model = package(colour_heads(spec, offsets=(0, 0, 12, 12)), spec, "litert", options)
    _, (found,), _, (count,) = run(model, paint(cells))
    assert len(found) == options.max_detections
    assert found[: int(count)].tolist() == classes


@pytest.mark.full
@pytest.mark.parametrize(("before", "flag"), [(False, "--box_voting"), (True, "--no-box_voting")])
def test_convert_turns_it_on_or_off(tmp_path, before, flag):
    trained = untrained("tuned")
    trained = dataclasses.replace(trained, spec=dataclasses.replace(trained.spec, box_voting=before))
    (tmp_path / "weights.npz").write_bytes(trained.to_bytes())
    convert.main([f"--run_dir={tmp_path}", f"--output={tmp_path / 'out.tflite'}", flag])
    assert read_spec((tmp_path / "out.tflite").read_bytes()).box_voting != before


def test_convert_refuses_it_for_softmax_scores(tmp_path):
    (tmp_path / "weights.npz").write_bytes(untrained("paper").to_bytes())
    with pytest.raises(InputError, match="tuned recipe"):
        convert.main([f"--run_dir={tmp_path}", f"--output={tmp_path / 'out.tflite'}", "--box_voting"])
