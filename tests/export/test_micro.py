"""The micro target, in the real TFLite Micro interpreter."""

import dataclasses
import json
import re
import sys

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from ssd7_ffam_tf import convert, train
from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.export import exporting
from ssd7_ffam_tf.export.micro import fitting
from ssd7_ffam_tf.export.micro.checking import check_micro
from ssd7_ffam_tf.export.micro.footprint import Footprint, MemoryBudget, measure
from ssd7_ffam_tf.export.micro.interpreter import MicroNetwork
from ssd7_ffam_tf.export.operators import list_operators
from ssd7_ffam_tf.export.packaging import package
from ssd7_ffam_tf.runtime.decoding import Quantization
from ssd7_ffam_tf.runtime.network import Network
from tests.export.colour_model import colour_heads, colour_spec, paint
from tests.export.micro_models import SPECS, converted, needs_tflite_micro, untrained

pytestmark = needs_tflite_micro


@pytest.fixture(scope="module")
def content():
    return converted("tuned").checked_file()[0]


@pytest.fixture
def run(tmp_path, monkeypatch):
    """A run's folder. Its conversion is made once for all tests."""
    folder = tmp_path / "run"
    folder.mkdir()
    (folder / "weights.npz").write_bytes(untrained("tuned").to_bytes())
    monkeypatch.setattr(exporting, "convert", lambda *_: converted("tuned"))
    return folder


def export(run, *flags):
    convert.main([f"--run_dir={run}", "--target=micro", f"--output={run.parent / 'out'}", *flags])
    return run.parent / "out"


def in_reference_kernels(model, tensor):
    interpreter = Interpreter(model_content=model, experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], tensor[None])
    interpreter.invoke()
    return [interpreter.get_tensor(head["index"])[0].astype(int) for head in interpreter.get_output_details()]


def test_the_exported_array_runs_in_the_stated_arena_and_computes_what_the_converter_wrote(run, capsys):
    folder = export(run)
    header = (folder / "ssd7_model.h").read_text()
    stated = {name: int(value) for name, value in re.findall(r"#define SSD7_(\w+) (\d+)\n", header)}
    array = bytes(map(int, re.findall(r"(\d+),", (folder / "ssd7_model.cpp").read_text().partition("{")[2])))
    assert len(array) == stated["MODEL_BYTES"]
    assert (folder / "model_micro.tflite").read_bytes().startswith(array + b"PK")
    assert f"arena {stated['ARENA_BYTES'] // 1024} KiB" in capsys.readouterr().out

    tensor = np.random.default_rng(0).integers(-128, 128, (64, 96, 3), np.int8)
    heads = MicroNetwork(array, stated["ARENA_BYTES"]).run(tensor)
    assert heads[1].std() > 10
    # The converter's file still has its means over channels, which round a little differently.
    assert list_operators(converted("tuned").heads_model)["MEAN"] == 2 * list_operators(array)["MEAN"] == 6
    for head, wanted in zip(heads, in_reference_kernels(converted("tuned").heads_model, tensor), strict=True):
        assert np.abs(head - wanted).mean() < 0.5


def test_the_convolutions_that_replace_means_over_channels_give_the_mean(content):
    interpreter = Interpreter(model_content=content, experimental_preserve_all_tensors=True)
    interpreter.allocate_tensors()
    (image,), tensors = interpreter.get_input_details(), interpreter.get_tensor_details()
    interpreter.set_tensor(
        image["index"], np.random.default_rng(0).integers(-128, 128, image["shape"], np.int8)
    )
    interpreter.invoke()

    def values(index):
        return Quantization(*tensors[index]["quantization"]).to_float(interpreter.get_tensor(index))

    means = [
        op
        for op in interpreter._get_ops_details()
        if op["op_name"] == "CONV_2D" and tensors[op["inputs"][1]]["shape"][:3].tolist() == [1, 1, 1]
    ]
    assert len(means) == 3
    for op in means:
        (output,), wanted = op["outputs"], values(op["inputs"][0]).mean(axis=3, keepdims=True)
        step = tensors[output]["quantization"][0]
        assert wanted.max() > 10 * step
        np.testing.assert_allclose(values(output), wanted, atol=step)


def test_a_little_less_than_the_measured_arena_is_too_little(content):
    with pytest.raises(InputError, match=r"does not run in TFLite Micro.*Failed to"):
        MicroNetwork(content, measure(content).measured_arena - 256)


def test_the_resolver_has_exactly_the_operators_used(run):
    resolver = (export(run) / "ssd7_resolver.h").read_text()
    methods = "Add Concatenation Conv2D Logistic Mean Mul ReduceMax Reshape TransposeConv"
    assert " ".join(re.findall(r"resolver\.Add(\w+)\(\)", resolver)) == methods
    assert "MicroMutableOpResolver<9>" in resolver


@pytest.mark.parametrize("flag", ["ram_kb", "flash_kb"])
def test_convert_keeps_to_the_budget_given_or_else_the_runs(run, content, flag):
    footprint = measure(content)
    needed = -(-{"ram_kb": footprint.arena, "flash_kb": footprint.flash}[flag] // 1024)
    with pytest.raises(InputError, match=f"takes {needed} KiB, 1 KiB over --{flag} {needed - 1}$"):
        export(run, f"--{flag}={needed - 1}")
    (run / "metrics.json").write_text(json.dumps({"flags": {flag: needed - 7}}))
    with pytest.raises(InputError, match=f"7 KiB over --{flag}"):
        export(run)
    assert not (run.parent / "out").exists()
    assert (export(run, f"--{flag}={needed}") / "ssd7_ffam.c").is_file()


def test_a_budget_is_refused_for_other_targets(run):
    with pytest.raises(InputError, match="are for --target micro"):
        export(run, "--target=raw", "--ram_kb=256")


def test_a_missing_interpreter_is_explained(content, monkeypatch):
    monkeypatch.setitem(sys.modules, "tflite_micro", None)
    with pytest.raises(InputError, match="x86-64 Linux"):
        measure(content)


def test_a_model_that_tflite_micro_gets_wrong_is_refused(monkeypatch):
    spec, picture = colour_spec(), paint([(1, 1, 0)])
    model = package(colour_heads(spec, int8_input=True), spec, "micro")
    check_micro(model, [picture], MemoryBudget())
    monkeypatch.setattr(MicroNetwork, "run", lambda *_: [h // 2 for h in Network(model, 1).run(picture)])
    with pytest.raises(InputError, match="steps off"):
        check_micro(model, [picture], MemoryBudget())


# Bytes of arena a pixel, and KiB of flash.
COSTS = {"ssd7_ffam_tuned": (8, 400), "ssd7_ffam_micro": (4, 300)}
SIZES = [(64, 64), (96, 96), (128, 128), (128, 144), (160, 160)]


@pytest.mark.parametrize(
    ("ram_kb", "flash_kb", "expected"),
    [
        (None, 400, ("ssd7_ffam_tuned", (160, 160))),
        (None, 399, ("ssd7_ffam_micro", (160, 160))),
        (204, None, ("ssd7_ffam_tuned", (160, 160))),
        (203, None, ("ssd7_ffam_micro", (160, 160))),
        (75, None, ("ssd7_ffam_micro", (128, 128))),
        (20, None, ("ssd7_ffam_micro", (64, 64))),
        (
            19,
            290,
            "ssd7_ffam_micro at 64x64, does not fit: the arena .* 1 KiB over .* 10 KiB over --flash_kb",
        ),
    ],
)
def test_the_search_takes_the_largest_choice_that_fits(monkeypatch, ram_kb, flash_kb, expected):
    class Priced(fitting._Trial):
        def __init__(self, spec, sizes, budget):
            self.architecture, self._sizes, self._budget = spec.architecture, sizes, budget
            self.weight_count = COSTS[spec.architecture][1] * 900

        def footprint(self, index):
            per_pixel, flash = COSTS[self.architecture]
            return Footprint(per_pixel * np.prod(self._sizes[index]), 1024 * flash)

    monkeypatch.setattr(fitting, "_Trial", Priced)
    specs = [dataclasses.replace(SPECS["tuned"], architecture=name) for name in reversed(COSTS)]
    budget = MemoryBudget(ram_kb, flash_kb)
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            fitting.fit_budget(specs, SIZES, budget)
    else:
        assert fitting.fit_budget(specs, SIZES, budget) == expected


@pytest.mark.full
def test_train_refuses_what_cannot_fit_before_it_trains(scenes, tmp_path):
    flags = [f"--data={scenes}", f"--run_dir={tmp_path}", "--size=micro", "--input_size=160x128"]
    with pytest.raises(
        InputError, match=r"ssd7_ffam_micro at 160x128 does not fit: the arena .* over --ram_kb 64$"
    ):
        train.main([*flags, "--ram_kb=64"])
    assert not (tmp_path / "checkpoint.npz").exists()


@pytest.mark.full
def test_what_train_chooses_fits_once_trained_and_the_next_input_does_not(scenes, tmp_path):
    run = tmp_path / "run"
    train.main(
        [
            f"--data={scenes}",
            f"--run_dir={run}",
            "--steps=4",
            "--qat_steps=1",
            "--ram_kb=90",
            "--flash_kb=256",
        ]
    )
    footprint = measure((export(run) / "model_micro.tflite").read_bytes())
    assert footprint.arena <= 90 * 1024
    assert footprint.flash <= 256 * 1024
    width, height = map(int, json.loads((run / "metrics.json").read_bytes())["plan"]["input"].split("x"))
    with pytest.raises(InputError, match="over --ram_kb 90"):
        export(run, f"--input_size={width + 32}x{height + 32}")
