"""Products of streams' units against the algebra, and against every combination of paths."""

import functools
import itertools
import math
import operator
from fractions import Fraction

import numpy as np
import pytest
from as_algebra import as_algebra
from every_drift import answer, widths
from every_path import Language, Machine
from random_graphs import as_automaton, as_table, by_number, random_pronunciations, random_streams

from vymova.acoustic import topology
from vymova.arrays import ints
from vymova.automata import LOG, TROPICAL
from vymova.automata.forward_backward import forward_backward
from vymova.automata.product import Drift, Product, transitions_of
from vymova.automata.unit_table import unit_table
from vymova.errors import VymovaError
from vymova.language.pronunciations import Coded, flatten
from vymova.language.word_automaton import word_loop
from vymova.search import best_path as best_path_module
from vymova.search.best_path import best_path
from vymova.search.graph import Costs
from vymova.search.pieces import sentence_pieces
from vymova.search.stream_paths import ProductSearch
from vymova.search.transcript import transcript_graph

LAGS = [0, 1, 2, None]
WIDE = 1e6


def close(expected):
    return pytest.approx(expected, rel=1e-4, abs=1e-4)


def noise(rng, frames, width):
    return rng.normal(-3, 2, (frames, width)).astype(np.float32)


def one_unit(shape, size):
    automaton = shape(ints(np.arange(size))[:, None])
    return unit_table([automaton], ints(np.zeros((1, 1, 1, 4))))


def within(lag, sizes):
    """Whether states, each standing for its share of a unit, are within the lag of each other."""

    def keep(states):
        pairs = list(zip(states, sizes, strict=True))
        furthest = max(Fraction(state - 1, size) for state, size in pairs)
        hindmost = min(Fraction(state, size) for state, size in pairs)
        return lag is None or (furthest - hindmost) * max(sizes) < lag

    return keep


CHAIN, BACK = topology.left_to_right, topology.pause
SKIPS = functools.partial(topology.left_to_right, skips=True)


@pytest.mark.parametrize("lag", LAGS)
@pytest.mark.parametrize(
    "shapes",
    [
        [(CHAIN, 6), (CHAIN, 6)],
        [(SKIPS, 7), (CHAIN, 3)],
        [(BACK, 5), (SKIPS, 6)],
        [(CHAIN, 1), (BACK, 4)],
        [(SKIPS, 5), (BACK, 3), (CHAIN, 4)],
    ],
    ids=lambda shapes: "x".join(str(size) for _, size in shapes),
)
def test_a_product_unit_is_the_algebras_product(shapes, lag):
    tables, sizes = [one_unit(*each) for each in shapes], [size for _, size in shapes]
    table = Product(tables, Drift(lag)).table(transitions_of(tables))
    (unit,) = table.separate()
    scores = noise(np.random.default_rng(0), 9, sum(sizes))
    heard = list(zip(*np.split(scores, np.cumsum(sizes)[:-1], axis=1), strict=True))

    def defined(semiring):
        factors = (as_algebra(each.automata, semiring) for each in tables)
        return functools.reduce(operator.mul, factors).restricted(within(lag, sizes))

    assert math.isfinite(total := defined(LOG).total_value(heard))
    assert forward_backward(unit, scores).log_values[0] == close(total)
    assert best_path(unit, [scores], WIDE).score == close(defined(TROPICAL).total_value(heard))
    assert len(unit.columns) - 2 == len(defined(LOG).states)
    assert table.width == sum(sizes)


@pytest.mark.parametrize(("lag", "states"), [(0, 6), (1, 16), (2, 24), (5, 36), (None, 36)])
def test_the_lag_counts_the_states_between_equal_streams(lag, states):
    tables = [one_unit(CHAIN, 6)] * 2
    (unit,) = Product(tables, Drift(lag)).table(transitions_of(tables)).separate()
    assert len(unit.columns) - 2 == states


def test_a_product_too_large_to_build_is_refused():
    tables = [one_unit(CHAIN, 30)] * 4
    with pytest.raises(VymovaError, match="smaller lag"):
        Product(tables, Drift(None)).table(transitions_of(tables))


def check_sums(graph, tables, scores, expected):
    found = forward_backward(graph.automaton(transitions_of(tables)), scores)
    assert found.log_values[0] == close(expected.total)
    assert found.occupancy == close(expected.occupancy)
    arcs, _ = copied = np.nonzero(graph.origins >= 0)
    by_origin = np.bincount(graph.origins[copied], found.arc_counts[arcs], len(expected.counts))
    assert by_origin == close(expected.counts)


@pytest.mark.parametrize("across", [False, True], ids=["within", "across"])
@pytest.mark.parametrize("lag", LAGS)
@pytest.mark.parametrize("count", [2, 3])
def test_a_transcript_holds_every_allowed_combination_of_paths(count, lag, across):
    possible = 0
    for seed in range(8):
        rng = np.random.default_rng(seed)
        streams, pause = random_streams(rng, count, context=seed % 2), -rng.uniform(0, 2)
        words = [random_pronunciations(rng) for _ in range(1 + (seed % 4 == 3))]
        arcs = [(at, at + 1, at + 1, 0.0) for at in range(len(words))]
        arcs += [(at, 0, at, pause) for at in range(len(words) + 1)]
        language = Language(arcs, {len(words): 0.0}, dict(enumerate([[((0,), 0.0)], *words])))
        scores = noise(rng, 8 - count, sum(widths(streams)))
        expected = answer(language, streams, scores, lag, across)

        tables = [as_table(each) for each in streams]
        coded = [[Coded(*each) for each in word] for word in words]
        graph = transcript_graph(coded, Product(tables, Drift(lag, across)), pause)
        check_sums(graph, tables, scores, expected)
        path = best_path(graph.automaton(transitions_of(tables)), [scores], WIDE)
        assert (path and path.score) == (close(*expected.best.values()) if expected.best else None)
        possible += bool(expected.best)
    assert possible >= 3


@pytest.mark.parametrize("across", [False, True], ids=["within", "across"])
@pytest.mark.parametrize("lag", LAGS)
@pytest.mark.parametrize("count", [2, 3])
def test_a_word_loop_gives_each_streams_own_times(count, lag, across):
    """Word 1 is a single unit, so where it repeats a piece follows itself."""
    repeated = apart = 0
    for seed in range(6):
        rng = np.random.default_rng(seed)
        streams, weights = random_streams(rng, count), rng.uniform([2, 0], [4, 2]) * count
        words = [[((1,), 0.0)], [((2, 3), 0.0)]]
        arcs = [(0, 0, 0, 0.0), (0, 1, 0, weights[0]), (0, 2, 0, weights[1])]
        language = Language(arcs, {0: 0.0}, dict(enumerate([[((0,), 0.0)], *words])))
        scores = noise(rng, 7 - count, sum(widths(streams)))
        expected = answer(language, streams, scores, lag, across)

        tables = [as_table(each) for each in streams]
        said = flatten([Coded(*each) for each in word] for word in words)
        pieces = sentence_pieces(
            word_loop(by_number(weights)), said, Costs(1.0, 0.0, 0.0), tables[0]
        )
        product = Product(tables, Drift(lag, across))
        check_sums(product.graph(pieces), tables, scores, expected)
        path = ProductSearch(product, pieces, transitions_of(tables)).best([scores].copy, WIDE)
        sentence = max(expected.best, key=expected.best.get)
        assert path.score == close(expected.best[sentence]), seed
        assert path.bounds.tolist() in expected.bounds, seed
        for stream in range(count):
            assert tuple(each.label for each in path.best_words(stream)) == sentence, seed
        repeated += (1, 1) in itertools.pairwise(sentence)
        apart += any(each[0] != each[1] for each in expected.bounds)
    assert repeated
    assert bool(apart) == (across and lag != 0)


@pytest.mark.parametrize("block", [700, 60_000])
def test_a_long_best_path_outlives_the_tidying_of_its_trace(block, monkeypatch):
    """Any state may follow any other at no cost, so each frame's best is on the best path."""
    arcs = [(a, b, 0.0) for a in range(6) for b in range(1, 7) if (a, b) != (0, 6)]
    automaton = as_automaton(Machine(((), *((each,) for each in range(5)), ()), tuple(arcs)))
    scores, sizes = noise(np.random.default_rng(0), 60_000, 5), []
    with_room = best_path_module.with_room

    def watched(trace, live):
        sizes.append(len(trace.scores))
        return with_room(trace, live)

    monkeypatch.setattr(best_path_module, "with_room", watched)
    path = best_path(automaton, np.split(scores, range(block, len(scores), block)), WIDE)
    assert 1 < len(set(sizes)) < len(sizes), "it must both collect and enlarge"
    assert path.score == pytest.approx(scores.max(axis=1).sum(dtype=float))
    np.testing.assert_array_equal(automaton.targets[path.arcs] - 1, scores.argmax(axis=1))
    np.testing.assert_array_equal(
        automaton.sources[path.arcs[1:]], automaton.targets[path.arcs[:-1]]
    )


def test_a_beam_drops_the_path_that_falls_behind_it():
    arcs = (0, 1, 0.0), (0, 2, 0.0), (1, 1, 0.0), (1, 3, 0.0), (2, 2, 0.0), (2, 3, 0.0)
    automaton = as_automaton(Machine(((), (0,), (1,), ()), arcs))
    scores = np.float32([[0, -10], [-30, 0]])
    assert best_path(automaton, [scores], 11).score == -10
    assert best_path(automaton, [scores], 9).score == -30
    assert best_path(automaton, [], 9) is None
