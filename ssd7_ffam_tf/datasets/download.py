"""Data sets that are downloaded once, as `download:NAME`."""

import hashlib
import http.client
import urllib.request
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from ssd7_ffam_tf.datasets.archives import unpack
from ssd7_ffam_tf.datasets.cache import cached
from ssd7_ffam_tf.errors import InputError

_TIMEOUT_SECONDS = 30
_CHUNK_BYTES = 2**18


@dataclass(frozen=True)
class Archive:
    title: str
    url: str
    md5: str
    max_bytes: int


ARCHIVES = {
    "nwpu": Archive(
        "NWPU VHR-10",
        "https://hf.co/datasets/isaaccorley/vhr10/resolve/60ecc4be33609184e2224606858cd00b7daba8df/"
        "NWPU%20VHR-10%20dataset.zip",
        "6add6751469c12dd8c8d6223064c6c4d",
        max_bytes=10**9,
    )
}


def downloaded(name: str) -> Path:
    """The folder in the cache that holds the set."""
    if name not in ARCHIVES:
        raise InputError(
            f"no download named {name!r}; there is {', '.join(f'download:{each}' for each in ARCHIVES)}"
        )
    archive = ARCHIVES[name]

    def fill(folder: Path) -> None:
        file = folder / f"{name}.zip"
        try:
            _fetch(archive, file)
        except (OSError, http.client.HTTPException, InputError) as error:
            raise InputError(
                f"could not download {archive.title}: {getattr(error, 'reason', error)}\n"
                f"Get it from {archive.url}\nand pass the zip, or the folder it unpacks to, as --data PATH"
            ) from error
        unpack(file, folder)
        file.unlink()

    return cached(f"{name}-{archive.md5[:8]}", fill)


def _fetch(archive: Archive, path: Path) -> None:
    digest = hashlib.md5(usedforsecurity=False)
    with (
        urllib.request.urlopen(archive.url, timeout=_TIMEOUT_SECONDS) as response,
        path.open("wb") as file,
        tqdm(desc=f"downloading {archive.title}", total=response.length, unit="B", unit_scale=True) as bar,
    ):
        while chunk := response.read(_CHUNK_BYTES):
            if file.tell() > archive.max_bytes:
                raise InputError("the server sent more than the archive holds")
            file.write(chunk)
            digest.update(chunk)
            bar.update(len(chunk))
    if digest.hexdigest() != archive.md5:
        raise InputError(f"the file is incomplete or has changed (its MD5 checksum is not {archive.md5})")
