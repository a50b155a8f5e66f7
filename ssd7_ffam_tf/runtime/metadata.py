"""The files that travel inside a model: a zip archive after the flatbuffer, as TFLite's metadata has it."""

import io
import zipfile
import zlib

from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.runtime.spec import ModelSpec

SPEC_FILE = "ssd7_ffam.json"
LABELS_FILE = "labels.txt"
TFLITE_IDENTIFIER = b"TFL3"
_CHECKSUM_PREFIX = b"crc32:"
_MAX_SPEC_BYTES = 1 << 24


def attach_spec(flatbuffer: bytes, spec: ModelSpec) -> bytes:
    """The model file: `flatbuffer`, then its spec, its labels and its checksum."""
    file = io.BytesIO(flatbuffer)
    with zipfile.ZipFile(file, "a") as archive:
        # MediaPipe reads only uncompressed entries. ZipInfo's fixed date makes the bytes repeatable.
        archive.writestr(zipfile.ZipInfo(LABELS_FILE), labels_text(spec))
        archive.writestr(zipfile.ZipInfo(SPEC_FILE), spec.to_json())
        archive.comment = _checksum(flatbuffer)
    return file.getvalue()


def labels_text(spec: ModelSpec) -> str:
    """One class name a line."""
    return "".join(" ".join(name.splitlines()) + "\n" for name in spec.class_names)


def require_tflite(model: bytes) -> None:
    if model[4:8] != TFLITE_IDENTIFIER:
        raise InputError("not a TFLite model" if model else "the model file is empty")


def read_spec(model: bytes) -> ModelSpec:
    """The spec in a model file of any form. The caller adds the file's name to an error."""
    require_tflite(model)
    try:
        archive = zipfile.ZipFile(io.BytesIO(model))
        entry = archive.getinfo(SPEC_FILE)
    except (zipfile.BadZipFile, KeyError, ValueError, NotImplementedError) as error:
        raise InputError(
            "the model is truncated, or was not written by ssd7-ffam-tf: its description is missing"
        ) from error
    # A tool that edits TFLite metadata writes the archive anew, without the comment.
    flatbuffer = memoryview(model)[: archive.infolist()[0].header_offset]
    if archive.comment.startswith(_CHECKSUM_PREFIX) and archive.comment != _checksum(flatbuffer):
        raise InputError("the model is damaged or truncated: its checksum is wrong")
    try:
        with archive.open(entry) as file:
            return ModelSpec.from_json(file.read(_MAX_SPEC_BYTES))
    except InputError:
        raise
    except Exception as error:  # zipfile, json and the dataclass have a dozen kinds of error between them
        raise InputError(f"the model's description is damaged ({error!r})") from error


def _checksum(flatbuffer: bytes | memoryview) -> bytes:
    return _CHECKSUM_PREFIX + b"%08x" % zlib.crc32(flatbuffer)
