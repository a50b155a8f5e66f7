"""The files of a data set, listed once for every reader."""

from collections import defaultdict
from pathlib import Path

from ssd7_ffam_tf.runtime.images import PICTURE_SUFFIXES, list_files


class Listing:
    def __init__(self, root: Path, chosen: Path | None = None) -> None:
        self.root = root
        self.chosen = chosen  # the file that the user named, if not the folder
        self.pictures: list[Path] = []
        self._others: dict[str, list[Path]] = defaultdict(list)
        self._folders: list[Path] = []
        self.add(root)

    def add(self, folder: Path) -> None:
        """List another folder's files too, unless they are listed already."""
        if any(folder.is_relative_to(listed) for listed in self._folders):
            return
        inner = [listed for listed in self._folders if listed.is_relative_to(folder)]
        self._folders.append(folder)
        for path in list_files(folder):
            if not any(map(path.is_relative_to, inner)):
                suffix = path.suffix.lower()
                (self.pictures if suffix in PICTURE_SUFFIXES else self._others[suffix]).append(path)

    def files(self, *suffixes: str) -> list[Path]:
        return [path for suffix in suffixes for path in self._others[suffix]]
