"""A folder of results in which nothing of the user's is ever replaced."""

import contextlib
import hashlib
import json
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path

from ssd7_ffam_tf.errors import InputError

LEDGER = ".detect_outputs.jsonl"
FORMAT_VERSION = 1


class OutputFolder:
    """A ledger holds each written file's checksum. A later run replaces only files that still match it,
    so labels that were made or corrected by hand are safe.
    """

    def __init__(self, path: Path, inputs: Iterable[str]) -> None:
        self.path = path
        path.mkdir(parents=True, exist_ok=True)
        self._inputs = {Path(name).resolve() for name in inputs}
        self._ledger = path / LEDGER
        self._lock = threading.Lock()
        self._written = {}
        for line in self._ledger.read_bytes().splitlines() if self._ledger.exists() else ():
            with contextlib.suppress(ValueError, KeyError, TypeError):  # that file then counts as the user's
                entry = json.loads(line)
                if entry["format_version"] == FORMAT_VERSION:
                    self._written[entry["name"]] = entry["sha256"]

    def check(self, name: str) -> Path:
        """The file's path, if it may be written."""
        path = self.path / name
        if path.is_symlink() or path.exists():
            if path.resolve() in self._inputs:
                raise InputError(f"{path} is an input and was kept; choose another --output_dir")
            if name not in self._written or self._written[name] != _checksum(path):
                raise InputError(
                    f"{path} was kept, as it is not detect's own or has been edited; "
                    "move it, or choose another --output_dir"
                )
        return path

    @contextlib.contextmanager
    def creating(self, name: str) -> Iterator[Path]:
        """A path to write to. Whatever is there at the end, even after an error, goes in the ledger."""
        path = self.check(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)  # a link to it keeps the old content
        try:
            yield path
        except OSError as error:
            if error.errno and not error.filename and not isinstance(error, BrokenPipeError):
                error.filename = str(path)
            raise
        finally:
            if path.exists():
                entry = {"format_version": FORMAT_VERSION, "name": name, "sha256": _checksum(path)}
                with self._lock, self._ledger.open("a") as ledger:
                    ledger.write(json.dumps(entry) + "\n")

    def write(self, name: str, text: str) -> None:
        with self.creating(name) as path:
            path.write_bytes(text.encode(errors="backslashreplace"))


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
