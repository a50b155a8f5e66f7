"""Zips, and the download of one from a server on loopback."""

import dataclasses
import functools
import hashlib
import http.server
import shutil
import threading
import zipfile

import pytest

from ssd7_ffam_tf.datasets import download, load_dataset
from ssd7_ffam_tf.datasets.cache import cache_folder
from ssd7_ffam_tf.errors import InputError


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_a_zip_is_read_and_read_again_when_it_changes(make, voc, tmp_path):
    picture = (make({"a.jpg": None}) / "a.jpg").read_bytes()
    for name in ("cat", "dog"):
        members = {
            "top/": "",
            "top\\é.jpg": picture,
            "top/é.xml": voc((name, 1, 1, 9, 9)),
            "__MACOSX/._é.xml": "x",
        }
        assert load_dataset(zipped(tmp_path / "set.ZIP", members)).class_names == (name,)


@pytest.mark.parametrize(
    "name", ["../out.txt", "a/../../out.txt", "..\\out.txt", "{}/out.txt", "C:\\out.txt"]
)
def test_a_path_that_climbs_out_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="leads out of the zip"):
        load_dataset(zipped(tmp_path / "set.zip", {"fine.txt": "x", name.format(tmp_path): "x"}))
    assert not list(tmp_path.rglob("*.txt"))


def test_a_zip_that_swells_too_far_is_refused(tmp_path):
    with pytest.raises(InputError, match="the limits for this zip"):
        load_dataset(zipped(tmp_path / "set.zip", {"zeros": bytes(101 * 10**6)}))


def test_half_a_zip(tmp_path):
    path = zipped(tmp_path / "set.zip", {"a.txt": "x"})
    path.write_bytes(path.read_bytes()[:40])
    with pytest.raises(InputError, match="damaged, incomplete"):
        load_dataset(path)


@pytest.fixture
def served(make, tmp_path, monkeypatch):
    """Points `download:nwpu` at a small zip on a local server, and gives the zip's path."""
    root = make({"NWPU/ground truth/002.txt": "(1,2),(30,40),2", "NWPU/positive image set/002.jpg": None})
    shutil.make_archive(tmp_path / "nwpu", "zip", root)
    path = tmp_path / "nwpu.zip"
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url, md5 = (
            f"http://127.0.0.1:{server.server_port}/nwpu.zip",
            hashlib.md5(path.read_bytes()).hexdigest(),
        )
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setitem(
            download.ARCHIVES, "nwpu", dataclasses.replace(download.ARCHIVES["nwpu"], url=url, md5=md5)
        )
        yield path
        server.shutdown()


def test_nwpu_is_downloaded_once(served, boxes_of, capsys):
    expected = {"002.jpg": [("ship", 1, 2, 30, 40)]}
    assert boxes_of(load_dataset("download:nwpu")) == expected
    assert "downloading NWPU VHR-10: 100%" in capsys.readouterr().err
    served.unlink()
    assert boxes_of(load_dataset("download:nwpu")) == expected


@pytest.mark.parametrize(("spoil", "cause"), [("unlink", "not found"), ("cut", "checksum")])
def test_a_failed_download_says_what_to_do_and_leaves_nothing(served, spoil, cause):
    served.unlink() if spoil == "unlink" else served.write_bytes(served.read_bytes()[:-9])
    with pytest.raises(InputError, match=rf"(?s){cause}.*Get it from http://127.*--data PATH"):
        load_dataset("download:nwpu")
    assert not list(cache_folder().iterdir())


def test_an_unknown_download():
    with pytest.raises(InputError, match="there is download:nwpu"):
        load_dataset("download:other")
