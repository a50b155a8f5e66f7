import io
import zipfile

import pytest

from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.runtime.metadata import SPEC_FILE, attach_spec, read_spec
from ssd7_ffam_tf.runtime.spec import AnchorLevel, ModelSpec

SPEC = ModelSpec("net", ("a", "é"), (32, 32), (AnchorLevel((2, 2), (16, 16), ((8, 8),)),))
FLATBUFFER = b"\x1c\0\0\0TFL3" + bytes(range(100))
MODEL = attach_spec(FLATBUFFER, SPEC)


def with_description(text):
    file = io.BytesIO(FLATBUFFER)
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr(SPEC_FILE, text)
    return file.getvalue()


def test_the_spec_comes_back_even_from_an_archive_that_another_tool_rewrote():
    assert read_spec(MODEL) == read_spec(with_description(SPEC.to_json())) == SPEC


def test_a_description_of_format_version_1_opens_and_has_no_voting():
    text = """{"format_version": 1, "architecture": "net", "class_names": ["a", "é"], "input_size": [32, 32],
        "levels": [{"grid": [2, 2], "step": [16, 16], "sizes": [[8, 8]]}], "nms_iou": 0.5}"""
    spec = read_spec(with_description(text))
    assert spec == SPEC
    assert not spec.box_voting


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (b"", "empty"),
        (b"\xff\xd8\xff\xe0 a picture", "not a TFLite model"),
        (FLATBUFFER, "not written by ssd7-ffam-tf"),
        (MODEL[:200], "truncated"),
        (MODEL[:50] + b"\xff" + MODEL[51:], "checksum"),
        (with_description("{"), "description is damaged"),
        (with_description('{"format_version": 1}'), "description is damaged"),
        (with_description('{"format_version": 9}'), "version 9; upgrade"),
    ],
    ids=lambda value: value if isinstance(value, str) else "file",
)
def test_a_bad_file_gets_its_cause(model, message):
    with pytest.raises(InputError, match=message):
        read_spec(model)


def test_no_cut_and_no_flipped_byte_gives_another_error_or_another_spec():
    for at in range(len(MODEL)):
        for model in (MODEL[:at], MODEL[:at] + bytes([MODEL[at] ^ 0xFF]) + MODEL[at + 1 :]):
            try:
                spec = read_spec(model)
            except InputError:
                continue
            assert at >= len(FLATBUFFER) and spec == SPEC
