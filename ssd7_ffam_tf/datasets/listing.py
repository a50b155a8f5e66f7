"""The files of a data set, listed once for every reader."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from ssd7_ffam_tf.runtime.images import PICTURE_SUFFIXES, is_litter, list_files


class Listing:
    def __init__(self, root: Path, chosen: Path | None = None, top_only: bool = False) -> None:
        self.root = root
        self.chosen = chosen  # the file that the user named, if not the folder
        self.pictures: list[Path] = []
        self._others: dict[str, list[Path]] = defaultdict(list)
        self._folders: list[Path] = []
        if top_only:
            self._sort_in(
                path for path in sorted(root.iterdir()) if path.is_file() and not is_litter(path.name)
            )
        else:
            self.add(root)

    def add(self, folder: Path) -> None:
        """List another folder's files too, unless they are listed already."""
        if any(folder.is_relative_to(listed) for listed in self._folders):
            return
        inner = [listed for listed in self._folders if listed.is_relative_to(folder)]
        self._folders.append(folder)
        self._sort_in(path for path in list_files(folder) if not any(map(path.is_relative_to, inner)))

    def _sort_in(self, paths: Iterable[Path]) -> None:
        for path in paths:
            suffix = path.suffix.lower()
            (self.pictures if suffix in PICTURE_SUFFIXES else self._others[suffix]).append(path)

    def files(self, *suffixes: str) -> list[Path]:
        return [path for suffix in suffixes for path in self._others[suffix]]
