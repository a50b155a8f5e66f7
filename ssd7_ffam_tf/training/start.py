"""A float model's first weights, and the optimizer that goes with them."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from ssd7_ffam_tf.backend import keras
from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.models.assembly import steps_are_strides
from ssd7_ffam_tf.models.catalogue import find_architecture
from ssd7_ffam_tf.models.trunk_weights import load_trunk
from ssd7_ffam_tf.models.weights import named_variables
from ssd7_ffam_tf.training.fine_tuning import inherit, load_parent
from ssd7_ffam_tf.training.optimizers import Adam, Muon, Optimizer, Tensors
from ssd7_ffam_tf.training.pipeline import Batches
from ssd7_ffam_tf.training.plan import Plan
from ssd7_ffam_tf.training.recipes import RECIPES
from ssd7_ffam_tf.training.settings import Settings
from ssd7_ffam_tf.training.symmetry import TURNS, Tied, tie
from ssd7_ffam_tf.training.whitening import STEM, whitening_basis

FRESH_CROPS = 50  # of one picture in one orientation, before a network starts to learn it by heart
_WHITENING_CROPS, _WHITENING_SIDE = 96, 192


def start(
    model: keras.Model, plan: Plan, settings: Settings, batches: Batches, resuming: bool
) -> Callable[[Tensors], Optimizer]:
    """Set `model`'s first weights, and give what makes its optimizer."""
    spec = plan.spec
    if settings.init_from and settings.trunk_weights:
        raise InputError("--init_from and --trunk_weights both set the first weights; give one")
    if settings.init_from and not resuming:
        inherit(model, spec, load_parent(settings.init_from))
    elif not resuming:
        load_trunk(model, settings.trunk_weights)
    optimizer = RECIPES[settings.recipe].optimizer
    if optimizer is Muon and find_architecture(spec.architecture).imagenet:
        optimizer = Adam  # Muon and whitening are for small trunks that start from nothing
    if optimizer is not Muon:
        if settings.weight_decay is not None:
            raise InputError("--weight_decay is for the tuned recipe on a network without an ImageNet trunk")
        return optimizer

    variables = named_variables(model)
    from_scratch = not settings.init_from
    # Anchors that are spread over the input do not turn with their features.
    can_turn = steps_are_strides(spec) or not find_architecture(spec.architecture).from_paper
    tied = settings.overhead and (from_scratch or plan.inherits_ties) and can_turn
    if tied:
        tie(variables, plan.turn_cycles)
    stem = variables[STEM]
    steps = range(math.ceil(_WHITENING_CROPS / batches.batch_size))
    corners = [batches.make(step).pixels[:, :_WHITENING_SIDE, :_WHITENING_SIDE].copy() for step in steps]
    pixels = np.concatenate(corners)[:_WHITENING_CROPS]
    basis = whitening_basis(pixels, stem.shape[0], TURNS if tied else 1)
    if from_scratch:
        stem.assign((basis @ stem.numpy().reshape(len(basis), -1)).reshape(stem.shape))
    fresh_crops = FRESH_CROPS * len(batches.pool) * (TURNS if settings.overhead else 1)
    muon = partial(Muon, bases={STEM: basis}, fresh_steps=fresh_crops / batches.batch_size)
    if settings.weight_decay is not None:
        muon = partial(muon, decay=settings.weight_decay, fresh_steps=math.inf)
    return partial(Tied, muon, plan.turn_cycles) if tied else muon
