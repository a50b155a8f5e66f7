"""Train on generated scenes, then detect in scenes that the model has not seen."""

from collections.abc import Sequence
from pathlib import Path

from ssd7_ffam_tf import cli, detect, evaluate, train
from ssd7_ffam_tf.datasets.scenes import write_scenes


def main(argv: Sequence[str] | None = None) -> int | None:
    parser = cli.Parser("demo", __doc__)
    parser.add_argument("--output_dir", type=Path, default=Path("runs/demo"), help="default: %(default)s")
    folder = parser.read(argv).output_dir
    scenes, unseen, run = folder / "scenes", folder / "unseen", folder / "run"
    write_scenes(scenes, 400, seed=0)
    write_scenes(unseen, 100, seed=1)

    train.main([f"--data={scenes}", f"--run_dir={run}", "--steps=800", "--max_minutes=2"])
    print("\nOn scenes that it has not seen:")
    evaluate.main([f"--model={run}", f"--data={unseen}", "--split=all"])
    picture = min((unseen / "images").iterdir())
    return detect.main([f"--model={run}", f"--output_dir={folder / 'annotated'}", str(picture.resolve())])


if __name__ == "__main__":
    cli.run(main)
