"""Linear transforms of features that make them likelier under diagonal Gaussians.

After Gales: "Semi-tied covariance matrices for hidden Markov models", 1999 (MLLT), and "Maximum
likelihood linear transformations for HMM-based speech recognition", 1998 (fMLLR).
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from vymova.acoustic.estimation import Occupancy, expected_coefficients
from vymova.acoustic.mixtures import Mixtures
from vymova.arrays import Doubles, Floats, Ints
from vymova.jit import kernel, unsigned

_SWEEPS = 10
_ROTATION_ROUNDS = 8
_ROTATION_PRIOR_FRAMES = 40
_BLOCK = 512


class TransformSums(NamedTuple):
    """A transform W gains `frames × log det W + Σ (w · linear - w · quadratic · w / 2)` by rows."""

    frames: float
    linear: Doubles
    quadratic: Doubles

    def plus(self, other: TransformSums, share: float = 1.0) -> TransformSums:
        return TransformSums(
            self.frames + share * other.frames,
            self.linear + share * other.linear,
            self.quadratic + share * other.quadratic,
        )

    def best(self, start: Doubles | None = None) -> Doubles:
        """Features × (features, then any offset), found one row at a time."""
        size = len(self.linear)
        rows = np.eye(*self.linear.shape) if start is None else start.copy()
        cofactors = np.zeros(rows.shape)
        cofactors[:, :size] = np.linalg.inv(rows[:, :size]).T
        inverses = np.asarray(np.linalg.inv(self.quadratic), np.float64)
        free = np.einsum("ijk,ik->ij", inverses, self.linear)
        _sweep(float(self.frames), inverses, free, rows, cofactors, np.empty((2, rows.shape[1])))
        return rows


def voice_sums(
    mixtures: Mixtures, values: Floats, moved: Floats, occupancy: Occupancy
) -> TransformSums:
    """For a transform of `values`. Frames go to Gaussians as `moved`, the best so far, does."""
    size = values.shape[1]
    pulls = expected_coefficients(mixtures, moved, occupancy)
    used = np.flatnonzero(pulls[:, size])
    pulls, extended = pulls[used], np.pad(values[used], ((0, 0), (0, 1)), constant_values=1)
    first, second = np.tril_indices(size + 1)
    packed, pairs = np.zeros((size, len(first))), np.empty((_BLOCK, len(first)), np.float32)
    for at in range(0, len(used), _BLOCK):
        block = extended[at : at + _BLOCK]
        _pair_products(block, pairs)
        packed -= 2 * (pulls[at : at + _BLOCK, size : 2 * size].T @ pairs[: len(block)])
    quadratic = np.empty((size, size + 1, size + 1))
    quadratic[:, first, second] = quadratic[:, second, first] = packed
    linear = (pulls[:, :size].T @ extended).astype(np.float64)
    return TransformSums(float(occupancy.shares.sum(dtype=np.float64)), linear, quadratic)


def own_voice_sums(mixtures: Mixtures, shares: Doubles) -> TransformSums:
    """What one frame drawn from the mixtures themselves gives, which favours no transform.

    `shares` has each mixture's chance.
    """
    size = mixtures.means.shape[1]
    chances = mixtures.weights * shares.repeat(np.diff(mixtures.first_gaussian))
    means = np.pad(mixtures.means.astype(np.float64), ((0, 0), (0, 1)), constant_values=1)
    precisions = chances[:, None] / mixtures.variances
    quadratic = np.array([(means.T * each) @ means for each in precisions.T])
    quadratic[:, range(size), range(size)] += precisions.T @ mixtures.variances
    return TransformSums(float(chances.sum()), (precisions * means[:, :size]).T @ means, quadratic)


def best_rotation(values: Floats, states: Ints) -> Doubles:
    """The square transform under which each state's frames are least correlated."""
    size, counts = values.shape[1], np.bincount(states)
    groups = np.split(values[np.argsort(states, kind="stable")], np.cumsum(counts)[:-1])
    centred = (each - each.mean(axis=0) for each in groups if len(each))
    scatters, counts = np.array([each.T @ each for each in centred], np.float64), counts[counts > 0]
    # A state of few frames has directions of no spread at all, which would draw the rows.
    scatters += _ROTATION_PRIOR_FRAMES * (scatters.sum(axis=0) / counts.sum() + 1e-4 * np.eye(size))
    counts = counts + _ROTATION_PRIOR_FRAMES
    rows = np.eye(size)
    for _ in range(_ROTATION_ROUNDS):
        precisions = counts[:, None] / ((rows @ scatters) * rows).sum(axis=2)
        quadratic = np.tensordot(precisions.T, scatters, 1)
        rows = TransformSums(counts.sum(), np.zeros((size, size)), quadratic).best(rows)
    return rows


@kernel
def _pair_products(frames: Floats, pairs: Floats) -> None:
    for frame in range(len(frames)):
        values, row, at = frames[frame], pairs[frame], unsigned(0)
        for first in range(len(values)):
            value = values[first]
            for second in range(unsigned(first + 1)):
                row[at + second] = value * values[second]
            at += unsigned(first + 1)


@kernel
def _sweep(
    frames: float,
    inverses: Doubles,
    free: Doubles,
    rows: Doubles,
    cofactors: Doubles,
    work: Doubles,
) -> None:
    """`free` has the best rows if the determinant did not count; `cofactors` is over that."""
    size, width = rows.shape
    pull, old = work[0], work[1]
    for step in range(_SWEEPS * size):
        row = step % size
        square = linear = 0.0
        for first in range(width):
            total = 0.0
            for second in range(width):
                total += inverses[row, first, second] * cofactors[row, second]
            pull[first], old[first] = total, cofactors[row, first]
            square += total * old[first]
            linear += free[row, first] * old[first]
        # The root that keeps the determinant's sign.
        scale = (np.sqrt(linear * linear + 4 * square * frames) - linear) / (2 * square)
        for column in range(width):
            rows[row, column] = scale * pull[column] + free[row, column]
        growth = scale * square + linear
        for other in range(size):
            total = -1.0 if other == row else 0.0
            for column in range(width):
                total += rows[row, column] * cofactors[other, column]
            for column in range(width):
                cofactors[other, column] -= total / growth * old[column]
