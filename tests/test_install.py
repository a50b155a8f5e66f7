"""The package as users install it: outside the checkout, and without TensorFlow."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.full
CHECKOUT = Path(__file__).parents[1]


def run(*command, cwd, status=0):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == status, result.stderr
    return result


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a repository of its own, so that building leaves nothing in the checkout."""
    folder = tmp_path_factory.mktemp("repository")
    ignored = shutil.ignore_patterns(".*", "runs", "build", "*.egg-info", "__pycache__")
    shutil.copytree(CHECKOUT, folder, ignore=ignored, dirs_exist_ok=True)
    for arguments in (["init"], ["add", "."], ["commit", "-m", "All"]):
        run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", *arguments, cwd=folder)
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_plain_install_detects_and_asks_for_the_extra_to_train(repository, scenes, tmp_path, source):
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    pip, command = tmp_path / "venv/bin/pip", tmp_path / "venv/bin/ssd7-ffam"
    package = f"git+{repository.as_uri()}"
    if source == "wheel":
        run(pip, "wheel", "--no-deps", repository, cwd=tmp_path)
        (package,) = tmp_path.glob("*.whl")
    run(pip, "install", package, cwd=tmp_path)
    assert "tensorflow" not in run(pip, "list", cwd=tmp_path).stdout
    (installed,) = tmp_path.glob("venv/lib/*/site-packages/ssd7_ffam_tf")
    wanted = [p.relative_to(repository / "ssd7_ffam_tf") for p in (repository / "ssd7_ffam_tf").rglob("*.*")]
    assert [path for path in wanted if not (installed / path).exists()] == []

    picture = min((scenes / "images").iterdir())
    assert picture.name in run(command, "detect", "--model=nwpu", picture, "--json", cwd=tmp_path).stdout
    row = f"{picture.name},ship,10,10,50,50"
    (tmp_path / "labels.csv").write_text(f"filename,class,xmin,ymin,xmax,ymax\n{row}\n")
    flags = ["--model=nwpu", "--data=labels.csv", f"--images={picture.parent}", "--json"]
    assert list(json.loads(run(command, "evaluate", *flags, cwd=tmp_path).stdout)["per_class"]) == ["ship"]
    refusal = run(command, "train", "--flagfile=configs/nwpu.flags", cwd=tmp_path, status=1).stderr
    assert "needs the train extra" in refusal
    assert "Traceback" not in refusal
