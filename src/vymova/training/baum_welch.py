"""Embedded Baum-Welch: map over the shards, sum their statistics, update."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from vymova.acoustic.estimation import Occupancy, accumulate, reestimate, split
from vymova.acoustic.streams import Stream
from vymova.acoustic.topology import pooled_counts, reestimate_transitions
from vymova.arrays import Doubles, Floats, Ints, ints
from vymova.automata.unit_table import UnitTable
from vymova.parallel import Executor
from vymova.training.shards import (
    Example,
    Expectation,
    Shard,
    by_example,
    divide,
    expect,
    make_shard,
    with_product,
    with_values,
)
from vymova.training.units import Acoustics

_FRAMES_PER_GAUSSIAN = 20
_GROWTH_POWER = 0.5
_GROWTH_SCALE = 0.7


class BaumWelch:
    """Holds the acoustics as they improve, and the latest posteriors.

    It replaces what it holds and changes nothing in place, so a shallow copy can go its own way.
    """

    def __init__(self, acoustics: Acoustics, examples: Iterable[Example], run: Executor) -> None:
        self.acoustics = acoustics
        self.log_likelihoods: list[float] = []
        self.share_with_a_path = 1.0
        """Of the frames, in the last full pass."""
        self._run = run
        self._shards: list[Shard] = []
        self._occupancies: list[Occupancy] = []
        self._heard: list[float] = []
        self.add(examples)

    def reshape(self, acoustics: Acoustics) -> None:
        """Go on with units of other shapes, from the next full pass on."""
        self.acoustics, product = acoustics, acoustics.product
        self._shards = [with_product(each, product) for each in self._shards]

    def add(self, examples: Iterable[Example]) -> None:
        """Train on these too, from the next full pass on."""
        product = self.acoustics.product
        more = self._run(lambda part: make_shard(part, product), divide(examples))
        self._shards = [*self._shards, *more]

    def aligned(self) -> list[tuple[Shard, Occupancy]]:
        """Each shard with its posteriors from the last full pass."""
        return list(zip(self._shards, self._occupancies, strict=True))

    @property
    def examples(self) -> list[Example]:
        """In the order of the shards."""
        return [each for shard in self._shards for each in shard.examples]

    def labelled(self) -> list[tuple[Example, Ints]]:
        """Each example of one stream, with its frames' likeliest states in the last full pass."""
        states = (by_example(each, own.states(len(each.values))) for each, own in self.aligned())
        return list(zip(self.examples, itertools.chain.from_iterable(states), strict=True))

    def relabel(self, states: Iterable[Ints]) -> None:
        """Take these for the last full pass's posteriors. They are in the order of `examples`."""
        rest = iter(states)
        self._occupancies = [
            Occupancy.of(np.concatenate([next(rest) for _ in each.examples]))
            for each in self._shards
        ]

    def rehear(self, values: Iterable[Floats]) -> None:
        """Go on with other features for the frames of `examples`."""
        rest = iter(values)
        self._shards = [with_values(e, [next(rest) for _ in e.examples]) for e in self._shards]

    def sums(self) -> list[Doubles]:
        """Each stream's statistics under the last full pass's posteriors."""
        streams = self.acoustics.streams
        return self._total(self._run(lambda pair: _statistics(streams, *pair), self.aligned()))

    def counts(self) -> Doubles:
        """Each column's frames in the last full pass."""
        width = sum(len(each.mixtures) for each in self.acoustics.streams)
        each = [np.bincount(e.columns, e.shares, width) for e in self._occupancies]
        return np.sum(each, axis=0, dtype=np.float64)  # type: ignore[no-any-return]

    def align(self) -> None:
        """New posteriors, from which nothing is estimated yet."""
        acoustics = self.acoustics
        self._occupancies = list(self._run(lambda e: expect(e, acoustics).occupancy, self._shards))

    def full_pass(self) -> None:
        """Re-estimate everything from new posteriors."""
        acoustics = self.acoustics

        def gather(shard: Shard) -> tuple[Expectation, list[Floats]]:
            found = expect(shard, acoustics)
            return found, _statistics(acoustics.streams, shard, found.occupancy)

        expectations = []

        def statistics() -> Iterable[list[Floats]]:
            for found, sums in self._run(gather, self._shards):
                expectations.append(found)
                yield sums

        self._update_mixtures(self._total(statistics()))
        self._occupancies = [each.occupancy for each in expectations]
        frames = sum(each.frames for each in expectations)
        self.share_with_a_path = frames / sum(len(each.values) for each in self._shards)
        total = sum(each.log_value for each in expectations)
        self.log_likelihoods = [*self.log_likelihoods, total / max(frames, 1)]
        counts = np.sum([each.arc_counts for each in expectations], axis=0)
        stops = np.cumsum([len(each.automata.targets) for each in acoustics.units])
        units = tuple(
            _with_transitions(table, own)
            for table, own in zip(acoustics.units, np.split(counts, stops[:-1]), strict=True)
        )
        self.acoustics = replace(self.acoustics, units=units)

    def mixture_pass(self) -> None:
        """Re-estimate the mixtures under the last full pass's posteriors, which is cheap."""
        self._update_mixtures(self.sums())

    def grow(self, most: Sequence[int]) -> bool:
        """Up to twice the Gaussians, as far as each state's frames support. False if none do."""
        frames = self.counts()
        streams, first, grown = [], 0, False
        for stream, limit, heard in zip(self.acoustics.streams, most, self._heard, strict=True):
            old = stream.mixtures
            own = frames[first : first + len(old)]
            own = own * round(heard / max(own.sum(), 1), 1)  # noisy copies, less missing frames
            supported = np.minimum(own / _FRAMES_PER_GAUSSIAN, _GROWTH_SCALE * own**_GROWTH_POWER)
            new = split(old, ints(np.clip(supported, 1, limit)))
            streams.append(replace(stream, mixtures=new))
            first, grown = first + len(old), grown or len(new.weights) > len(old.weights)
        self.acoustics = replace(self.acoustics, streams=tuple(streams))
        return grown

    def _total(self, statistics: Iterable[list[Floats]]) -> list[Doubles]:
        totals = [np.zeros(each.mixtures.coefficients.shape) for each in self.acoustics.streams]
        for shard_sums in statistics:
            for total, sums in zip(totals, shard_sums, strict=True):
                total += sums
        return totals

    def _update_mixtures(self, totals: list[Doubles]) -> None:
        streams = self.acoustics.streams
        self._heard = [
            total[:, 2 * len(each.dimensions)].sum()
            for each, total in zip(streams, totals, strict=True)
        ]
        updated = tuple(
            replace(each, mixtures=reestimate(each.mixtures, total))
            for each, total in zip(streams, totals, strict=True)
        )
        self.acoustics = replace(self.acoustics, streams=updated)


def _with_transitions(table: UnitTable, counts: Doubles) -> UnitTable:
    counts = pooled_counts(table.automata, counts) if table.has_contexts else counts
    return table._replace(automata=reestimate_transitions(table.automata, counts))


def _statistics(streams: Sequence[Stream], shard: Shard, occupancy: Occupancy) -> list[Floats]:
    sums = accumulate(streams, shard.values, occupancy)
    for copy in shard.noisy:
        for total, more in zip(sums, accumulate(streams, copy, occupancy), strict=True):
            total += more
    return sums
