"""The C and C++ files that drop into a firmware project."""

import re
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from ssd7_ffam_tf.export.micro.footprint import Footprint, flatbuffer_of
from ssd7_ffam_tf.export.operators import list_operators
from ssd7_ffam_tf.runtime import anchors, voting
from ssd7_ffam_tf.runtime.letterbox import PAD_VALUE
from ssd7_ffam_tf.runtime.metadata import read_spec
from ssd7_ffam_tf.runtime.network import Network
from ssd7_ffam_tf.runtime.spec import ModelSpec

_HERE = Path(__file__).parent
_COPIED = ("ssd7_ffam.h", "ssd7_ffam.c")
_GENERATED = ("ssd7_model.h", "ssd7_model.cpp", "ssd7_resolver.h")


def firmware_sources(content: bytes, footprint: Footprint) -> dict[str, str]:
    """Each file's text by its name, for a `micro` model file."""
    spec, flatbuffer = read_spec(content), flatbuffer_of(content)
    logits, offsets = Network(content, threads=1).quantizations
    facts = {
        "spec": spec,
        "flatbuffer": flatbuffer,
        "model_bytes": len(flatbuffer),
        "footprint": footprint,
        "levels": _levels(spec),
        "logits": logits,
        "offsets": offsets,
        "coding": anchors,
        "voting": voting,
        "pad_value": PAD_VALUE - 128,
        # The resolver's name for MAX_POOL_2D is MaxPool2D.
        "operators": sorted(name.title().replace("_", "") for name in list_operators(content)),
    }
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {"c_float": _c_float, "c_string": _c_string}
    generated = {name: templates.get_template(f"{name}.jinja").render(facts) for name in _GENERATED}
    return generated | {name: (_HERE / name).read_text(encoding="utf-8") for name in _COPIED}


def _levels(spec: ModelSpec) -> list[dict[str, Any]]:
    return [
        {
            "anchors": len(anchors.make_anchors([level])),
            "columns": int(level.grid[0]),
            "first_size": sum(len(finer.sizes) for finer in spec.levels[:index]),
            "sizes": len(level.sizes),
            "step": level.step,
        }
        for index, level in enumerate(spec.levels)
    ]


def _c_float(value: float) -> str:
    return np.format_float_positional(np.float32(value), trim="0") + "f"


def _c_string(text: str) -> str:
    """Octal escapes, unlike hex ones, end after three digits. An escaped "?" cannot start a trigraph."""
    escaped = re.sub(rb"[^\w .,()+-]", lambda byte: b"\\%03o" % byte[0][0], text.encode())
    return f'"{escaped.decode()}"'
