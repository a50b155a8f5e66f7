"""A basis in which a picture's faint detail weighs as much as its broad colours.

The first convolution starts and learns in it. Its kernel stays an ordinary one, so inference pays nothing.
"""

import numpy as np

from ssd7_ffam_tf.models.blocks import normalise

STEM = "conv1/kernel"
# Detail fainter than this variance is mostly noise, and boosting it would coarsen the int8 kernel.
FAINTEST = 3e-4


def whitening_basis(pixels: np.ndarray, side: int, turns: int) -> np.ndarray:
    """A symmetric matrix that decorrelates the `side` x `side` patches of [pictures, height, width, 3]."""
    windows = np.lib.stride_tricks.sliding_window_view(normalise(pixels).numpy(), (side, side, 3), (1, 2, 3))
    patches = windows[:, ::7, ::7].reshape(-1, side, side, 3)
    patches = np.concatenate([np.rot90(patches, turn, (1, 2)) for turn in range(turns)])
    variances, directions = np.linalg.eigh(np.cov(patches.reshape(len(patches), -1).T))
    return (0.1 * directions / np.sqrt(variances + FAINTEST) @ directions.T).astype(np.float32)
