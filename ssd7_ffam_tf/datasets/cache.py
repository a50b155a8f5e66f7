"""The user's cache of downloaded and unpacked sets."""

import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

_FORMAT_VERSION = 1


def cache_folder() -> Path:
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute()
    return home / "ssd7-ffam-tf" / f"datasets-v{_FORMAT_VERSION}"


def cached(name: str, fill: Callable[[Path], None]) -> Path:
    """The cache's folder `name`, which `fill` writes the first time. It appears whole or not at all."""
    folder = cache_folder() / name
    if folder.is_dir():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    partial = Path(tempfile.mkdtemp(".partial", f"{name}.", folder.parent))
    try:
        fill(partial)
        partial.rename(folder)
    except OSError:
        if not folder.is_dir():  # unless another process got there first
            raise
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    return folder
