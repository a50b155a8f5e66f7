"""The papers' equations, written again in NumPy."""

import itertools
from functools import partial

import cv2
import numpy as np
import pytest

from ssd7_ffam_tf.backend import keras, tf
from ssd7_ffam_tf.models import attention, fusion
from ssd7_ffam_tf.models.blocks import Blocks
from ssd7_ffam_tf.models.priors import prior_sizes
from ssd7_ffam_tf.models.weights import fold_batch_norm, named_variables, set_weights
from ssd7_ffam_tf.runtime.spec import AnchorLevel
from ssd7_ffam_tf.training.losses import multibox_loss
from ssd7_ffam_tf.training.matching import match_priors
from ssd7_ffam_tf.training.pipeline import Batch


def noise(*shapes):
    random = np.random.default_rng(0)
    return [random.normal(size=shape).astype(np.float32) for shape in shapes]


def run(part, maps, weights=None):
    """What `part` makes of `maps`, and its weights: those given, or random ones."""
    entries = [keras.Input(features.shape) for features in maps]
    model = keras.Model(entries, part(entries))
    random = np.random.default_rng(1)
    weights = weights or {
        name: random.uniform(*((0.5, 1.5) if "variance" in name else (-0.4, 0.4)), variable.shape)
        for name, variable in named_variables(model).items()
    }
    outputs = set_weights(model, weights)([features[None] for features in maps])
    return [output.numpy()[0] for output in tf.nest.flatten(outputs)], weights


def assert_maps_equal(got, wanted):
    for one, other in zip(got, wanted, strict=True):
        np.testing.assert_allclose(one, other, rtol=1e-4, atol=1e-4)


def sigmoid(values):
    return 1 / (1 + np.exp(-values))


def convolve(features, weights, name):
    kernel = weights[f"{name}/kernel"]
    border = [(len(kernel) // 2,) * 2] * 2 + [(0, 0)]
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(features, border), kernel.shape[:2], (0, 1))
    return np.einsum("yxiab,abio->yxo", windows, kernel) + weights.get(f"{name}/bias", 0)


def normalise(features, weights, name):
    gamma, beta, mean, variance = (
        weights[f"{name}_norm/{part}"] for part in ("gamma", "beta", "moving_mean", "moving_variance")
    )
    return (features - mean) / np.sqrt(variance + 1e-3) * gamma + beta


def bilinear(features, like):
    return cv2.resize(features, like.shape[1::-1], interpolation=cv2.INTER_LINEAR)


def perceptron(vector, weights):
    hidden = np.maximum(convolve(vector[None, None], weights, "a_channel_squeeze"), 0)
    return convolve(hidden, weights, "a_channel_expand")


def test_attention_follows_equations_1_to_5():
    (features,) = noise((5, 6, 16))
    got, weights = run(lambda maps: attention.channel_and_spatial(maps[0], "a"), [features])
    assert weights["a_channel_squeeze/kernel"].shape == (1, 1, 16, 2)
    weights["a_channel_expand/bias"] /= 2  # we add it once; equation 1 adds it twice

    logits = perceptron(features.mean((0, 1)), weights) + perceptron(features.max((0, 1)), weights)
    by_channel = features * sigmoid(logits)
    pooled = np.dstack([by_channel.mean(2), by_channel.max(2)])
    assert weights["a_spatial_conv/kernel"].shape == (7, 7, 2, 1)
    by_place = by_channel * sigmoid(convolve(pooled, weights, "a_spatial_conv"))
    assert_maps_equal(got, [np.maximum(features + by_place, 0)])


def test_squeeze_and_excitation_weighs_channels_by_their_means():
    (features,) = noise((5, 6, 64))
    got, weights = run(lambda maps: attention.squeeze_and_excite(maps[0], "a"), [features])
    assert weights["a_channel_squeeze/kernel"].shape == (1, 1, 64, 4)
    assert_maps_equal(got, [features * sigmoid(perceptron(features.mean((0, 1)), weights))])


@pytest.mark.parametrize(("chained", "sides"), [(True, (9, 4, 2)), (False, (9, 5, 2))])
def test_the_first_papers_fusion(chained, sides):
    maps = noise(*((side, side, channels) for side, channels in zip(sides, (6, 5, 4), strict=True)))
    got, weights = run(lambda maps: fusion.transposed(Blocks(), maps, True, None, chained), maps)

    def block(features, name):
        return normalise(convolve(features, weights, name), weights, name)

    wanted = list(maps)
    for level in (1, 0):
        name, deeper = f"fusion{level}", (wanted if chained else maps)[level + 1]
        doubled = np.einsum("yxi,aboi->yaxbo", deeper, weights[f"{name}_up/kernel"])
        doubled = doubled.reshape(2 * len(deeper), 2 * len(deeper), -1) + weights[f"{name}_up/bias"]
        side = max(len(doubled), sides[level])
        summed = np.zeros((side, side, doubled.shape[-1]))
        for term in (doubled, block(maps[level], f"{name}_lateral")):
            summed[: len(term), : len(term)] += term
        wanted[level] = block(np.maximum(summed, 0), f"{name}_smooth")
    assert_maps_equal(got, wanted)


def test_fpssd7s_fusion():
    maps = noise((9, 7, 6), (4, 3, 5), (2, 1, 4))
    got, weights = run(lambda maps: fusion.pyramid(Blocks(), maps), maps)
    wanted = list(maps)
    for level in (1, 0):
        deeper = bilinear(convolve(wanted[level + 1], weights, f"fusion{level}_match"), maps[level])
        wanted[level] = convolve(maps[level] + deeper, weights, f"fusion{level}_smooth")
    assert_maps_equal(got, wanted)


def test_the_second_papers_fusion_folded_or_not():
    maps = noise((9, 7, 6), (5, 4, 5), (3, 2, 4))
    got, weights = run(lambda maps: fusion.concatenated(Blocks(), maps), maps)

    def joined(level):
        deeper = normalise(bilinear(maps[level + 1], maps[level]), weights, f"fusion{level}_scale")
        return np.dstack([maps[level], np.maximum(deeper, 0)])

    wanted = [joined(0), joined(1), maps[2]]
    assert_maps_equal(got, wanted)
    folded, _ = run(lambda maps: fusion.concatenated(Blocks(True), maps), maps, fold_batch_norm(weights))
    assert_maps_equal(folded, wanted)


def overlap(first, second):
    shared = np.prod(np.clip(np.minimum(first[2:], second[2:]) - np.maximum(first[:2], second[:2]), 0, None))
    return shared / (np.prod(first[2:] - first[:2]) + np.prod(second[2:] - second[:2]) - shared)


def matched(priors, boxes):
    """Equation 7 and its two rules: each positive prior's box."""
    overlaps = np.array([[overlap(prior, box) for box in boxes] for prior in priors])
    owners = {prior: row.argmax() for prior, row in enumerate(overlaps) if row.max() > 0.5}
    for _ in boxes:  # the closest pair that is left, as in SSD's code
        prior, box = np.unravel_index(overlaps.argmax(), overlaps.shape)
        owners[prior], overlaps[prior], overlaps[:, box] = box, -1, -1
    return owners


def summed_loss(priors, boxes, classes, logits, offsets):
    """Equations 9 to 12 for one picture. Offsets are y, x, height and width, scaled as in SSD's code."""
    owners = matched(priors, boxes)
    entropy = -np.log(np.exp(logits) / np.exp(logits).sum(1, keepdims=True))
    negatives = sorted(
        (entropy[prior, 0] for prior in range(len(priors)) if prior not in owners), reverse=True
    )
    total = sum(negatives[: 3 * len(owners)])
    for prior, box in owners.items():
        (start, end), (box_start, box_end) = (
            each.reshape(2, 2)[:, ::-1] for each in (priors[prior], boxes[box])
        )
        shift = (box_start + box_end - start - end) / 2 / (end - start)
        error = np.abs(
            offsets[prior] - [*(shift / 0.1), *(np.log((box_end - box_start) / (end - start)) / 0.2)]
        )
        total += entropy[prior, classes[box] + 1] + np.where(error < 1, error**2 / 2, error - 0.5).sum()
    return total


@pytest.mark.parametrize("seed", range(3))
def test_matching_and_loss_follow_equations_7_to_12(seed):
    random = np.random.default_rng(seed)
    levels, priors = [], []
    for cells, sizes in zip((9, 5, 2, 1), prior_sizes((300, 300), 4), strict=True):
        levels.append(AnchorLevel((cells, cells), (300 / cells,) * 2, sizes))
        for row, column, size in itertools.product(range(cells), range(cells), np.array(sizes)):
            centre = (np.array([column, row]) + 0.5) * 300 / cells
            priors.append(np.concatenate([centre - size / 2, centre + size / 2]))
    # Boxes near priors, and a thin one that only the first rule can match.
    boxes = (random.choice(priors, (2, 4), replace=False) + random.uniform(-6, 6, (2, 4, 4))).astype(
        np.float32
    )
    boxes[:, 0] = (110, 141, 194, 153)
    classes = random.integers(0, 3, (2, 4), np.int32)
    logits, offsets = random.normal(size=(2, 2, len(priors), 4)).astype(np.float32)
    pixels = np.zeros((2, 1, 1, 3), np.uint8)
    batch = Batch(*map(tf.constant, (pixels, boxes.reshape(-1, 4), classes.ravel(), [0] * 4 + [1] * 4)))

    wanted = {
        picture * len(priors) + prior: picture * 4 + box
        for picture in range(2)
        for prior, box in matched(priors, boxes[picture]).items()
    }
    assert len(wanted) > len(batch.boxes)  # the second rule is at work too
    matches = match_priors(levels, batch)
    assert dict(zip(matches.rows.numpy(), matches.box_ids.numpy(), strict=True)) == wanted
    traced = tf.function(partial(multibox_loss, levels), autograph=False)  # as the trainer runs it
    total, positives = traced(batch, logits, offsets)
    wanted_total = sum(
        summed_loss(priors, *parts) for parts in zip(boxes, classes, logits, offsets, strict=True)
    )
    assert (total.numpy(), positives.numpy()) == pytest.approx((wanted_total, len(wanted)), rel=1e-5)
