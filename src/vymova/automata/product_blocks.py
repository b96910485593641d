"""The parts that products of units are built from. They depend on shapes alone.

A *core* is the product of one unit's automata, one for each stream. A *bridge* has the states in
which some streams have gone on to the next unit, and the arcs between the two cores.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from vymova.arrays import Doubles, Ints, ints, members, offsets_of, owners
from vymova.errors import VymovaError

NO_ARC = -1
# Where an arc's end lies: the first unit's core, the block itself, or the second unit's core.
EARLIER, OWN, LATER, START, END = range(5)
SOURCE_AT, SOURCE, TARGET_AT, TARGET, ORIGINS = range(5)

_MOST_ARCS = 100_000
_FAR = 1e9
_ROUNDING = 1e-6


class Shape(NamedTuple):
    """One stream's automaton for a unit, with no weights. Only its ends do not emit."""

    sources: tuple[int, ...]
    targets: tuple[int, ...]
    size: int
    """The emitting states, numbered from 1."""


class Block(NamedTuple):
    states: Ints
    """States × 2 × streams: whether the stream is in the second unit, and its state there."""
    arcs: Ints
    """Arcs × fields. From `ORIGINS` on: each stream's arc in the first unit, then in the second."""


class _Chain(NamedTuple):
    """One stream through one unit or two."""

    second: Ints
    local: Ints
    low: Doubles
    """A state covers the progress from `low` to `high`, in states of the finest stream."""
    high: Doubles
    first_arc: Ints
    targets: Ints
    origins: Ints


def unit_blocks(shapes: tuple[Shape, ...], lag: int | None) -> tuple[Block, Block, Block]:
    """The arcs from the start into a unit, its core, and the arcs from it to the end."""
    whole = _product([_chain(each, None, _finest(shapes), 0) for each in shapes], lag)
    arcs, last = whole.arcs, len(whole.states) - 1
    opens, closes = arcs[:, SOURCE] == 0, arcs[:, TARGET] == last
    arcs[:, SOURCE_AT], arcs[:, TARGET_AT] = START * opens, END * closes
    arcs[:, SOURCE], arcs[:, TARGET] = (
        (arcs[:, SOURCE] - 1) * ~opens,
        (arcs[:, TARGET] - 1) * ~closes,
    )
    return (
        Block(whole.states[:0], arcs[opens]),
        Block(whole.states[1:-1], arcs[~opens & ~closes]),
        Block(whole.states[:0], arcs[closes]),
    )


def bridge(
    first: tuple[Shape, ...], second: tuple[Shape, ...], lag: int | None, across: bool
) -> Block:
    """From one unit to the next. Without `across`, all streams cross in one step."""
    sizes = _finest(first), _finest(second)
    whole = _product([_chain(a, b, *sizes) for a, b in zip(first, second, strict=True)], lag)
    gone = whole.states[:, 0]
    part = np.where(gone.all(axis=1), LATER, np.where(gone.any(axis=1), OWN, EARLIER))
    part[[0, -1]] = START, END
    number = np.zeros(len(part), np.int32)
    for each in (EARLIER, OWN, LATER):
        number[part == each] = np.arange(np.count_nonzero(part == each))
    arcs = whole.arcs
    source, target = part[arcs[:, SOURCE]], part[arcs[:, TARGET]]
    arcs[:, SOURCE_AT], arcs[:, TARGET_AT] = source, target
    arcs[:, [SOURCE, TARGET]] = number[arcs[:, [SOURCE, TARGET]]]
    own = (part == OWN) & across
    kept = (source == EARLIER) & (target == LATER)
    if across:
        kept |= ((source == OWN) | (target == OWN)) & (target != END)
    return Block(whole.states[own], arcs[kept])


def _finest(shapes: tuple[Shape, ...]) -> int:
    return max(each.size for each in shapes)


def _chain(first: Shape, second: Shape | None, first_span: int, second_span: int) -> _Chain:
    arcs = [(a, b, arc, NO_ARC) for arc, (a, b) in enumerate(zip(*first[:2], strict=True))]
    bounds = np.linspace(0, first_span, first.size + 1)
    local = list(range(first.size + 1))
    if second:
        size = first.size
        onward = [(a, b, arc) for arc, (a, b) in enumerate(zip(*second[:2], strict=True))]
        exits = [each for each in arcs if each[1] > size]
        arcs = [each for each in arcs if each[1] <= size]
        arcs += [(a, size + b, out, arc) for a, _, out, _ in exits for c, b, arc in onward if not c]
        arcs += [(size + a, size + b, NO_ARC, arc) for a, b, arc in onward if a]
        bounds = np.append(bounds, first_span + np.linspace(0, second_span, second.size + 1)[1:])
        local += range(1, second.size + 1)
    table = ints(sorted(arcs))
    return _Chain(
        ints(np.arange(len(local) + 1) > first.size),
        ints([*local, 0]),
        # The ends lie so far off that they only ever pair with each other.
        np.concatenate(([-_FAR], bounds[:-1], [_FAR])),
        np.concatenate(([1 - _FAR], bounds[1:], [_FAR + 1])),
        offsets_of(np.bincount(table[:, 0], minlength=len(local) + 1)),
        table[:, 1],
        table[:, 2:],
    )


def _check_size(arcs: int) -> None:
    if arcs > _MOST_ARCS:
        cause = f"a product of units would have over {_MOST_ARCS:,} arcs"
        raise VymovaError("the streams", cause, "Give a smaller lag, or fewer states or streams")


def _product(chains: list[_Chain], lag: int | None) -> Block:
    """States in the order of their tuples, so that a core is numbered alike in every block."""
    reach = (_FAR / 2 if lag is None else lag) - _ROUNDING
    tuples = np.zeros((1, 0), np.int64)
    furthest, hindmost = np.full(1, -np.inf), np.full(1, np.inf)
    for each in chains:
        lows, highs = np.maximum.outer(furthest, each.low), np.minimum.outer(hindmost, each.high)
        old, new = np.nonzero(lows - highs < reach)
        _check_size(len(old))
        tuples = np.column_stack((tuples[old], new))
        furthest, hindmost = lows[old, new], highs[old, new]

    sources = np.arange(len(tuples))
    keys, wanted = np.zeros((2, len(tuples)), np.int64)
    origins: Ints = np.zeros((len(tuples), 2, 0), np.int32)
    for stream, each in enumerate(chains):
        keys = keys * len(each.low) + tuples[:, stream]
        taken, first = members(each.first_arc, ints(tuples[sources, stream]))
        wanted = wanted[owners(first)] * len(each.low) + each.targets[taken]
        allowed = np.isin(wanted, keys)
        parent, taken, wanted = owners(first)[allowed], taken[allowed], wanted[allowed]
        sources = sources[parent]
        _check_size(len(sources))
        origins = np.dstack((origins[parent], each.origins[taken]))

    unset = np.zeros_like(sources)
    fields = unset, sources, unset, np.searchsorted(keys, wanted), origins.reshape(len(sources), -1)
    states = [
        np.column_stack((each.second[at], each.local[at]))
        for each, at in zip(chains, tuples.T, strict=True)
    ]
    return Block(ints(np.dstack(states)), ints(np.column_stack(fields)))
