"""A corpus in pieces, and the statistics of one piece.

The pieces and their order depend on the corpus alone, so a model never depends on the workers.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from vymova.acoustic.estimation import Occupancy
from vymova.acoustic.streams import score
from vymova.arrays import Doubles, Floats, Ints, ints, offsets_of
from vymova.automata.automaton import NON_EMITTING
from vymova.automata.forward_backward import forward_backward
from vymova.automata.product import Product, SplicedGraph, transitions_of
from vymova.features.spectrum import Spectrum
from vymova.jit import kernel
from vymova.language.pronunciations import Coded
from vymova.recognition.aligner import PAUSE_PENALTY
from vymova.search.transcript import transcript_graph
from vymova.training.units import Acoustics

Transcript = tuple[tuple[Coded, ...], ...]
_Item = TypeVar("_Item")
_Rows = TypeVar("_Rows", Floats, Ints)

_SHARD_FRAMES = 8000
_USUAL_SHARDS = 32
_BATCH_FRAMES = 2000

_BEAM = 300.0
_SMALLEST_SHARE = 0.01


@dataclass(frozen=True)
class Example:
    words: Transcript
    values: Floats
    noisy: tuple[Floats, ...] = ()
    """The sound's features with noise mixed in. They take the clean frames' posteriors."""
    voice: str = ""
    """Its speaker, if that is known."""
    spectrum: Spectrum | None = None


@dataclass(frozen=True)
class _Batch:
    """Recordings of one transcript, which share its graph."""

    words: Transcript
    product: Product
    first_frame: int
    cuts: Ints

    @cached_property  # in the first pass, where other threads' kernels run beside it
    def graph(self) -> tuple[SplicedGraph, Ints]:
        """The graph, whose states name positions in the list of its columns; and that list."""
        graph = transcript_graph(self.words, self.product, -PAUSE_PENALTY)
        named = graph.shape.columns
        columns = np.unique(named[named != NON_EMITTING])
        local = ints(np.where(named == NON_EMITTING, named, np.searchsorted(columns, named)))
        return SplicedGraph(graph.shape._replace(columns=local), graph.origins), columns


@dataclass(frozen=True)
class Shard:
    values: Floats
    noisy: tuple[Floats, ...]
    batches: list[_Batch]
    examples: list[Example]
    """Their values are parts of the shard's."""


@dataclass(frozen=True)
class Expectation:
    occupancy: Occupancy
    arc_counts: Doubles
    """For the arcs of the unit tables, one after another."""
    log_value: float
    frames: int
    """Of the recordings that had a path."""


def divide(examples: Iterable[Example]) -> list[list[Example]]:
    """Like transcripts together, in lists of about the same duration."""
    ordered = sorted(examples, key=lambda each: each.words)
    lengths = [len(each.values) for each in ordered]
    # A small corpus has smaller shards, so that it still keeps every worker busy.
    room = min(max(sum(lengths) // _USUAL_SHARDS, _BATCH_FRAMES), _SHARD_FRAMES)
    return list(_filled(ordered, lengths, room))


def make_shard(examples: list[Example], product: Product) -> Shard:
    batches, first_frame = [], 0
    for words, same in itertools.groupby(examples, lambda each: each.words):
        lengths = [len(each.values) for each in same]
        for part in _filled(lengths, lengths, _BATCH_FRAMES):
            batches.append(_Batch(words, product, first_frame, offsets_of(part)))
            first_frame += sum(part)
    noisy = tuple(map(np.concatenate, zip(*(each.noisy for each in examples), strict=True)))
    bare = [replace(each, noisy=()) for each in examples]
    return with_values(Shard(bare[0].values, noisy, batches, bare), [each.values for each in bare])


def with_values(shard: Shard, heard: Sequence[Floats]) -> Shard:
    """The same recordings with other features."""
    values = np.concatenate(heard)
    parts = zip(shard.examples, by_example(shard, values), strict=True)
    return replace(shard, values=values, examples=[replace(e, values=own) for e, own in parts])


def by_example(shard: Shard, rows: _Rows) -> list[_Rows]:
    bounds = offsets_of([len(each.values) for each in shard.examples]).tolist()
    return [rows[start:stop] for start, stop in itertools.pairwise(bounds)]


def with_product(shard: Shard, product: Product) -> Shard:
    return replace(shard, batches=[replace(each, product=product) for each in shard.batches])


def expect(shard: Shard, acoustics: Acoustics) -> Expectation:
    """Forward-backward on every recording, scoring only the columns that its transcript uses."""
    room = len(shard.values) * len(acoustics.streams) * round(1 / _SMALLEST_SHARE + 1)
    sparse = Occupancy(
        np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room, np.float32)
    )
    size, counts, log_values = 0, [], []
    transitions = transitions_of(acoustics.units)
    for batch in shard.batches:
        graph, columns = batch.graph
        values = shard.values[batch.first_frame : batch.first_frame + batch.cuts[-1]]
        scores = score(acoustics.streams, values, columns)
        automaton = graph.automaton(transitions)
        found = forward_backward(automaton, scores, cuts=batch.cuts, beam=_BEAM)
        size = _keep_large_shares(found.occupancy, batch.first_frame, columns, sparse, size)
        counts.append(found.arc_counts)
        log_values.append(found.log_values)
    origins = np.concatenate([batch.graph[0].origins for batch in shard.batches])
    taken = np.concatenate(counts).repeat(origins.shape[1])
    totals = np.concatenate(log_values)
    lengths = np.concatenate([batch.cuts[1:] - batch.cuts[:-1] for batch in shard.batches])
    return Expectation(
        Occupancy(
            sparse.frames[:size].copy(), sparse.columns[:size].copy(), sparse.shares[:size].copy()
        ),
        np.bincount(origins.ravel() + 1, taken, len(transitions))[1:].astype(np.float64),
        float(totals[np.isfinite(totals)].sum()),
        int(lengths[np.isfinite(totals)].sum()),
    )


def _filled(items: Sequence[_Item], sizes: Sequence[int], room: int) -> Iterator[list[_Item]]:
    part: list[_Item] = []
    used = 0
    for item, size in zip(items, sizes, strict=True):
        if part and used + size > room:
            yield part
            part, used = [], 0
        part.append(item)
        used += size
    if part:
        yield part


@kernel
def _keep_large_shares(
    table: Floats, first_frame: int, columns: Ints, sparse: Occupancy, size: int
) -> int:
    for frame in range(len(table)):
        for local in range(len(columns)):
            if table[frame, local] > _SMALLEST_SHARE:
                sparse.frames[size], sparse.columns[size] = first_frame + frame, columns[local]
                sparse.shares[size] = table[frame, local]
                size += 1
    return size
