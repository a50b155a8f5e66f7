"""Imports point one way, and only training and conversion need TensorFlow."""

import ast
import subprocess
import sys
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "ssd7_ffam_tf"
COMMANDS = (
    "__main__",
    "train",
    "convert",
    "evaluate",
    "detect",
    "benchmark",
    "check_data",
    "ablation",
    "demo",
)
RANKS = dict.fromkeys(COMMANDS, 4) | {
    "training": 3,
    "export": 2,
    "models": 1,
    "datasets": 0,
    "metrics": 0,
    "runtime": 0,
}


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom | ast.Import):
            for alias in node.names:
                names = (
                    f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
                ).split(".")
                if names[0] == PACKAGE.name and len(names) > 1:
                    yield names[1]


def test_imports_point_one_way():
    edges = {
        (path.relative_to(PACKAGE).parts[0].removesuffix(".py"), part)
        for path in PACKAGE.rglob("*.py")
        for part in imported_parts(path)
    }
    assert ("training", "models") in edges
    assert [(a, b) for a, b in edges if a in RANKS and RANKS.get(b, 0) > RANKS[a]] == []


def test_no_command_imports_tensorflow_to_read_its_flags():
    imports = "; ".join(f"import ssd7_ffam_tf.{command}" for command in COMMANDS)
    check = f"{imports}; import sys; print('tensorflow' in sys.modules)"
    result = subprocess.run([sys.executable, "-c", check], capture_output=True, text=True, cwd=PACKAGE.parent)
    assert result.stdout == "False\n", result.stderr
