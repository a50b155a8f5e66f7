"""The firmware's C code under sanitizers and on an emulated Cortex-M4, and the model in Vela."""

import json
import re
import shutil
import struct
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import cv2
import numpy as np
import pytest

from ssd7_ffam_tf import Detector
from ssd7_ffam_tf.datasets import load_dataset
from ssd7_ffam_tf.export.exporting import export
from ssd7_ffam_tf.export.micro.checking import check_micro
from ssd7_ffam_tf.export.micro.footprint import MemoryBudget
from ssd7_ffam_tf.export.micro.host import DETECTION, to_frame
from ssd7_ffam_tf.export.micro.interpreter import MicroNetwork
from ssd7_ffam_tf.export.micro.sources import firmware_sources
from ssd7_ffam_tf.metrics.evaluation import evaluate
from ssd7_ffam_tf.runtime import decoding
from ssd7_ffam_tf.runtime.decoding import Decoder
from ssd7_ffam_tf.runtime.images import load_image
from ssd7_ffam_tf.runtime.letterbox import load_input, place
from ssd7_ffam_tf.runtime.metadata import read_spec
from ssd7_ffam_tf.runtime.network import Network
from ssd7_ffam_tf.runtime.nms import suppress
from tests.export.micro_models import AWKWARD_NAMES, SPECS, converted, needs_tflite_micro

pytestmark = [pytest.mark.full, needs_tflite_micro]

ROOT = Path(__file__).parents[2]
SAMPLE, VELA = ROOT / "tflite/micro", ROOT / ".tools/vela/bin/vela"
RELEASED = "nwpu-micro"
RGB888, RGB565_LE, RGB565_BE = range(3)
STRICT = "-O2 -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wdouble-promotion -Werror"
M4 = "-mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 --specs=rdimon.specs"
# Each machine's compiler, and the command that runs ./driver.
MACHINES = {
    "host": (
        ["gcc", "-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"],
        ["./driver"],
    ),
    "cortex-m4": (
        ["arm-none-eabi-gcc", *M4.split(), "-T", SAMPLE / "mps2/memory.ld", SAMPLE / "mps2/startup.c"],
        ["qemu-system-arm", "-M", "mps2-an386", "-nographic", "-semihosting", "-kernel", "driver"],
    ),
}


def run(*command, cwd=None):
    if not (shutil.which(command[0]) or command[0] == "./driver"):
        pytest.skip(f"{command[0]} is not installed: see tests/devices/setup_micro.sh")
    done = subprocess.run(
        command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def rows_among_ties(found, wanted):
    """A row of `wanted` for each one found. A vote's last bit differs in C, so equal scores may swap."""
    rows = []
    for row, one in enumerate(found):
        tied = np.setdiff1d(np.flatnonzero(np.abs(wanted.scores - wanted.scores[row]) < 1e-6), rows)
        distances = np.abs(wanted.boxes[tied] - one["box"]).max(1)
        rows.append(tied[(distances + (wanted.class_ids[tied] != one["class_id"])).argmin()])
    return rows


@dataclass
class Firmware:
    """micro_driver.c, built with one model's sources for one machine."""

    folder: Path
    machine: str
    content: bytes

    def __post_init__(self):
        self.spec, self.network = read_spec(self.content), Network(self.content, threads=1)
        sources = ["ssd7_ffam.c", Path(__file__).with_name("micro_driver.c")]
        flags = ["-std=c99", *STRICT.split(), "-I.", "-o", "driver", "-lm"]
        run(*MACHINES[self.machine][0], *sources, *flags, cwd=self.folder)

    def results(self, jobs):
        (self.folder / "jobs.bin").write_bytes(struct.pack("<i", len(jobs)) + b"".join(jobs))
        run(*MACHINES[self.machine][1], cwd=self.folder)
        with (self.folder / "results.bin").open("rb") as file:
            return [file.read(*struct.unpack("<i", length)) for length in iter(lambda: file.read(4), b"")]

    def fill(self, frames):
        """For each (bytes, width, height, stride, format), the input as pixel values, or None."""
        results = self.results([struct.pack("<6i", 0, *rest, len(data)) + data for data, *rest in frames])
        shape = (*self.spec.input_size[::-1], 3)
        return [np.frombuffer(r, np.int8).reshape(shape).astype(int) + 128 if r else None for r in results]

    def check_decoding(self, cases):
        """Each (heads, frame size, threshold, capacity) must give Python's boxes. Returns how many."""
        jobs = [
            struct.pack("<4if", 1, *size, capacity, threshold) + logits.tobytes() + offsets.tobytes()
            for (logits, offsets), size, threshold, capacity in cases
        ]
        decoder, total = Decoder(self.spec, *self.network.quantizations), 0
        for (heads, size, threshold, capacity), result in zip(cases, self.results(jobs), strict=True):
            found = np.frombuffer(result, DETECTION)
            room = max(capacity, 16) if self.spec.box_voting else capacity
            # The firmware's NMS stops when its room is full.
            with mock.patch.object(decoding, "suppress", lambda *given, room=room: suppress(*given)[:room]):
                wanted = decoder.detect(*heads, place(size, self.spec), threshold)
            np.testing.assert_allclose(found["score"], wanted.scores[:capacity], atol=1e-5)
            rows = rows_among_ties(found, wanted) if self.spec.box_voting else slice(capacity)
            assert found["class_id"].tolist() == wanted.class_ids[rows].tolist()
            np.testing.assert_allclose(found["box"], wanted.boxes[rows], atol=0.01)
            total += len(found)
        return total


@pytest.fixture(
    scope="module", params=[(kind, machine) for kind in SPECS for machine in MACHINES], ids="-".join
)
def firmware(request, tmp_path_factory):
    (kind, machine), folder = request.param, tmp_path_factory.mktemp("firmware")
    content = converted(kind).checked_file()[0]
    footprint = check_micro(content, [converted(kind).expected[0][0]], MemoryBudget())
    for name, text in firmware_sources(content, footprint).items():
        (folder / name).write_text(text)
    return Firmware(folder, machine, content)


def test_class_names_stay_text(firmware):
    assert [label.decode() for label in firmware.results([struct.pack("<i", 2)])] == list(AWKWARD_NAMES)


def test_frames_are_resized_as_opencv_does_it_and_placed_as_in_training(firmware):
    random = np.random.default_rng(0)
    sizes = [
        firmware.spec.input_size,
        (320, 240),
        (641, 353),
        (100, 300),
        (192, 101),
        (40, 30),
        (1, 1),
        (2000, 99),
    ]
    pictures = [random.integers(0, 256, (height, width, 3), np.uint8) for width, height in sizes]
    frames = [(picture.tobytes(), *size, 0, RGB888) for picture, size in zip(pictures, sizes, strict=True)]
    inputs = firmware.fill(frames)
    assert (inputs[0] == pictures[0]).all()
    for picture, size, pixels in zip(pictures, sizes, inputs, strict=True):
        width, height = place(size, firmware.spec).fitted_size
        wanted = cv2.resize(
            picture, (width, height), interpolation=cv2.INTER_LINEAR if width > size[0] else cv2.INTER_AREA
        )
        error = np.abs(pixels[:height, :width] - wanted)
        assert error.max() <= 8, size  # positions are in 32nds of a pixel, and this is noise
        assert error.mean() < 1.5, size
        assert (pixels[height:] == 128).all()
        assert (pixels[:, width:] == 128).all()


def test_rgb565_in_either_byte_order_and_with_padded_rows(firmware):
    width, height = firmware.spec.input_size
    packed = np.random.default_rng(0).integers(0, 2**16, (height, width + 3), np.uint16)
    packed[0, :2] = 0xFFFF, 0xF800
    wanted = cv2.cvtColor(
        packed[:, :width].copy().view(np.uint8).reshape(height, width, 2), cv2.COLOR_BGR5652RGB
    )
    # The last row has no padding.
    frames = [
        (packed.astype(order).tobytes()[:-6], width, height, 2 * width + 6, code)
        for order, code in (("<u2", RGB565_LE), (">u2", RGB565_BE))
    ]
    for pixels in firmware.fill(frames):
        assert pixels[0, :2].tolist() == [[255, 255, 255], [255, 0, 0]]
        assert (pixels & (0xF8, 0xFC, 0xF8) == wanted).all()  # OpenCV leaves the low bits at 0
    assert (to_frame(wanted, "rgb565_be") == packed[:, :width]).all()


def test_bad_frames_are_refused(firmware):
    frames = [(0, 4, 0, 0), (4, -1, 0, 0), (8193, 1, 0, 0), (4, 4, 11, 0), (4, 4, -12, 0), (4, 4, 0, 3)]
    assert firmware.fill([(bytes(48), *frame) for frame in frames]) == [None] * len(frames)


def test_the_widest_frame_does_not_overflow(firmware):
    (pixels,) = firmware.fill([(b"\xff" * (8192 * 127 * 2), 8192, 127, 0, RGB565_LE)])
    assert (pixels[0] == 255).all()


def test_decoding_gives_pythons_detections(firmware):
    random, cases = np.random.default_rng(0), []
    _, logit_shape, offset_shape = firmware.network.shapes
    (scale, zero_point), _ = firmware.network.quantizations

    def heads(share):
        """Few values, so that scores tie. The last anchor, on the last level, is always a candidate."""
        logits = np.full(logit_shape, -128, np.int8)
        rows = np.flatnonzero(random.random(len(logits)) < share)
        columns = random.integers(-3, 0, len(rows))
        values = random.choice([20, 60, 64, 126], len(rows))
        if firmware.spec.score_activation == "softmax":
            logits[:, 0] = 0
            values += columns  # rounding, not the order of rows, would settle a tie between classes
        logits[rows, columns] = values
        logits[-1, -1] = 127
        return logits, random.integers(-128, 128, offset_shape, np.int8)

    one_step = float(1 / (1 + np.exp(-(60.5 - zero_point) * scale)))
    for size in [(320, 240), (97, 400), (1000, 130)]:
        cases += [(heads(0.2), size, threshold, 2000) for threshold in (0, 0.4, one_step, 1)]
    cases += [(heads(1), firmware.spec.input_size, 0.1, capacity) for capacity in (0, 1, 7, 20)]
    assert firmware.check_decoding(cases) > 300


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return export(RELEASED, tmp_path_factory.mktemp("released"), "micro", budget=MemoryBudget(256, 256))


@pytest.mark.parametrize("machine", MACHINES)
def test_a_photograph_gives_pythons_detections(released, shared_data, machine):
    firmware = Firmware(released.path.parent, machine, released.content)
    samples = sorted(load_dataset(str(shared_data / "nwpu")).splits["test"], key=lambda s: -len(s.boxes))[:3]
    size = (640, 400)  # the board has 4 MiB of RAM, which some whole photographs exceed
    pictures = [load_image(sample.image_path, size) for sample in samples]
    inputs = firmware.fill([(picture.tobytes(), *size, 0, RGB888) for picture in pictures])
    network, cases = MicroNetwork(released.content, released.footprint.arena), []
    for picture, pixels in zip(pictures, inputs, strict=True):
        assert np.abs(pixels - load_input(picture, firmware.spec)[0]).mean() < 3
        cases.append((network.run((pixels - 128).astype(np.int8)), size, 0.1, 2000))
    assert firmware.check_decoding(cases) > 30


def test_the_firmware_scores_as_the_detector_does(released, shared_data):
    data = shared_data / "nwpu"
    flags = [f"--model={released.path}", f"--data={data}", "--split=val", "--json"]
    scored = json.loads(run(sys.executable, SAMPLE / "score.py", *flags))["map50"]
    wanted = evaluate(Detector(released.path, tile="off"), load_dataset(str(data)), "val").scores.map50
    assert scored > 0.4
    assert scored == pytest.approx(wanted, abs=0.03)


def test_the_model_array_is_aligned_and_links_from_c(released, tmp_path):
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include "ssd7_model.h"\n'
        'int main(void) { printf("%.4s %d", ssd7_model_data + 4, (int)((uintptr_t)ssd7_model_data % 16)); }'
    )
    folder = released.path.parent
    run("gcc", f"-I{folder}", "main.c", folder / "ssd7_model.cpp", cwd=tmp_path)
    assert run(tmp_path / "a.out") == "TFL3 0"


def test_vela_puts_every_operator_on_the_ethos_u55(released, tmp_path):
    report = run(VELA, released.path, "--accelerator-config=ethos-u55-128", f"--output-dir={tmp_path}")
    assert re.search(r"CPU operators = 0 ", report), report
    assert re.search(r"NPU operators = \d+ \(100.0%\)", report), report
