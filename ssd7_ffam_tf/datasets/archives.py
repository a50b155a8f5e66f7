"""Unpacking a zip, within limits."""

import contextlib
import hashlib
import lzma
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

from ssd7_ffam_tf.datasets.cache import cached
from ssd7_ffam_tf.datasets.limits import MAX_ZIP_BYTES, MAX_ZIP_FILES, MAX_ZIP_RATIO
from ssd7_ffam_tf.datasets.progress import progress
from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.runtime.images import is_litter

_HARMLESS_BYTES = 100 * 10**6  # up to this size, any ratio will do
_UTF8_FLAG, _ENCRYPTED_FLAG = 0x800, 0x1


def unpacked(path: Path) -> Path:
    """A folder in the cache with the zip's files. A changed zip gets a new one."""
    with _opened(path) as archive:
        contents = [(member.filename, member.file_size, member.CRC) for member in archive.infolist()]
    return cached(
        "zip-" + hashlib.sha256(ascii(contents).encode()).hexdigest()[:16], lambda to: unpack(path, to)
    )


def unpack(path: Path, folder: Path) -> None:
    with _opened(path) as archive:
        members = archive.infolist()
        size = sum(member.file_size for member in members)
        most = min(MAX_ZIP_BYTES, max(_HARMLESS_BYTES, MAX_ZIP_RATIO * path.stat().st_size))
        if len(members) > MAX_ZIP_FILES or size > most:
            raise InputError(
                f"{path}: it unpacks to {len(members):,} files and {size // 10**6:,} MB; "
                f"the limits for this zip are {MAX_ZIP_FILES:,} files and {most // 10**6:,} MB"
            )
        if size > shutil.disk_usage(folder).free:
            raise InputError(
                f"{path}: no room for its {size // 10**6:,} MB in {folder.parent}; "
                "free some, or point XDG_CACHE_HOME at another disk"
            )
        targets = [(member, _safe_parts(member, path)) for member in members]
        for member, parts in progress(targets, f"unpacking {path.name}"):
            if parts and not member.filename.endswith(("/", "\\")) and not any(map(is_litter, parts)):
                target = folder.joinpath(*parts)
                target.parent.mkdir(parents=True, exist_ok=True)
                with archive.open(member) as packed, target.open("wb") as file:
                    shutil.copyfileobj(packed, file)


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except (
        zipfile.BadZipFile,
        zlib.error,
        lzma.LZMAError,
        EOFError,
        NotImplementedError,
        UnicodeError,
    ) as error:
        raise InputError(f"{path}: the zip is damaged, incomplete or of an unknown kind ({error})") from error


def _safe_parts(member: zipfile.ZipInfo, path: Path) -> tuple[str, ...]:
    name = member.filename
    if not member.flag_bits & _UTF8_FLAG:  # macOS writes UTF-8 names and does not say so
        with contextlib.suppress(UnicodeError):
            name = name.encode("cp437").decode()
    inner = PureWindowsPath(name)  # takes either kind of slash
    if inner.anchor or ".." in inner.parts:
        raise InputError(f"{path}: refused, because the path {name!r} leads out of the zip's folder")
    if member.flag_bits & _ENCRYPTED_FLAG:
        raise InputError(f"{path}: the zip has a password; unpack it and pass the folder")
    return inner.parts
