"""Statistics of Gaussian mixtures, and the mixtures that follow from them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vymova.acoustic.mixtures import Mixtures, fast_exp, write_terms
from vymova.acoustic.streams import Stream
from vymova.arrays import NONE, Doubles, Floats, Ints, ints, offsets_of, owners
from vymova.jit import helper, kernel

_SMALLEST_SHARE = 1e-3
_STARVED_FRAMES = 3.0
_VARIANCE_FLOOR = 0.01
_VARIANCE_PRIOR_FRAMES = 10
_SPLIT_DEVIATIONS = 0.2


class Occupancy(NamedTuple):
    """A sparse frames × columns table: how much of each frame belongs to each column."""

    frames: Ints
    columns: Ints
    shares: Floats

    @classmethod
    def of(cls, states: Ints) -> Occupancy:
        """Each frame wholly in its state's column, or in none."""
        frames = ints(np.flatnonzero(states != NONE))
        return cls(frames, ints(states[frames]), np.ones(len(frames), np.float32))

    def states(self, frames: int) -> Ints:
        """The column that has most of each frame, of one stream."""
        found = np.full(frames, NONE, np.int32)
        order = np.argsort(self.shares, kind="stable")
        found[self.frames[order]] = self.columns[order]
        return found


def accumulate(streams: Sequence[Stream], values: Floats, occupancy: Occupancy) -> list[Floats]:
    """For each stream, Gaussians × terms: the sums of `[x, x², 1]` weighted by occupancy.

    A stream gets nothing from frames that are NaN, or that end before its features.
    """
    statistics, first_column = [], 0
    for stream in streams:
        coefficients = stream.mixtures.coefficients
        sums = np.zeros(coefficients.shape, np.float32)  # precise enough for one shard
        if stream.dimensions.max() < values.shape[1]:
            _accumulate(
                coefficients,
                stream.mixtures.first_gaussian,
                first_column,
                stream.dimensions,
                values,
                occupancy,
                np.empty(coefficients.shape[1], np.float32),
                np.empty(len(coefficients) + 3, np.float32),
                sums,
            )
        statistics.append(sums)
        first_column += len(stream.mixtures)
    return statistics


def expected_coefficients(mixtures: Mixtures, values: Floats, occupancy: Occupancy) -> Floats:
    """Frames × terms: the Gaussians' coefficients, weighted by their shares of each frame."""
    coefficients = mixtures.coefficients
    sums = np.zeros((len(values), coefficients.shape[1]), np.float32)
    _expect_coefficients(
        coefficients,
        mixtures.first_gaussian,
        ints(np.arange(values.shape[1])),
        values,
        occupancy,
        np.empty(coefficients.shape[1], np.float32),
        np.empty(len(coefficients) + 3, np.float32),
        sums,
    )
    return sums


def flat_mixtures(values: Floats, count: int) -> Mixtures:
    """So many single Gaussians, each with the mean and variance of all the frames."""
    sample = values[~np.isnan(values[:, 0])]
    return Mixtures(
        ints(np.arange(count + 1)),
        np.ones(count, np.float32),
        np.tile(sample.mean(axis=0), (count, 1)),
        np.tile(np.maximum(sample.var(axis=0), np.float32(1e-3)), (count, 1)),
    )


def reestimate(mixtures: Mixtures, sums: Doubles) -> Mixtures:
    """The mixtures that fit `sums`.

    Starved Gaussians are dropped, and a mixture with no frames keeps its values. Variances lean
    on the average variance, which matters only where a Gaussian has few frames.
    """
    size, starts = mixtures.means.shape[1], mixtures.first_gaussian[:-1]
    mixture = owners(mixtures.first_gaussian)
    counts = sums[:, 2 * size]
    divisors = np.maximum(counts, 1e-10)[:, None]
    means = sums[:, :size] / divisors
    scatter = np.maximum(sums[:, size : 2 * size] - divisors * means**2, 0.0)
    average = np.maximum(scatter.sum(axis=0) / divisors.sum(), 1e-4)
    variances = (scatter + _VARIANCE_PRIOR_FRAMES * average) / (divisors + _VARIANCE_PRIOR_FRAMES)
    variances = np.maximum(variances, _VARIANCE_FLOOR * average)

    largest = np.maximum.reduceat(counts, starts)[mixture]
    unheard = largest < _SMALLEST_SHARE
    keep = unheard | (counts >= np.minimum(largest, _STARVED_FRAMES))
    weights = np.where(unheard, mixtures.weights, counts) * keep
    weights /= np.add.reduceat(weights, starts)[mixture]
    return Mixtures(
        offsets_of(np.bincount(mixture[keep])),
        weights[keep].astype(np.float32),
        np.where(unheard[:, None], mixtures.means, means)[keep].astype(np.float32),
        np.where(unheard[:, None], mixtures.variances, variances)[keep].astype(np.float32),
    )


def moved_means(mixtures: Mixtures, sums: Doubles, prior_frames: float) -> Mixtures:
    """MAP: the means of `sums`, to which each old mean adds `prior_frames`."""
    size = mixtures.means.shape[1]
    means = (sums[:, :size] + prior_frames * mixtures.means) / (sums[:, [2 * size]] + prior_frames)
    return replace(mixtures, means=means.astype(np.float32))


def split(mixtures: Mixtures, sizes: Ints) -> Mixtures:
    """Split each mixture's heaviest Gaussians, at most once each, towards `sizes` Gaussians."""
    mixture = owners(mixtures.first_gaussian)
    rank = np.empty(len(mixture), np.int64)
    rank[np.lexsort((-mixtures.weights, mixture))] = (
        np.arange(len(mixture)) - mixtures.first_gaussian[mixture]
    )
    copies = 1 + (rank < (sizes - np.diff(mixtures.first_gaussian))[mixture])
    parent = np.repeat(np.arange(len(mixture)), copies)
    # Signs vary between features and splits, or all the means would end up on one line.
    signs = np.random.default_rng(len(mixture)).choice([-1.0, 1.0], mixtures.means.shape)
    shift = _SPLIT_DEVIATIONS * np.sqrt(mixtures.variances) * signs * (copies - 1)[:, None]
    side = np.where(np.diff(parent, prepend=-1), 1.0, -1.0)[:, None]
    return Mixtures(
        offsets_of(np.bincount(mixture[parent])),
        (mixtures.weights / copies)[parent].astype(np.float32),
        (mixtures.means[parent] + side * shift[parent]).astype(np.float32),
        mixtures.variances[parent],
    )


@kernel
def _accumulate(
    coefficients: Floats,
    first_gaussian: Ints,
    first_column: int,
    dimensions: Ints,
    values: Floats,
    occupancy: Occupancy,
    terms: Floats,
    densities: Floats,
    sums: Floats,
) -> None:
    expanded = -1
    for entry in range(len(occupancy.frames)):
        mixture = occupancy.columns[entry] - first_column
        if not 0 <= mixture < len(first_gaussian) - 1:
            continue
        if occupancy.frames[entry] != expanded:
            expanded = occupancy.frames[entry]
            write_terms(values[expanded], dimensions, terms)
        if np.isnan(terms[0]):  # the stream is missing here
            continue
        first, stop = first_gaussian[mixture], first_gaussian[mixture + 1]
        scale = occupancy.shares[entry] / _densities(coefficients[first:stop], terms, densities)
        for index in range(stop - first):
            share = scale * densities[index]
            if share > _SMALLEST_SHARE:
                row = sums[first + index]
                for term in range(len(terms)):
                    row[term] += share * terms[term]


@kernel
def _expect_coefficients(
    coefficients: Floats,
    first_gaussian: Ints,
    dimensions: Ints,
    values: Floats,
    occupancy: Occupancy,
    terms: Floats,
    densities: Floats,
    sums: Floats,
) -> None:
    for entry in range(len(occupancy.frames)):
        mixture, row = occupancy.columns[entry], sums[occupancy.frames[entry]]
        write_terms(values[occupancy.frames[entry]], dimensions, terms)
        own = coefficients[first_gaussian[mixture] : first_gaussian[mixture + 1]]
        scale = occupancy.shares[entry] / _densities(own, terms, densities)
        for index in range(len(own)):
            share = scale * densities[index]
            for term in range(len(terms)):
                row[term] += share * own[index, term]


@helper
def _densities(rows: Floats, terms: Floats, densities: Floats) -> np.float32:
    """Write each Gaussian's density over the largest one, and give their sum."""
    if len(rows) > 1:
        _log_densities(rows, terms, densities)
    else:
        densities[0] = 0.0
    peak = densities[0]
    for index in range(len(rows)):
        peak = densities[index] if densities[index] > peak else peak
    total = np.float32(0.0)
    for index in range(len(rows)):
        densities[index] = fast_exp(densities[index] - peak)
        total += densities[index]
    return total


@helper
def _log_densities(rows: Floats, terms: Floats, densities: Floats) -> None:
    """Four rows at a time, which share their loads. `densities` has room for three too many."""
    last = len(rows) - 1
    for at in range(0, last + 1, 4):
        a, b, c, d = (
            rows[at],
            rows[min(at + 1, last)],
            rows[min(at + 2, last)],
            rows[min(at + 3, last)],
        )
        sum_a = sum_b = sum_c = sum_d = np.float32(0.0)
        for term in range(len(terms)):
            sum_a += a[term] * terms[term]
            sum_b += b[term] * terms[term]
            sum_c += c[term] * terms[term]
            sum_d += d[term] * terms[term]
        densities[at], densities[at + 1], densities[at + 2], densities[at + 3] = (
            sum_a,
            sum_b,
            sum_c,
            sum_d,
        )
