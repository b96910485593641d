"""N-gram models of any symbols, as back-off automata, and their estimation."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from vymova.arrays import NONE, Array, Doubles, Floats, Ints, ints, offsets_of
from vymova.jit import helper, kernel, unsigned

START, EMPTY = 0, 1
"""The states of a sentence's start, to which no arc returns, and of no context at all."""

BOUNDARY = 0
"""In an n-gram, the sentence's start if it stands first, and its end if it stands last."""

IMPLIED = np.inf
"""In a tree, the weight of an n-gram that is there only because longer ones start with it."""

MAX_ORDER = 9

_PLAIN_DISCOUNTS = np.array([0, 0.5, 1, 1.5])
_MOST_FOR_UNKNOWN = 0.9


class Ngrams(NamedTuple):
    """A state is a context. Weights are natural logs, and symbols count from 1."""

    first_arc: Ints
    """Offsets of each state's arcs, which are sorted by symbol. `EMPTY` has every symbol."""
    words: Ints
    targets: Ints
    weights: Floats
    final: Floats
    """The log probability that the sentence ends in each state, back-off included."""
    backoff_targets: Ints
    """`NONE` for `EMPTY` alone. Any other is `EMPTY` or has a lower number than its source."""
    backoff_weights: Floats


class Tree(NamedTuple):
    """N-grams as nodes, shortest first and then sorted. Node 0 is the root, and 1 `BOUNDARY`."""

    first_child: Ints
    """Offsets of the children of the root, the unigrams and all nodes below the top order."""
    symbols: Ints
    weights: Floats
    backoffs: Floats
    """For the same nodes as `first_child`."""


@helper
def position(symbols: Ints, low: int, high: int, symbol: int) -> int:
    """Where `symbol` stands in a sorted stretch of `symbols`, or `NONE`."""
    if low < low + symbol <= high and symbols[unsigned(low + symbol - 1)] == symbol:
        return low + symbol - 1  # as in a state that has every symbol
    size = high - low
    while size > 1:
        half = size >> 1
        low += half if symbols[unsigned(low + half)] <= symbol else 0
        size -= half
    return low if size and symbols[unsigned(low)] == symbol else NONE


@helper
def step(ngrams: Ngrams, state: int, symbol: int) -> tuple[int, float]:
    """The next state and the symbol's log probability; `NONE` and minus infinity if it has none."""
    weight = np.float64(0)
    while state != NONE:
        arc = position(ngrams.words, ngrams.first_arc[state], ngrams.first_arc[state + 1], symbol)
        if arc != NONE:
            return ngrams.targets[arc], weight + ngrams.weights[arc]
        weight += ngrams.backoff_weights[state]
        state = ngrams.backoff_targets[state]
    return np.int32(NONE), -np.inf  # type: ignore[return-value]


def typed(arrays: Mapping[str, Array], name: str, kind: type, dimensions: int = 1) -> Array:
    if name not in arrays or arrays[name].dtype != kind or arrays[name].ndim != dimensions:
        raise ValueError(f"its array '{name}' is missing or of another type")
    return arrays[name]


def checked(arrays: Mapping[str, Array], count: int) -> Ngrams:
    """A stored model of `count` symbols. Raises ValueError unless kernels can trust it."""
    ngrams = Ngrams._make(
        typed(arrays, name, np.float32 if name.endswith(("weights", "final")) else np.int32)
        for name in Ngrams._fields
    )
    first, words, targets, weights, final, backoff_targets, backoff_weights = ngrams
    states = len(final)
    if not (
        len(first) - 1 == states == len(backoff_targets) == len(backoff_weights) > EMPTY
        and len(words) == len(targets) == len(weights) == first[-1]
        and first[0] == 0
        and (first[:-1] <= first[1:]).all()
        and first[EMPTY + 1] - first[EMPTY] == count
    ):
        raise ValueError("the sizes of its arrays disagree")
    rising = np.ones(len(words) + 1, bool)
    np.greater(words[1:], words[:-1], out=rising[1:-1])
    rising[first] = True
    if not (rising.all() and _within(words, 1, count) and _within(targets, EMPTY, states - 1)):
        raise ValueError("its arcs are out of order or out of range")
    later = backoff_targets[EMPTY + 1 :]
    if (
        backoff_targets[: EMPTY + 1].tolist() != [EMPTY, NONE]
        or not _within(later, EMPTY, states)
        or (later >= np.arange(EMPTY + 1, states, dtype=np.int32)).any()
    ):
        raise ValueError("its back-offs do not lead to shorter contexts")
    if not all(np.isfinite(each).all() for each in (weights, final, backoff_weights)):
        raise ValueError("some of its weights are not numbers")
    return ngrams


def _within(values: Ints, low: int, high: int) -> bool:
    return bool(values.min(initial=low) >= low and values.max(initial=high) <= high)


def automaton_of(tree: Tree) -> Ngrams:
    """A node becomes a state if what follows it differs from what follows its suffix."""
    first = tree.first_child
    kept = (first[1:] > first[:-1]) | (tree.backoffs != 0)
    kept &= tree.symbols[: len(kept)] != BOUNDARY
    kept[:2] = True
    states = np.where(kept, np.cumsum(kept, dtype=np.int32) - 1, NONE)
    states[:2] = EMPTY, START
    count, arcs = np.count_nonzero(kept), np.count_nonzero(tree.symbols)
    ngrams = Ngrams(
        np.zeros(count + 1, np.int32),
        np.empty(arcs, np.int32),
        np.empty(arcs, np.int32),
        np.empty(arcs, np.float32),
        np.empty(count, np.float32),
        np.full(count, EMPTY, np.int32),
        np.zeros(count, np.float32),
    )
    ngrams.backoff_targets[EMPTY] = NONE
    ngrams.first_arc[EMPTY] = np.count_nonzero(tree.symbols[first[1] : first[2]])
    _link(tree, states, ngrams)
    return ngrams


@kernel
def _link(tree: Tree, states: Ints, ngrams: Ngrams) -> None:
    """Shorter contexts come first, so `step` meets only finished states."""
    for node in range(len(states)):
        state = states[node]
        if state == NONE:
            continue
        shorter, backoff = ngrams.backoff_targets[state], tree.backoffs[node]
        ngrams.backoff_weights[state] = backoff
        if shorter != NONE:
            ngrams.final[state] = backoff + ngrams.final[shorter]
        arc = ngrams.first_arc[state]
        for child in range(tree.first_child[node], tree.first_child[node + 1]):
            symbol, weight = tree.symbols[child], tree.weights[child]
            if symbol == BOUNDARY:
                ngrams.final[state] = weight
                continue
            target, lower = step(ngrams, shorter, symbol)
            target = max(target, EMPTY)
            if child < len(states) and states[child] != NONE:
                ngrams.backoff_targets[states[child]] = target
                target = states[child]
            ngrams.words[arc], ngrams.targets[arc] = symbol, target
            ngrams.weights[arc] = backoff + lower if weight == IMPLIED else weight
            arc += 1
        ngrams.first_arc[state + 1] = arc


class _Level(NamedTuple):
    """The sorted n-grams of one order. Parents and suffixes are numbers in the order below."""

    parents: Array
    symbols: Array
    suffixes: Array
    counts: Array


def estimate(
    symbols: Ints,
    first: Ints,
    order: int,
    *,
    count: int = 0,
    unknown: int | None = None,
    extra_discount: float = 0,
) -> Ngrams:
    """Interpolated modified Kneser-Ney (Chen and Goodman, 1998), of sentences with offsets `first`.

    Every symbol up to `count`, or up to the highest one seen, gets a probability. `unknown` also
    gets the Good-Turing chance of a new symbol, out of what the unigrams' discounts set free.
    `extra_discount` moves the discounts this share of the way to the whole of a count up to 3.
    """
    count = max(count, unknown or 0, int(symbols.max(initial=0)))
    levels = list(_levels(np.insert(symbols, first, BOUNDARY), order, count + 1))
    singletons = max(np.count_nonzero(levels[0].counts[1:] == 1), 1)
    lower: Doubles = np.array([1 / (count + 1)])
    weights, backoffs, sizes = [np.zeros(1)], [], []
    for index, level in enumerate(levels):
        counts = level.counts
        if index + 1 < order:
            # Nothing comes before a sentence's start, so n-grams that open one keep their counts.
            contexts = np.bincount(levels[index + 1].suffixes, minlength=len(counts))
            counts = np.where(contexts > 0, contexts, counts)
        discounts = (1 - extra_discount) * _discounts(counts) + extra_discount * np.arange(4)
        taken = discounts[np.minimum(counts, 3)]
        totals = np.bincount(level.parents, counts, len(lower))
        freed = np.bincount(level.parents, taken, len(lower))
        freed, totals = np.where(totals > 0, freed, 1.0), np.maximum(totals, 1)
        lower = lower[level.suffixes]
        if index == 0 and unknown is not None:
            share = min(singletons / freed[0], _MOST_FOR_UNKNOWN)
            lower[:] = (1 - share) / count
            lower[unknown] = share
        lower = (counts - taken + freed[level.parents] * lower) / totals[level.parents]
        weights.append(np.log(lower))
        backoffs.append(np.log(freed / totals))
        sizes.append(np.bincount(level.parents, minlength=len(totals)))
    backoffs[0][:] = 0
    if order == 1:
        backoffs.append(np.zeros(count + 1))
        sizes.append(np.zeros(count + 1, int))
    return automaton_of(
        Tree(
            offsets_of(np.concatenate(sizes)) + 1,
            ints(np.concatenate([[BOUNDARY], *(level.symbols for level in levels)])),
            np.concatenate(weights, dtype=np.float32),
            np.concatenate(backoffs, dtype=np.float32),
        )
    )


def _levels(text: Ints, order: int, width: int) -> Iterator[_Level]:
    """`text` has one `BOUNDARY` before, between and after its sentences."""
    root = np.zeros(width, np.int32)
    yield _Level(root, np.arange(width), root, np.bincount(text[1:], minlength=width))
    numbers = text.copy()  # of the latest order's n-gram that ends at each place
    ends = np.arange(1, len(text))
    for _ in range(1, order):
        keys = numbers[ends - 1].astype(np.int64) * width + text[ends]
        keys, found, counts = np.unique(keys, return_inverse=True, return_counts=True)
        suffixes = np.empty(len(keys), np.int32)
        suffixes[found] = numbers[ends]
        numbers[ends] = found
        yield _Level(ints(keys // width), ints(keys % width), suffixes, ints(counts))
        ends = ends[text[ends] != BOUNDARY] + 1


def _discounts(counts: Array) -> Doubles:
    """What is taken from a count of 0, 1, 2 or more. Too few n-grams give no sound estimate."""
    having = np.bincount(np.minimum(counts, 5), minlength=5)[1:5]
    if not having.all():
        return _PLAIN_DISCOUNTS
    ranks = np.arange(1, 4)
    found = ranks - (ranks + 1) * having[0] / (having[0] + 2 * having[1]) * having[1:] / having[:-1]
    return np.append(0, found) if (found > 0).all() else _PLAIN_DISCOUNTS
