"""All that a run chooses from its settings and its data. It is stored, so a resumed run keeps it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ssd7_ffam_tf.datasets import sizing
from ssd7_ffam_tf.datasets.records import Sample
from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.export.micro.fitting import fit_budget
from ssd7_ffam_tf.export.micro.footprint import MemoryBudget
from ssd7_ffam_tf.models.assembly import steps_are_strides
from ssd7_ffam_tf.models.catalogue import find_architecture
from ssd7_ffam_tf.models.priors import prior_sizes
from ssd7_ffam_tf.models.tuned import FOR_MEMORY_BUDGETS
from ssd7_ffam_tf.runtime.spec import AnchorLevel, ModelSpec, with_tuples
from ssd7_ffam_tf.training.progress import say
from ssd7_ffam_tf.training.recipes import RECIPES
from ssd7_ffam_tf.training.settings import SIZES, Settings
from ssd7_ffam_tf.training.symmetry import MIXED_CYCLES, ONE_CYCLE, Cycles

FINE_TUNING_RATE = 0.5  # of the recipe's
IMAGENET_RATE = 2e-4  # Adam's, which the tuned recipe uses on an ImageNet trunk
MAX_BATCH_PIXELS = 2**26
_FEWEST_CELLS = 3  # along the longer side of an input that is shrunk to fit


@dataclass(frozen=True)
class Plan:
    spec: ModelSpec
    crop_size: tuple[int, int]
    batch_size: int
    learning_rate: float
    turn_cycles: Cycles = ONE_CYCLE  # how the filters are tied, in a run that ties them
    inherits_ties: bool = False  # the model that it fine-tunes was tied so

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"spec": self.spec.to_json()}

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "Plan":
        values: dict[str, Any] = with_tuples(fields) | {"spec": ModelSpec.from_json(fields["spec"])}
        return cls(**values)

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
    settings: Settings,
    samples: Sequence[Sample],
    class_names: Sequence[str],
    parent: ModelSpec | None,
    replicas: int = 1,
    on_pieces: bool = False,
) -> Plan:
    """`parent` is the model that is being fine-tuned. With `on_pieces`, the samples are cut from scenes."""
    recipe = RECIPES[settings.recipe]

    def make_spec(name: str, input_size: tuple[int, int]) -> ModelSpec:
        spec = _make_spec(settings, samples, class_names, parent, name, input_size)
        return replace(spec, fixed_scale=settings.overhead or on_pieces, trained_on_pieces=on_pieces)

    asked = _architecture_name(settings, parent)
    name = asked or SIZES["default"].architectures[0]
    network = find_architecture(name)
    input_size = settings.input_size or _wanted_input_size(settings, samples, name)
    network.check_size(input_size)
    if budget := MemoryBudget(settings.ram_kb, settings.flash_kb):
        say("measuring what fits in TFLite Micro")
        sizes = [input_size] if settings.input_size or network.from_paper else _sizes_up_to(input_size)
        specs = [make_spec(name, input_size) for name in ([asked] if asked else FOR_MEMORY_BUDGETS)]
        name, input_size = fit_budget(specs, sizes, budget)

    spec = make_spec(name, input_size)
    crop_size = settings.crop_size or input_size
    if steps_are_strides(spec):
        crop_size = settings.crop_size or sizing.choose_crop_size(
            samples, input_size, spec.resize == "stretch"
        )
    network.check_size(crop_size)
    batch_size = settings.batch_size or replicas * math.ceil(recipe.batch_size / replicas)
    if batch_size * crop_size[0] * crop_size[1] > MAX_BATCH_PIXELS:
        raise InputError(f"a batch is over {MAX_BATCH_PIXELS:,} pixels: lower --batch_size or --crop_size")

    usual_rate = IMAGENET_RATE if network.imagenet and settings.recipe == "tuned" else recipe.learning_rate
    rate = settings.learning_rate or usual_rate * (FINE_TUNING_RATE if parent else 1)
    return Plan(spec, crop_size, batch_size, rate, ONE_CYCLE if network.from_paper else MIXED_CYCLES)


def _wanted_input_size(settings: Settings, samples: Sequence[Sample], name: str) -> tuple[int, int]:
    network = find_architecture(name)
    if network.from_paper:
        return network.default_input_size
    share = next((size.input_share for size in SIZES.values() if name in size.architectures), 1)
    # Given the RAM, that decides how far a small network's input shrinks.
    return sizing.choose_input_size(samples, 1 if settings.ram_kb else share)


def _sizes_up_to(largest: tuple[int, int]) -> list[tuple[int, int]]:
    """Inputs of about this shape, smallest first."""
    longest = max(largest) // sizing.STRIDE
    sizes = []
    for cells in range(min(_FEWEST_CELLS, longest), longest + 1):
        width, height = (max(2, round(side * cells / max(largest))) * sizing.STRIDE for side in largest)
        sizes.append((width, height))
    return sizes


def _make_spec(
    settings: Settings,
    samples: Sequence[Sample],
    class_names: Sequence[str],
    parent: ModelSpec | None,
    name: str,
    input_size: tuple[int, int],
) -> ModelSpec:
    recipe, network = RECIPES[settings.recipe], find_architecture(name)
    # The papers' input is square, and a letterbox would waste much of it.
    resize = "stretch" if settings.stretch or network.from_paper else recipe.resize
    stretched = resize == "stretch"
    if parent:
        anchors = [level.sizes for level in parent.levels]  # its offsets are measured from them
    elif network.from_paper:
        anchors = prior_sizes(input_size, len(network.strides))
    else:
        chosen = sizing.choose_anchor_sizes(samples, input_size, network.strides, stretched)
        anchors = [(size,) for size in chosen]
    # What is learnt on crops holds for a whole input only if the anchors keep their places.
    steps = network.strides if recipe.on_crops and not network.imagenet else [0] * len(anchors)
    pictures = sorted((sample.size for sample in samples), key=np.prod)
    return ModelSpec(
        architecture=name,
        class_names=tuple(class_names),
        input_size=input_size,
        # A built model gives the grids, and the steps that are 0 here.
        levels=tuple(
            AnchorLevel((0, 0), (step, step), sizes) for step, sizes in zip(steps, anchors, strict=True)
        ),
        resize=resize,
        score_activation=recipe.score_activation,
        nms_iou=recipe.nms_iou,
        box_voting=recipe.box_voting,
        median_picture_size=sizing.usual_picture_size(pictures, input_size, stretched),
        largest_picture_size=pictures[-1],
    )


def _architecture_name(settings: Settings, parent: ModelSpec | None) -> str | None:
    asked = {"--architecture": settings.architecture, "--init_from": parent and parent.architecture}
    names = {flag: name for flag, name in asked.items() if isinstance(name, str)}
    if settings.size and set(SIZES[settings.size].architectures).isdisjoint(names.values()):
        names = {"--size": SIZES[settings.size].architectures[0]} | names
    if len(set(names.values())) > 1:
        raise InputError(" but ".join(f"{flag} asks for {name}" for flag, name in names.items()))
    return next(iter(names.values()), None)
