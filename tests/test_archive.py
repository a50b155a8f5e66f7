import io
import zipfile

import numpy as np
import pytest

from ssd7_ffam_tf import archive
from ssd7_ffam_tf.errors import InputError

GROUPS = {"float": {"conv1/kernel": np.arange(3.0)}}


def test_what_is_packed_comes_back():
    header, groups = archive.unpack("weights", archive.pack("weights", {"step": 3}, GROUPS), "file")
    assert header == {"step": 3}
    assert groups["float"]["conv1/kernel"].tolist() == [0, 1, 2]


def test_a_pickle_is_refused_unread(tmp_path):
    class MakesAFile:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    content = archive.pack("weights", {}, {"float": {"a": np.array([MakesAFile()])}})
    with pytest.raises(InputError, match="damaged"):
        archive.unpack("weights", content, "file")
    assert not (tmp_path / "ran").exists()


def test_other_files_are_named():
    with pytest.raises(InputError, match=r"my\.npz: damaged"):
        archive.unpack("weights", archive.pack("weights", {}, GROUPS)[:-30], "my.npz")
    with pytest.raises(InputError, match="got a checkpoint file"):
        archive.unpack("weights", archive.pack("checkpoint", {}, GROUPS), "file")
    newer = io.BytesIO()
    with zipfile.ZipFile(newer, "w") as file:
        file.writestr("header.json", '{"kind": "weights", "format_version": 2}')
    with pytest.raises(InputError, match="upgrade"):
        archive.unpack("weights", newer.getvalue(), "file")
