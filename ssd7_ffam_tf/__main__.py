"""`ssd7-ffam COMMAND ...`: the commands under one name."""

import importlib
import sys

from ssd7_ffam_tf import cli
from ssd7_ffam_tf.errors import InputError

COMMANDS = ("train", "convert", "evaluate", "detect", "benchmark", "check_data", "ablation", "demo")
USAGE = f"usage: ssd7-ffam {{{','.join(COMMANDS)}}} [flags]; each command has --help"


def _dispatch() -> int | None:
    command, *arguments = sys.argv[1:] or [""]
    if command in ("-h", "--help"):
        print(USAGE)
        return 0
    if command not in COMMANDS:
        raise InputError(f"unknown command {command!r}\n{USAGE}" if command else USAGE)
    return importlib.import_module(f"ssd7_ffam_tf.{command}").main(arguments)


def main() -> None:
    cli.run(_dispatch)


if __name__ == "__main__":
    main()
