import pytest

from ssd7_ffam_tf import cli
from ssd7_ffam_tf.errors import InputError


def read(*arguments):
    parser = cli.Parser("try", None)
    parser.add_argument("--data")
    parser.add_argument("--overhead", action="store_true")
    parser.add_argument("--input_size", type=cli.size)
    return parser.read(arguments)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("line", ["--data=my café", "--data my café  # why", '  --data = "my café" '])
def test_flag_files_as_people_type_them(tmp_path, encoding, line):
    (tmp_path / "a.flags").write_bytes(f"# title\r\n\r\n{line}\r\n--overhead".encode(encoding))
    flags = read("--flagfile", str(tmp_path / "a.flags"))
    assert (flags.data, flags.overhead) == ("my café", True)


def test_the_command_line_wins_over_a_packaged_flag_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = read("--data", "mine", "--flagfile", "configs/nwpu.flags")
    assert (flags.data, flags.overhead) == ("mine", True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--input_size=big"], "WIDTHxHEIGHT"),
        (["--nope"], "--nope"),
        (["--flagfile=none"], "configs/nwpu.flags"),
    ],
)
def test_bad_flags_name_the_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        read(*arguments)
