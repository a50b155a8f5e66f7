"""What a user can ask of a run. `None` leaves the choice to the data or the recipe."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


class Size(NamedTuple):
    architectures: tuple[str, ...]  # a run takes the first, unless it is given another
    input_share: float  # the input's sides, as a share of the default network's


SIZES = {
    "micro": Size(("ssd7_ffam_micro", "ssd7_ffam_mcu", "ssd7_ffam_keen"), 0.5),
    "fast": Size(("ssd7_ffam_swift", "ssd7_ffam_fast"), 0.75),
    "default": Size(("ssd7_ffam_tuned", "ssd7_ffam_wide"), 1.0),
}
RECIPE_NAMES = ("tuned", "paper")


@dataclass(frozen=True)
class Settings:
    data: str
    images: Path | None = None
    run_dir: Path | None = None

    max_minutes: float | None = None
    steps: int | None = None
    qat_steps: int | None = None

    size: str | None = None
    architecture: str | None = None
    init_from: str | None = None
    trunk_weights: str | None = None
    input_size: tuple[int, int] | None = None
    ram_kb: int | None = None
    flash_kb: int | None = None
    recipe: str = "tuned"
    crop_size: tuple[int, int] | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    weight_decay: float | None = None
    overhead: bool = False
    mirror: bool = True
    recolour: float = 0
    seed: int = 0
    train_on_val: bool = False

    score_test: bool = False
    overwrite: bool = False
    stretch: bool = False

    @property
    def data_name(self) -> str:
        path = Path(self.data)
        name = path.resolve().stem if path.exists() else self.data.partition(":")[2]
        return re.sub(r"[^\w.-]+", "_", name) or "data"

    @property
    def folder(self) -> Path:
        return Path(self.run_dir or Path("runs", self.data_name)).expanduser()

    def identity(self) -> dict[str, object]:
        """The flags that make this run what it is. The data is known by its content, wherever it lies."""
        free = ("data", "images", "run_dir", "max_minutes", "steps", "qat_steps", "score_test", "overwrite")
        flags = {name: value for name, value in vars(self).items() if name not in free}
        return flags | {"init_from": self.init_from and Path(self.init_from).name}
