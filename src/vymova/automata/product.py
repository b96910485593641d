"""Products of several streams' units, in the arrays that the kernels take.

`vymova.automata.algebra` has the definition. Here a state names one score column for each stream,
so the streams' mixtures are scored once each, however many states their product has.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from vymova.arrays import Doubles, Ints, ints, offsets_of
from vymova.automata import product_blocks as blocks
from vymova.automata.automaton import NON_EMITTING, Automaton, from_arcs
from vymova.automata.product_blocks import Block, Shape, bridge, unit_blocks
from vymova.automata.unit_table import UnitTable

LINK = -1


class Piece(NamedTuple):
    """A unit between two junctions. Paths run from junction 0 to the last one, by links."""

    source: int
    target: int
    automaton: int
    """Its number in the unit table, or `LINK` on the way from the start and to the end."""
    weight: float
    unit: int = LINK
    word: int = LINK
    """The word that it opens, if it does."""


@dataclass(frozen=True)
class SplicedGraph:
    """Copies of units' automata, joined into one."""

    shape: Automaton
    """Its weights lack the units' transitions, which change from pass to pass."""
    origins: Ints
    """Arcs × any number: the units' arcs that each arc stands for, padded with -1."""

    def automaton(self, transitions: Doubles) -> Automaton:
        """`transitions` comes from `transitions_of`."""
        copied = transitions.take(self.origins).sum(axis=1)
        return self.shape._replace(weights=self.shape.weights + copied)


@dataclass(frozen=True)
class ProductGraph(SplicedGraph):
    pieces: Ints
    """States × streams: the piece that each stream is in."""
    local: Ints
    """States × streams: each stream's state in its unit, from 1."""


def transitions_of(tables: Sequence[UnitTable]) -> Doubles:
    """The weights of all the streams' arcs, then a zero for the index -1."""
    return np.concatenate([*(each.automata.weights for each in tables), [0.0]])


@dataclass(frozen=True)
class Drift:
    """How far streams may move apart."""

    lag: int | None = 0
    """In states of the stream that has the most in that unit. `None` is no bound."""
    across: bool = False
    """Whether they may be in neighbouring units. Each unit still holds them all for a frame."""


class _Kind(NamedTuple):
    number: int
    """Stands for the shapes, which are slow to hash."""
    shapes: tuple[Shape, ...]
    blocks: tuple[Block, Block, Block]


class Product:
    """One unit table for each stream, alike but for the shapes of their automata."""

    def __init__(self, tables: Sequence[UnitTable], drift: Drift) -> None:
        lag = drift.lag
        self.tables, self.across = tuple(tables), drift.across and lag != 0 and len(tables) > 1
        widths = offsets_of([each.width for each in tables])
        states = offsets_of([len(each.automata.columns) for each in tables])
        arcs = offsets_of([len(each.automata.targets) for each in tables])
        entries = [each.first_state[:-1] for each in tables]
        self._columns = np.concatenate(
            [each.automata.columns[:, 0] + widths[at] for at, each in enumerate(tables)]
        )
        self._first_state = np.column_stack(entries) + states[:-1]
        self._first_arc = arcs[:-1] + np.column_stack(
            [each.automata.first_arc[entry] for each, entry in zip(tables, entries, strict=True)]
        )
        self._lag = lag
        self._bridges: dict[tuple[int, int], Block] = {}

    def table(self, transitions: Doubles) -> UnitTable:
        """Each unit as the product of its streams, which enter and leave it together."""
        first = self.tables[0]
        if len(self.tables) == 1:
            return first._replace(automata=first.automata._replace(weights=transitions[:-1]))
        return first.with_automata([each.automaton(transitions) for each in self._units])

    @cached_property
    def _units(self) -> list[ProductGraph]:
        return [
            self.graph([Piece(0, 1, LINK, 0), Piece(1, 2, index, 0), Piece(2, 3, LINK, 0)])
            for index in range(len(self._kinds))
        ]

    @cached_property
    def _kinds(self) -> list[_Kind]:
        """For each automaton. Those of one shape share theirs."""
        known: dict[tuple[Shape, ...], _Kind] = {}
        units = list(zip(*map(_shapes, self.tables), strict=True))
        for shapes in dict.fromkeys(units):
            known[shapes] = _Kind(len(known), shapes, unit_blocks(shapes, self._lag))
        return [known[each] for each in units]

    def _bridge(self, first: _Kind, second: _Kind) -> Block:
        if (key := (first.number, second.number)) not in self._bridges:
            self._bridges[key] = bridge(first.shapes, second.shapes, self._lag, self.across)
        return self._bridges[key]

    def graph(self, pieces: Sequence[Piece]) -> ProductGraph:
        """All paths through `pieces`, with no states that do not emit but the two ends."""
        parts, pairs, weights = self._parts(pieces)
        automata = ints([each.automaton for each in pieces])[pairs]
        sizes = [len(each.states) for each in parts]
        own = offsets_of(sizes) + 1
        # A piece's core is the first of its blocks.
        owners, first_block = np.unique(pairs[:, 0], return_index=True)
        core = np.zeros(len(pieces), np.int32)
        core[owners] = own[first_block]
        bases = np.column_stack(
            np.broadcast_arrays(core[pairs[:, 0]], own[:-1], core[pairs[:, 1]], 0, own[-1])
        )

        states = np.concatenate([each.states for each in parts])
        block = np.repeat(np.arange(len(parts)), sizes)[:, None]
        second, local = states[:, 0], states[:, 1]
        entries = self._first_state[automata[block, second], np.arange(len(self.tables))]
        columns, in_piece, local = (
            _with_ends(each)
            for each in (self._columns[entries + local], pairs[block, second], local)
        )

        arcs = np.concatenate([each.arcs for each in parts])
        of = np.repeat(np.arange(len(parts)), [len(each.arcs) for each in parts])
        sources = bases[of, arcs[:, blocks.SOURCE_AT]] + arcs[:, blocks.SOURCE]
        targets = bases[of, arcs[:, blocks.TARGET_AT]] + arcs[:, blocks.TARGET]
        copied = arcs[:, blocks.ORIGINS :]
        offsets = self._first_arc[automata].reshape(len(parts), -1)[of]
        origins = np.where(copied == blocks.NO_ARC, copied, copied + offsets)
        costs = weights[of] * (arcs[:, blocks.SOURCE_AT] != blocks.OWN)
        order = np.argsort(sources, kind="stable")
        shape = from_arcs(columns, sources[order], targets[order], costs[order])
        return ProductGraph(shape, ints(origins[order]), in_piece, local)

    def _parts(self, pieces: Sequence[Piece]) -> tuple[list[Block], Ints, Doubles]:
        """Blocks in an order that keeps live states close; their two pieces; what they cost."""
        leaving, opening = defaultdict(list), {}
        for index, each in enumerate(pieces):
            if each.source == 0:
                opening[each.target] = each.weight
            else:
                leaving[each.source].append((index, each))
        found: list[tuple[Block, tuple[int, int], float]] = []
        for index, each in enumerate(pieces):
            if each.automaton == LINK:
                continue
            kind, alone = self._kinds[each.automaton], (index, index)
            start, core, end = kind.blocks
            found.append((core, alone, 0.0))
            if each.source in opening:
                found.append((start, alone, opening[each.source] + each.weight))
            for number, after in leaving[each.target]:
                if after.automaton == LINK:
                    found.append((end, alone, after.weight))
                else:
                    joint = self._bridge(kind, self._kinds[after.automaton])
                    found.append((joint, (index, number), after.weight))
        parts, pairs, weights = zip(*found, strict=True)
        return list(parts), ints(pairs), np.array(weights, np.float64)


def _with_ends(rows: Ints) -> Ints:
    ends = np.full((1, rows.shape[1]), NON_EMITTING)
    return ints(np.concatenate((ends, rows, ends)))


def _shapes(table: UnitTable) -> list[Shape]:
    return [
        Shape(tuple(each.sources.tolist()), tuple(each.targets.tolist()), len(each.columns) - 2)
        for each in table.separate()
    ]
