"""Diagonal Gaussian mixtures, scored as one matrix product over `[x, x², 1]`."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vymova.arrays import Doubles, Floats, Ints
from vymova.jit import helper, kernel, unsigned

_LANES = 8
_PRODUCT_SIZE = 1 << 18  # floats; one block's Gaussians × frames should stay in the cache


@dataclass(frozen=True)
class Mixtures:
    """One mixture for each score column of a stream."""

    first_gaussian: Ints
    """Offsets of each mixture's Gaussians."""
    weights: Floats
    means: Floats
    variances: Floats

    def __len__(self) -> int:
        return len(self.first_gaussian) - 1

    @cached_property
    def coefficients(self) -> Floats:
        """Gaussians × terms: a row times a frame's terms is the weighted log density."""
        means, variances = self.means.astype(np.float64), self.variances.astype(np.float64)
        size = means.shape[1]
        rows = np.zeros((len(means), -(-(2 * size + 1) // _LANES) * _LANES), np.float32)
        rows[:, :size] = means / variances
        rows[:, size : 2 * size] = -0.5 / variances
        constant = (np.log(2 * np.pi * variances) + means**2 / variances).sum(axis=1)
        rows[:, 2 * size] = np.log(self.weights) - 0.5 * constant
        return rows

    @cached_property
    def usual_scores(self) -> Doubles:
        """About the mean log density that each mixture gives its own frames."""
        spread = np.log(2 * np.pi * np.e * self.variances.astype(np.float64)).sum(axis=1)
        each = self.weights * (np.log(self.weights) - 0.5 * spread)
        return np.add.reduceat(each, self.first_gaussian[:-1])

    @property
    def deviations(self) -> Floats:
        """Of each feature, within an average Gaussian."""
        return np.sqrt(self.weights @ self.variances / np.float32(len(self)))

    def chosen(self, columns: Ints, first_column: int) -> tuple[Floats, Ints]:
        """The coefficients and offsets for those of the ascending `columns` that are ours."""
        rows, offsets = np.empty_like(self.coefficients), np.empty(len(columns) + 1, np.int32)
        count = _gather(
            self.coefficients, self.first_gaussian, columns, first_column, rows, offsets
        )
        return rows[: offsets[count]], offsets[: count + 1]


def score_mixtures(
    coefficients: Floats,
    first_gaussian: Ints,
    values: Floats,
    dimensions: Ints,
    weight: float,
    scores: Floats,
    first_column: int,
) -> None:
    """Write weighted log densities of `values[:, dimensions]` into `scores[:, first_column:]`.

    A missing frame, which is NaN, scores 0 in every column.
    """
    if not (len(coefficients) and len(values)):
        return
    blocks = -(-len(values) // max(128, _PRODUCT_SIZE // len(coefficients)))
    step = -(-len(values) // blocks)
    for start in range(0, len(values), step):
        block = values[start : start + step]
        terms = np.empty((-(-len(block) // _LANES) * _LANES, coefficients.shape[1]), np.float32)
        _expand(block, dimensions, terms)
        densities = coefficients @ terms.T
        rows = np.empty((2, len(terms)), np.float32)
        _sum_gaussians(
            densities, first_gaussian, weight, rows, scores[start : start + step], first_column
        )


@helper
def write_terms(frame: Floats, dimensions: Ints, terms: Floats) -> None:
    size = len(dimensions)
    for index in range(size):
        value = frame[unsigned(dimensions[index])]
        terms[index], terms[unsigned(size + index)] = value, value * value
    for index in range(2 * size, len(terms)):
        terms[unsigned(index)] = 1.0


@helper
def fast_exp(value: np.float32) -> np.float32:
    """`exp` for values of at most 0, within 1e-5, in a form that vectorises."""
    x = (value if value > np.float32(-20) else np.float32(-20)) * np.float32(1 / 32)
    y = np.float32(1 / 6) + x * np.float32(1 / 24)
    y = np.float32(1) + x * (np.float32(1) + x * (np.float32(1 / 2) + x * y))
    for _ in range(5):
        y *= y
    return y


@helper
def _fast_log(value: np.float32) -> np.float32:
    """`log` for values from 1 to 256, within 1e-4, in a form that vectorises."""
    root = np.sqrt(np.sqrt(np.sqrt(value)))
    z = (root - np.float32(1)) / (root + np.float32(1))
    y = np.float32(1 / 3) + z * z * (np.float32(1 / 5) + z * z * np.float32(1 / 7))
    return np.float32(np.float32(16) * z * (np.float32(1) + z * z * y))


@kernel
def _gather(
    source: Floats, first_gaussian: Ints, columns: Ints, first: int, rows: Floats, offsets: Ints
) -> int:
    size = offsets[0] = 0
    for index in range(len(columns)):
        mixture = columns[index] - first
        if mixture >= len(first_gaussian) - 1:
            return index
        for gaussian in range(first_gaussian[mixture], first_gaussian[mixture + 1]):
            for term in range(source.shape[1]):
                rows[size, term] = source[gaussian, term]
            size += 1
        offsets[index + 1] = size
    return len(columns)


@kernel
def _expand(values: Floats, dimensions: Ints, terms: Floats) -> None:
    for row in range(len(terms)):
        write_terms(values[min(row, len(values) - 1)], dimensions, terms[row])


@kernel
def _sum_gaussians(
    densities: Floats,
    first_gaussian: Ints,
    weight: float,
    rows: Floats,
    scores: Floats,
    first_column: int,
) -> None:
    """Log-sum-exp over each mixture's rows of `densities`, many frames at once."""
    peak, total = rows[0], rows[1]
    for mixture in range(len(first_gaussian) - 1):
        first, stop = first_gaussian[mixture], first_gaussian[mixture + 1]
        for frame in range(len(peak)):
            peak[frame], total[frame] = densities[first, frame], 0.0
        for gaussian in range(first + 1, stop):
            row = densities[gaussian]
            for frame in range(len(peak)):
                peak[frame] = row[frame] if row[frame] > peak[frame] else peak[frame]
        if stop - first > 1:
            for gaussian in range(first, stop):
                row = densities[gaussian]
                for frame in range(len(peak)):
                    total[frame] += fast_exp(row[frame] - peak[frame])
            for frame in range(len(peak)):
                peak[frame] += _fast_log(total[frame])
        column = unsigned(first_column + mixture)
        for frame in range(len(scores)):
            scores[frame, column] = 0.0 if np.isnan(peak[frame]) else weight * peak[frame]
