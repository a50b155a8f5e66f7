import json

import pytest
from PIL import Image

from ssd7_ffam_tf import benchmark
from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.export.packaging import package
from ssd7_ffam_tf.metrics.speed import WARM_UP_RUNS, time_in_turn
from tests.export.colour_model import colour_heads, colour_spec, paint

SPEC = colour_spec()


def flags(folder, target="litert"):
    path = folder / f"{target}.tflite"
    path.write_bytes(package(colour_heads(SPEC, int8_input=target == "micro"), SPEC, target))
    return ["--model", str(path), "--runs", "3"]


def test_calls_alternate_and_the_warm_up_is_not_counted():
    spent = []

    def call(durations):
        remaining = iter([9.0] * WARM_UP_RUNS + durations)
        return lambda: spent.append(next(remaining))

    calls = {"a": call([ms / 1000 for ms in range(101)]), "b": call([0.5] * 101)}
    timings = time_in_turn(calls, 101, clock=lambda: sum(spent))
    assert spent[-4:] == [0.099, 0.5, 0.1, 0.5]
    assert list(vars(timings["a"]).values()) == pytest.approx([50, 90, 99])
    assert timings["b"].median_ms == pytest.approx(500)


@pytest.mark.parametrize("target", ["litert", "raw", "micro"])
def test_only_the_litert_form_has_a_whole_file_time(tmp_path, capsys, target):
    Image.fromarray(paint([(0, 0, 0), (3, 2, 1)])).save(tmp_path / "two.png")
    benchmark.main([*flags(tmp_path, target), "--image", str(tmp_path / "two.png"), "--json"])
    result = json.loads(capsys.readouterr().out)
    assert ("whole_file" in result["interpreter"]) == (target == "litert")
    assert (result["objects"], result["picture_size"], result["against"]) == (2, [96, 64], None)
    assert result["model_bytes"] == (tmp_path / f"{target}.tflite").stat().st_size


def test_the_ratio_is_the_other_models_median_over_ours(tmp_path, capsys):
    (tmp_path / "foreign.tflite").write_bytes(colour_heads(colour_spec(320, 320), int8_input=True))
    arguments = [*flags(tmp_path), "--against", str(tmp_path / "foreign.tflite")]
    benchmark.main([*arguments, "--json"])
    result = json.loads(capsys.readouterr().out)
    medians = {name: timing["median_ms"] for name, timing in result["interpreter"].items()}
    assert result["against"]["speedup"] == medians["against"] / medians["inference"]
    benchmark.main(arguments)
    assert f"times as fast as {tmp_path / 'foreign.tflite'}" in capsys.readouterr().out


def test_the_peer_with_its_float_nchw_input_runs(tmp_path, capsys, shared_data):
    peer = shared_data.parent / "peers" / "yolo11n_nwpu_int8.tflite"
    benchmark.main([*flags(tmp_path), "--against", str(peer), "--json"])
    assert json.loads(capsys.readouterr().out)["against"]["model_bytes"] == peer.stat().st_size


@pytest.mark.parametrize(
    "content", [b"", b"some text", colour_heads(SPEC)[:900]], ids=["empty", "text", "cut"]
)
def test_a_broken_other_model_is_named(tmp_path, content):
    (tmp_path / "broken.tflite").write_bytes(content)
    with pytest.raises(InputError, match=r"broken\.tflite: LiteRT cannot run"):
        benchmark.main([*flags(tmp_path), "--against", str(tmp_path / "broken.tflite")])
