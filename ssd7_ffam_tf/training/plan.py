"""All that a run chooses from its settings and its data. It is stored, so a resumed run keeps it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ssd7_ffam_tf.datasets import sizing
from ssd7_ffam_tf.datasets.records import Sample
from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.models.catalogue import find_architecture
from ssd7_ffam_tf.models.priors import prior_sizes
from ssd7_ffam_tf.runtime.spec import AnchorLevel, ModelSpec, with_tuples
from ssd7_ffam_tf.training.recipes import RECIPES
from ssd7_ffam_tf.training.settings import SIZES, Settings

FINE_TUNING_RATE = 0.5  # of the recipe's
MAX_BATCH_PIXELS = 2**26


@dataclass(frozen=True)
class Plan:
    spec: ModelSpec
    crop_size: tuple[int, int]
    batch_size: int
    learning_rate: float

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"spec": self.spec.to_json()}

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "Plan":
        return cls(**with_tuples(fields) | {"spec": ModelSpec.from_json(fields["spec"])})

    def describe(self) -> dict[str, object]:
        def size(pair: Sequence[float]) -> str:
            return f"{pair[0]:.0f}x{pair[1]:.0f}"

        return {
            "architecture": self.spec.architecture,
            "input": size(self.spec.input_size),
            "anchors": ", ".join(" ".join(map(size, level.sizes)) for level in self.spec.levels),
            "training crop": size(self.crop_size),
            "batch": self.batch_size,
            "learning rate": self.learning_rate,
        }


def make_plan(
    settings: Settings, samples: Sequence[Sample], class_names: Sequence[str], parent: ModelSpec | None
) -> Plan:
    """`parent` is the model that is being fine-tuned."""
    recipe = RECIPES[settings.recipe]
    name = _architecture_name(settings, parent)
    network = find_architecture(name)
    if network.from_paper:
        input_size = settings.input_size or network.default_input_size
        anchors = prior_sizes(input_size, len(network.strides))
    else:
        input_size = settings.input_size or sizing.choose_input_size(samples, dict(SIZES.values())[name])
        anchors = [(size,) for size in sizing.choose_anchor_sizes(samples, input_size, network.strides)]
    if parent:
        anchors = [level.sizes for level in parent.levels]  # its offsets are measured from them

    crop_size = settings.crop_size or input_size
    if recipe.on_crops and not network.from_paper:
        crop_size = settings.crop_size or sizing.choose_crop_size(samples, input_size)
    for size in (input_size, crop_size):
        network.check_size(size)
    batch_size = settings.batch_size or recipe.batch_size
    if batch_size * crop_size[0] * crop_size[1] > MAX_BATCH_PIXELS:
        raise InputError(f"a batch is over {MAX_BATCH_PIXELS:,} pixels: lower --batch_size or --crop_size")

    pictures = sorted((sample.size for sample in samples), key=np.prod)
    spec = ModelSpec(
        architecture=name,
        class_names=tuple(class_names),
        input_size=input_size,
        levels=tuple(
            AnchorLevel((0, 0), (0, 0), sizes) for sizes in anchors
        ),  # a built model gives the grids
        resize=recipe.resize,
        score_activation=recipe.score_activation,
        nms_iou=recipe.nms_iou,
        fixed_scale=settings.overhead,
        median_picture_size=pictures[len(pictures) // 2],
        largest_picture_size=pictures[-1],
    )
    rate = settings.learning_rate or recipe.learning_rate * (FINE_TUNING_RATE if parent else 1)
    return Plan(spec, crop_size, batch_size, rate)


def _architecture_name(settings: Settings, parent: ModelSpec | None) -> str:
    asked = {
        "--architecture": settings.architecture,
        "--size": settings.size and SIZES[settings.size][0],
        "--init_from": parent and parent.architecture,
    }
    names = {flag: name for flag, name in asked.items() if isinstance(name, str)}
    if len(set(names.values())) > 1:
        raise InputError(" but ".join(f"{flag} asks for {name}" for flag, name in names.items()))
    return next(iter(names.values()), SIZES["default"][0])
