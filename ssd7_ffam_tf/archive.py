"""Checkpoints and weights on disk: a NumPy zip of arrays with one JSON header. Loading runs no code."""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from ssd7_ffam_tf.errors import InputError

Arrays = dict[str, np.ndarray]
FORMAT_VERSION = 1
MAX_BYTES = 2**31
_HEADER = "header.json"


def pack(kind: str, header: Mapping[str, Any], groups: Mapping[str, Arrays]) -> bytes:
    content = io.BytesIO()
    arrays: dict[str, Any] = {f"{group}/{name}": a for group in groups for name, a in groups[group].items()}
    np.savez(content, **arrays)
    with zipfile.ZipFile(content, "a") as archive:
        described = {"kind": kind, "format_version": FORMAT_VERSION, **header}
        archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(described))
    return content.getvalue()


def unpack(kind: str, content: bytes, source: object) -> tuple[dict[str, Any], dict[str, Arrays]]:
    """The header and the groups of arrays. `source` names the file in errors."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_BYTES} bytes")
            header = json.loads(archive.read(_HEADER))
            found_kind, version = header.pop("kind"), header.pop("format_version")
            groups: dict[str, Arrays] = {}
            for entry in filter(_HEADER.__ne__, archive.namelist()):
                group, name = entry.removesuffix(".npy").split("/", 1)
                groups.setdefault(group, {})[name] = np.load(
                    io.BytesIO(archive.read(entry)), allow_pickle=False
                )
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError, MemoryError) as error:
        raise InputError(f"{source}: damaged, or not a {kind} file of ssd7-ffam-tf ({error})") from error
    if found_kind != kind:
        raise InputError(f"{source}: expected a {kind} file, got a {found_kind} file")
    if version != FORMAT_VERSION:
        raise InputError(f"{source} has format version {version}; upgrade ssd7-ffam-tf to read it")
    return header, groups
