"""Text, XML, JSON and numbers, with errors that name the file and the line."""

import codecs
import functools
import io
import json
import math
import os
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from ssd7_ffam_tf.datasets.findings import place
from ssd7_ffam_tf.datasets.labels import Corners
from ssd7_ffam_tf.datasets.limits import MAX_LABEL_FILE_BYTES
from ssd7_ffam_tf.errors import InputError


def read_bytes(path: Path, limit: int = MAX_LABEL_FILE_BYTES) -> bytes:
    with path.open("rb", buffering=0) as file:
        if os.fstat(file.fileno()).st_size > limit:
            raise InputError(f"{path}: the file is larger than the limit of {limit // 10**6:,} MB")
        return file.read()


def read_text(path: Path, limit: int = MAX_LABEL_FILE_BYTES) -> str:
    try:
        return read_bytes(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: not UTF-8 text; save it as UTF-8") from error


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped, with their numbers."""
    for line, text in enumerate(io.StringIO(read_text(path), newline=None), 1):
        if text := text.strip():
            yield line, text


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: not valid JSON: {error.msg}") from error
    except RecursionError as error:
        raise InputError(f"{path}: the JSON is nested too deeply") from error


def read_xml(path: Path) -> tuple[Element, dict[Element, int]]:
    """The root element, and the line on which each element starts."""
    builder, lines = TreeBuilder(), {}
    parser = DefusedXMLParser(target=builder)
    expat = parser.parser

    content = read_bytes(path)
    body = content.removeprefix(codecs.BOM_UTF8).lstrip()  # XML allows nothing before its declaration
    skipped = content.count(b"\n", 0, len(content) - len(body))

    def start(tag: str, attributes: dict[str, str]) -> None:
        lines[builder.start(tag, attributes)] = expat.CurrentLineNumber + skipped

    expat.ordered_attributes = False
    expat.StartElementHandler, expat.EndElementHandler = start, builder.end
    try:
        parser.feed(body)
        root = parser.close()
    except DefusedXmlException as error:
        raise InputError(f"{path}: XML entity declarations are not allowed in a label file") from error
    except ParseError as error:
        cause = str(error).rpartition(": line")[0]
        raise InputError(f"{path}:{error.position[0] + skipped}: not valid XML: {cause}") from error
    except (ValueError, LookupError) as error:
        raise InputError(f"{path}: {error}; save it as UTF-8") from error
    finally:
        expat.StartElementHandler = None  # a cycle, which would keep every tree until a collection
    return root, lines


def numbers(values: Iterable[Any], path: Path, line: int, what: str) -> list[float]:
    """`values` as finite numbers."""
    parsed = []
    for value in values:
        try:
            number = float(value)
        except (TypeError, ValueError, OverflowError):
            number = math.nan
        if not math.isfinite(number):
            found = "nothing" if value in (None, "") else repr(value)[:60]
            raise InputError(f"{place(path, line)}: expected a number in {what}, got {found}")
        parsed.append(number)
    return parsed


def stated_size(width: Any, height: Any) -> tuple[float, float] | None:
    """A label's picture size, or None for the zeros and blanks that tools write when they don't know it."""
    try:
        size = float(width), float(height)
    except (TypeError, ValueError, OverflowError):
        return None
    return size if all(1 <= side < math.inf for side in size) else None


def bounds(coordinates: Sequence[float]) -> Corners:
    """The bounding box of x, y, x, y, ..."""
    xs, ys = coordinates[0::2], coordinates[1::2]
    return min(xs), min(ys), max(xs), max(ys)


def centred(x: float, y: float, width: float, height: float) -> Corners:
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


def class_name(value: Any, path: Path, line: int = 0) -> str:
    """One spelling, however the name was typed: composed accents, single spaces, no control characters."""
    name = "" if value is None else _tidy(str(value))
    if not name:
        raise InputError(f"{place(path, line)}: an object has no class name")
    return name


@functools.lru_cache(maxsize=4096)
def _tidy(name: str) -> str:
    visible = "".join(" " if unicodedata.category(letter) in ("Cc", "Cs") else letter for letter in name)
    return " ".join(unicodedata.normalize("NFC", visible).split())


def is_true(value: Any) -> bool:
    return str(value).strip().lower() in ("1", "1.0", "true", "yes")
