"""What every command shares: flag files, value types, and errors without tracebacks."""

import argparse
import io
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NoReturn

from ssd7_ffam_tf.errors import InputError

_PACKAGE = Path(__file__).parent
# A wheel holds the flag files inside the package; a checkout has them beside it.
_CONFIG_ROOTS = (_PACKAGE, _PACKAGE.parent)
MAX_INPUT_SIDE = 4096


class Parser(argparse.ArgumentParser):
    """A command's flags. Each command also takes `--flagfile`."""

    def __init__(self, command: str, description: str | None) -> None:
        super().__init__(prog=f"ssd7-ffam {command}", description=description, allow_abbrev=False)
        self.add_argument("--flagfile", metavar="FILE", help="read flags from FILE, one a line")

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see --help)")

    def read(self, argv: Sequence[str] | None) -> argparse.Namespace:
        """Parse `argv`, or the process's arguments. Flags on the command line win over a flag file's."""
        flags = self.parse_intermixed_args(_with_flag_files(sys.argv[1:] if argv is None else argv))
        del flags.flagfile
        return flags


def _with_flag_files(arguments: Sequence[str], parents: tuple[Path, ...] = ()) -> list[str]:
    finder = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    finder.add_argument("--flagfile", action="append", default=[])
    found, rest = finder.parse_known_args(arguments)
    from_files = []
    for path in map(_find_flag_file, found.flagfile):
        if path in parents:
            raise InputError(f"{path}: this flag file includes itself")
        from_files += _with_flag_files(list(_flags_in(path)), (*parents, path))
    return from_files + rest


def _find_flag_file(name: str) -> Path:
    for path in (Path(name).expanduser(), *(root / name for root in _CONFIG_ROOTS)):
        if path.is_file():
            return path.resolve()
    own = sorted(f"configs/{path.name}" for root in _CONFIG_ROOTS for path in root.glob("configs/*.flags"))
    raise InputError(f"no flag file {name}; the package has {', '.join(own)}")


def _flags_in(path: Path) -> Iterator[str]:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    for number, line in enumerate(lines, 1):
        line = re.sub(r"(^|\s)#.*", "", line).strip()
        if not line:
            continue
        flag = re.fullmatch(r"""(--[\w-]+)(?:(?:\s*=\s*|\s+)(["']?)(.*)\2)?""", line)
        if flag is None:
            raise InputError(f"{path}:{number}: expected --name=value, got {line!r}")
        yield flag[1] if flag[3] is None else f"{flag[1]}={flag[3]}"


def size(text: str) -> tuple[int, int]:
    """A flag's `WIDTHxHEIGHT`, or one number for a square."""
    match = re.fullmatch(r"(\d+)(?:[xX](\d+))?", text)
    if match is None:
        raise argparse.ArgumentTypeError(f"expected WIDTHxHEIGHT, such as 512x320, got {text!r}")
    width, height = int(match[1]), int(match[2] or match[1])
    if not (min(width, height) >= 32 and max(width, height) <= MAX_INPUT_SIDE):
        raise argparse.ArgumentTypeError(f"each side must be from 32 to {MAX_INPUT_SIDE}, got {text}")
    return width, height


def number(kind: type[int] | type[float], low: float, high: float = 1e9) -> Callable[[str], float]:
    """A flag type for numbers from `low` to `high`."""

    def parse(text: str) -> float:
        value = kind(text)
        if not low <= value <= high:
            raise argparse.ArgumentTypeError(f"must be from {low:g} to {high:g}, got {text}")
        return value

    parse.__name__ = kind.__name__  # argparse names the type in its message
    return parse


def run(main: Callable[[], int | None]) -> NoReturn:
    """Run a command and exit with its status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A class's name may not fit the terminal's encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = main() or 0
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader (`head`, say) has gone; keep Python's last flush quiet.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 1
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        status = 1
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        status = 130
    sys.exit(status)
