"""A model's C code, compiled for this machine, on either side of the TFLite Micro interpreter."""

import ctypes
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.export.micro.footprint import measure
from ssd7_ffam_tf.export.micro.interpreter import MicroNetwork
from ssd7_ffam_tf.export.micro.sources import firmware_sources
from ssd7_ffam_tf.runtime.detections import Detections
from ssd7_ffam_tf.runtime.metadata import read_spec

FORMATS = ("rgb888", "rgb565_le", "rgb565_be")  # in the order of ssd7_format
DETECTION = np.dtype([("box", "<f4", 4), ("score", "<f4"), ("class_id", "<i4")])


class _Frame(ctypes.Structure):
    _fields_ = (
        ("pixels", ctypes.c_void_p),
        *((name, ctypes.c_int32) for name in ("width", "height", "stride", "format")),
    )


class HostFirmware:
    """Does to a picture what firmware does to a frame."""

    def __init__(self, content: bytes) -> None:
        self.spec = read_spec(content)
        graph = schema.Model.GetRootAs(content).Subgraphs(0)
        if graph.Tensors(graph.Inputs(0)).Type() != schema.TensorType.INT8:
            raise InputError("this is not a micro model: write one with convert --target micro")
        self.footprint = measure(content)
        self._network = MicroNetwork(content, self.footprint.arena)
        self._code = _compile(firmware_sources(content, self.footprint))

    def detect(self, picture: np.ndarray, frame_format: str, threshold: float, capacity: int) -> Detections:
        height, width, _ = picture.shape
        pixels = to_frame(picture, frame_format)
        frame = _Frame(pixels.ctypes.data, width, height, 0, FORMATS.index(frame_format))
        tensor = np.empty((*self.spec.input_size[::-1], 3), np.int8)
        if not self._code.ssd7_fill_input(ctypes.byref(frame), tensor.ctypes):
            raise InputError(f"the firmware does not take a frame of {width}x{height}")
        logits, offsets = self._network.run(tensor)
        found = np.empty(capacity, DETECTION)
        limits = ctypes.c_float(threshold), found.ctypes, ctypes.c_size_t(capacity)
        found = found[: self._code.ssd7_decode(logits.ctypes, offsets.ctypes, width, height, *limits)]
        return Detections(
            found["box"], found["score"], found["class_id"], self.spec.class_names, (width, height)
        )


def to_frame(picture: np.ndarray, frame_format: str) -> np.ndarray:
    """An RGB uint8 picture as a camera would give it."""
    if frame_format == "rgb888":
        return np.ascontiguousarray(picture)
    red, green, blue = np.moveaxis(picture.astype(np.uint16), 2, 0)
    packed = red >> 3 << 11 | green >> 2 << 5 | blue >> 3
    return np.ascontiguousarray(packed, "<u2" if frame_format == "rgb565_le" else ">u2")


def _compile(sources: dict[str, str]) -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as scratch:
        for name, text in sources.items():
            Path(scratch, name).write_text(text, encoding="utf-8")
        library = Path(scratch, "firmware.so")
        subprocess.run(
            ["cc", "-O2", "-shared", "-fPIC", "ssd7_ffam.c", "-o", library, "-lm"], cwd=scratch, check=True
        )
        code = ctypes.CDLL(str(library))
    code.ssd7_fill_input.restype, code.ssd7_decode.restype = ctypes.c_bool, ctypes.c_size_t
    return code
