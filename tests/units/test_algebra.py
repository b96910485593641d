"""The laws of the algebra, and the kernels against it."""

import functools
import itertools
import math
import operator
import re
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from as_algebra import as_algebra, as_arrays
from every_path import log_sum, paths
from hypothesis import given, settings
from hypothesis import strategies as st
from random_graphs import as_automaton, random_machine, random_scores, random_unit

from vymova.automata import (
    BOOLEAN,
    COUNTING,
    LOG,
    PROBABILITY,
    TROPICAL,
    Semiring,
    WeightedAutomaton,
)
from vymova.automata.forward_backward import forward_backward
from vymova.automata.unit_table import unit_table
from vymova.automata.viterbi import viterbi
from vymova.language.pronunciations import Coded, flatten
from vymova.language.word_automaton import word_chain
from vymova.search.decoder import Decoder
from vymova.search.graph import Costs, Graph, searchable
from vymova.search.lexicon_tree import lexicon_tree
from vymova.search.paths import Pruning

FRACTIONS = Semiring(Fraction(0), Fraction(1), operator.add, operator.mul, "fractions")
LOGS = [-0.3, -1.1, -2.9, 0.0, 0.7, -40.0]
VALUES = {
    PROBABILITY: [0.3, 0.9, 0.07, 1.0, 2.5],
    LOG: LOGS,
    TROPICAL: LOGS,
    BOOLEAN: [True],
    COUNTING: [2, 3, 5, 1, 7],
    FRACTIONS: [Fraction(2, 3), Fraction(1, 5), Fraction(-3, 7), Fraction(11)],
}
# Tuples among both, which a product must not take apart.
STATES = [(0, 1), "b", None]
SYMBOLS = [("x", "y"), "z"]

each_semiring = pytest.mark.parametrize("semiring", VALUES, ids=repr)
each_stream_count = pytest.mark.parametrize("streams", [2, 3])
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=25)
randoms = st.randoms(use_true_random=True)  # seeded too, and far quicker than a draw for each arc


def same(expected):
    return pytest.approx(expected, rel=1e-9, abs=1e-300) if type(expected) is float else expected


def same_log(expected):
    return pytest.approx(expected, rel=1e-4, abs=1e-4)


def product(automata):
    return functools.reduce(operator.mul, automata)


def together(sequences):
    return list(zip(*sequences, strict=True))


def any_automaton(rng, semiring):
    """Any topology, but dense enough that most totals are not zero."""
    states = rng.sample(STATES, rng.choice([1, 2, 2, 3]))

    def value():
        return rng.choice(VALUES[semiring]) if rng.random() < 0.97 else semiring.zero

    def some():
        return {state: value() for state in states if rng.random() < 0.85}

    return WeightedAutomaton(
        semiring,
        start=some(),
        transitions={state: some() for state in states},
        end=some(),
        emissions={state: {each: value() for each in SYMBOLS}.__getitem__ for state in states},
    )


def any_streams(rng, semiring, streams, frames):
    """An automaton and its observations for each stream."""
    automata = [any_automaton(rng, semiring) for _ in range(streams)]
    return automata, [rng.choices(SYMBOLS, k=frames) for _ in automata]


def every_path(automaton, frames):
    return itertools.product(automaton.states, repeat=frames)


def counter(states):
    return WeightedAutomaton.chain(COUNTING, [lambda _: 1] * states, stay=1, move=1)


@each_semiring
@settings(seeded, max_examples=40)
@given(data=st.data())
def test_the_semiring_axioms(semiring, data):
    values = st.sampled_from([semiring.zero, semiring.one, *VALUES[semiring]])
    a, b, c = data.draw(st.tuples(values, values, values))
    plus, times = semiring.plus, semiring.times
    for join_two, neutral in [(plus, semiring.zero), (times, semiring.one)]:
        assert join_two(a, neutral) == a
        assert join_two(a, b) == join_two(b, a)
        assert join_two(join_two(a, b), c) == same(join_two(a, join_two(b, c)))
    assert times(a, semiring.zero) == semiring.zero
    assert times(a, plus(b, c)) == same(plus(times(a, b), times(a, c)))


def test_log_values_do_not_underflow():
    assert LOG.sum([-5000.0, -5000.0, -9000.0]) == same(-5000 + math.log(2))


def test_a_path_multiplies_its_start_steps_emissions_and_end():
    primes = WeightedAutomaton(
        COUNTING,
        start={"a": 2},
        transitions={"a": {"a": 3, "b": 5}},
        end={"b": 7},
        emissions={"a": lambda number: number, "b": lambda number: number + 2},
    )
    assert primes.path_value("aab", [11, 13, 17]) == 2 * 3 * 5 * 7 * 11 * 13 * 19
    for path in ["", "b", "a", "abb"]:
        assert primes.path_value(path, [1] * len(path)) == 0


@each_semiring
@each_stream_count
@seeded
@given(rng=randoms, frames=st.integers(1, 4))
def test_law_1_a_path_has_the_product_of_its_streams_values(semiring, streams, rng, frames):
    automata, heard = any_streams(rng, semiring, streams, frames)
    whole = product(automata)
    for _ in range(5):
        taken = [rng.choices(each.states, k=frames) for each in automata]
        apart = map(WeightedAutomaton.path_value, automata, taken, heard)
        assert whole.path_value(together(taken), together(heard)) == same(semiring.product(apart))


@each_semiring
@each_stream_count
@seeded
@given(rng=randoms, frames=st.integers(1, 5))
def test_law_2_the_total_is_the_product_of_the_streams_totals(semiring, streams, rng, frames):
    automata, heard = any_streams(rng, semiring, streams, frames)
    apart = map(WeightedAutomaton.total_value, automata, heard)
    assert product(automata).total_value(together(heard)) == same(semiring.product(apart))


@each_semiring
@seeded
@given(rng=randoms, frames=st.integers(0, 3))
def test_the_total_is_the_sum_over_every_path(semiring, rng, frames):
    (a, b), heard = any_streams(rng, semiring, 2, frames)
    for automaton, observations in [(a, heard[0]), (a * b, together(heard))]:
        values = [automaton.path_value(p, observations) for p in every_path(automaton, frames)]
        assert automaton.total_value(observations) == same(semiring.sum(values))


@seeded
@given(rng=randoms)
def test_the_product_is_associative_and_its_tuples_are_flat(rng):
    (a, b, c, d), heard = any_streams(rng, FRACTIONS, 4, 2)
    first, *others = a * b * c * d, a * (b * (c * d)), (a * b) * (c * d)
    assert first.states == tuple(itertools.product(a.states, b.states, c.states, d.states))
    for other in others:
        for part in ["streams", "states", "start", "transitions", "end"]:
            assert getattr(other, part) == getattr(first, part)
        for state, frame in itertools.product(first.states, together(heard)):
            assert other.emissions[state](frame) == first.emissions[state](frame)


@seeded
@given(rng=randoms, frames=st.integers(1, 3))
def test_a_restriction_sums_the_paths_that_stay_inside_it(rng, frames):
    (a, b, c), heard = any_streams(rng, FRACTIONS, 3, frames)
    both, pairs = a * b, together(heard[:2])
    kept = [state for state in both.states if rng.random() < 0.7]
    inside = sum(both.path_value(path, pairs) for path in itertools.product(kept, repeat=frames))
    part = both.restricted(kept.__contains__)
    assert part.total_value(pairs) == inside
    assert (part * c).total_value(together(heard)) == inside * c.total_value(heard[2])


def test_a_lag_bound_breaks_law_2():
    one, frames = counter(3), together(["abcde"] * 2)
    assert one.total_value("abcde") == 6

    def within(lag):
        return (one * one).restricted(lambda state: abs(state[0] - state[1]) <= lag)

    assert [within(lag).total_value(frames) for lag in (2, 1, 0, -1)] == [6 * 6, 34, 6, 0]


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda a: a * hand_made(PROBABILITY), ValueError, "COUNTING and PROBABILITY"),
        (lambda a: a * 2, TypeError, "unsupported operand"),
        (lambda a: a.path_value([0, 9], "xy"), ValueError, "unknown state 9"),
        (lambda a: a.path_value([0, 1], "x"), ValueError, "2 states, 1 observations"),
        (lambda a: (a * a).path_value([(0,)], [(1, 2)]), ValueError, "state must be a tuple of 2"),
        (lambda a: (a * a * a).total_value([((1, 2), 3)]), ValueError, "tuple of 3"),
        (lambda a: (a * a).total_value(["xy"]), TypeError, "observation must be a tuple of 2"),
        (lambda _: hand_made("log"), TypeError, "expected a Semiring"),
        (lambda _: hand_made(start={9: 1}), ValueError, "unknown state 9"),
        (lambda _: hand_made(end={9: 1}), ValueError, "unknown state 9"),
        (lambda _: hand_made(transitions={9: {0: 1}}), ValueError, "unknown state 9"),
        (lambda _: hand_made(transitions={0: {9: 1}}), ValueError, "unknown state 9"),
        (lambda _: hand_made(transitions={(0, 0): 1}), TypeError, "map each target"),
        (lambda _: hand_made(emissions={0: 0.5}), TypeError, "must be a function"),
        (lambda _: counter(0), ValueError, "at least one"),
    ],
)
def test_mistakes_are_named(mistake, error, message):
    with pytest.raises(error, match=message):
        mistake(counter(2))


def hand_made(semiring=COUNTING, **changes):
    parts = {"start": {}, "transitions": {}, "end": {}, "emissions": {0: len}}
    return WeightedAutomaton(semiring, **parts | changes)


def test_arrays_become_an_algebra_with_the_same_paths():
    for seed in range(100):
        rng = np.random.default_rng(seed)
        machine, scores = random_machine(rng, 2), random_scores(rng, seed % 4 + 1, 2)
        values, arrays = [path.value for path in paths(machine, scores)], as_automaton(machine, 2)
        assert as_algebra(arrays, LOG).total_value(scores) == same_log(log_sum(values)), seed
        best = max(values, default=-math.inf)
        assert as_algebra(arrays, TROPICAL).total_value(scores) == same_log(best), seed


def products_in_both_forms(semiring, streams, lag):
    """Each product with its frames, and the same as arrays with their scores."""
    possible = 0
    for seed in range(20):
        rng = np.random.default_rng([seed, streams])
        units = [as_automaton(random_unit(rng)) for _ in range(streams)]
        heard = [random_scores(rng, seed % 4 + 3) for _ in units]
        whole = product(as_algebra(unit, semiring) for unit in units)
        whole = whole.restricted(lambda state: max(state) - min(state) <= lag)
        columns = {
            state: [n * heard[0].shape[1] + units[n].columns[own, 0] for n, own in enumerate(state)]
            for state in whole.states
        }
        possible += whole.total_value(together(heard)) > -math.inf
        yield whole, together(heard), as_arrays(whole, columns.get, streams), np.hstack(heard)
    assert possible >= 15


each_lag = pytest.mark.parametrize("lag", [1, math.inf])


@each_stream_count
@each_lag
def test_forward_backward_gives_the_log_total(streams, lag):
    for whole, frames, arrays, scores in products_in_both_forms(LOG, streams, lag):
        assert forward_backward(arrays, scores).log_values[0] == same_log(whole.total_value(frames))


@each_stream_count
@each_lag
def test_viterbi_gives_the_tropical_total_and_a_path_that_has_it(streams, lag):
    for whole, frames, arrays, scores in products_in_both_forms(TROPICAL, streams, lag):
        value, numbers = viterbi(arrays, scores)
        assert value == same_log(whole.total_value(frames))
        if numbers:
            assert whole.path_value([whole.states[n - 1] for n in numbers], frames) == same_log(
                value
            )


@each_stream_count
@each_lag
def test_the_beam_search_gives_the_tropical_total(streams, lag):
    sentence, costs = (
        word_chain(1),
        Costs(1.0, 0.0, 10_000.0),
    )  # one word, and no pause worth taking
    tree = lexicon_tree(sentence, flatten([[Coded((1,), 0.0)]]))
    for whole, frames, arrays, scores in products_in_both_forms(TROPICAL, streams, lag):
        if not whole.end:
            continue  # the bound left no way out, which a unit must have
        table = unit_table([arrays], np.zeros((1, 2, 1, 4), np.int32))
        decoder = Decoder(Graph(tree, costs, searchable(table)), Pruning(1000.0, 100_000, 1000.0))
        decoder.advance(scores)
        lattice = decoder.lattice()
        found = -math.inf if lattice is None else lattice.score
        assert found == same_log(whole.total_value(frames))


def test_the_page_prints_what_it_says(capsys):
    page = (Path(__file__).parents[2] / "docs/algebra.md").read_text("utf-8")
    blocks = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert blocks
    for block in blocks:
        exec(block, {})
        assert capsys.readouterr().out.split() == re.findall(r"^print.*# (\S+)$", block, re.M)


def test_the_import_needs_neither_numpy_nor_numba():
    code = "import sys, vymova.automata; assert not {'numpy', 'numba'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
