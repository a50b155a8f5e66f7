"""A recipe is a loss with its matcher, an augmentation, an optimizer and a schedule."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

from ssd7_ffam_tf.training.crops import Crops
from ssd7_ffam_tf.training.losses import Loss, aligned_loss, multibox_loss
from ssd7_ffam_tf.training.optimizers import Muon, Optimizer, Sgd, Tensors
from ssd7_ffam_tf.training.pipeline import Augmentation
from ssd7_ffam_tf.training.ssd_augmentation import SsdAugmentation

Schedule = Callable[[int, int], float]  # step and steps to a share of the learning rate
Augmenter = Callable[[tuple[int, int], bool, bool], Augmentation]  # from size, any orientation and mirror
WARM_UP_STEPS = 50


def flat_then_linear(step: int, steps: int) -> float:
    return min(1.0, (step + 1) / WARM_UP_STEPS, (1 - step / steps) / 0.7)


def two_drops(step: int, steps: int) -> float:
    """The paper's tenths at 80,000 and 100,000 of 120,000 steps."""
    return 0.1 ** ((step * 3 >= steps * 2) + (step * 6 >= steps * 5))


@dataclass(frozen=True)
class Recipe:
    loss: Loss
    score_activation: Literal["sigmoid", "softmax"]
    nms_iou: float
    box_voting: bool
    resize: Literal["letterbox", "stretch"]
    augmentation: Augmenter
    last_augmentation: Augmenter  # for the end of float training, and for quantization-aware training
    on_crops: bool  # small crops with rare classes favoured, or whole pictures drawn evenly
    picture_detail: float  # pictures are held this much larger than the model sees them, so crops stay sharp
    optimizer: Callable[[Tensors], Optimizer]
    schedule: Schedule
    learning_rate: float
    batch_size: int
    low_precision: bool  # may compute in bfloat16
    averaged_share: float  # the weight average spans this share of the steps so far


RECIPES = {
    "tuned": Recipe(
        loss=aligned_loss,
        score_activation="sigmoid",
        nms_iou=0.5,
        box_voting=True,
        resize="letterbox",
        augmentation=Crops,
        last_augmentation=partial(Crops, mosaic=0, zoom=1.15, stretch=1.2, colour=0.1),
        on_crops=True,
        picture_detail=1.5,
        optimizer=Muon,
        schedule=flat_then_linear,
        learning_rate=8e-3,
        batch_size=16,
        low_precision=True,
        averaged_share=0.1,
    ),
    "paper": Recipe(
        loss=multibox_loss,
        score_activation="softmax",
        nms_iou=0.45,
        box_voting=False,
        resize="stretch",
        augmentation=SsdAugmentation,
        last_augmentation=SsdAugmentation,
        on_crops=False,
        picture_detail=3.0,
        optimizer=Sgd,
        schedule=two_drops,
        learning_rate=1e-3,
        batch_size=32,
        low_precision=False,
        averaged_share=0.0,
    ),
}
