"""The searches over several streams, and the word graphs between them, against brute force."""

import functools
import math
import operator
from collections import defaultdict

import numpy as np
import pytest
from every_drift import answer, widths
from every_path import Language
from random_graphs import as_table, by_number, random_streams
from test_beam_search import case, search, sentences_of

from vymova.acoustic.streams import Stream
from vymova.automata import TROPICAL, WeightedAutomaton
from vymova.automata.product import Drift
from vymova.language.pronunciations import Coded, flatten
from vymova.language.word_automaton import one_word, restricted, spelled_out, word_automaton
from vymova.recognition import searches
from vymova.recognition.model import Model
from vymova.recognition.settings import SearchSettings

WORD_PENALTY, PAUSE_PENALTY, LANGUAGE_WEIGHT = 0.3, 0.8, 1.5
WORDS = [(1,), (2,), (3, 1), (2, 3)]
SAID = flatten([Coded(each, 0.0)] for each in WORDS)
WIDE = 1000.0


def close(expected):
    return pytest.approx(expected, rel=1e-4, abs=1e-4)


def bare_model(streams, drift):
    """Only what a search reads. Each stream's transitions count once."""
    settings = SearchSettings(WORD_PENALTY, PAUSE_PENALTY, LANGUAGE_WEIGHT, len(streams))
    sized = tuple(Stream("any", None, range(each)) for each in widths(streams))
    return Model(None, sized, tuple(map(as_table, streams)), (), None, settings, None, drift)


def between_pauses(units, sounds, pause_cost):
    """One stream's automaton for any pauses, a word, and any pauses."""
    machines = [units.machines[each] for each in (0, *sounds, 0)]
    last = len(machines) - 1
    follows = {at: {at + 1} for at in range(last)} | {0: {0, 1}, last: {last}}

    def entries(at):
        cost = pause_cost if at in (0, last) else 0.0
        return {(at, to): weight - cost for source, to, weight in machines[at].arcs if not source}

    steps, end, emissions = defaultdict(dict), {}, {}
    for at, machine in enumerate(machines):
        for source, target, weight in (arc for arc in machine.arcs if arc[0]):
            emissions[at, source] = lambda row, at=machine.columns[source][0]: float(row[at])
            onward = {(at, target): 0.0}
            if not machine.columns[target]:
                onward = {k: v for each in follows[at] for k, v in entries(each).items()}
                end |= {(at, source): weight} if at >= last - 1 else {}
            for state, value in onward.items():
                row = steps[at, source]
                row[state] = max(row.get(state, -math.inf), weight + value)
    start = entries(0) | entries(1)
    return WeightedAutomaton(TROPICAL, start=start, transitions=steps, end=end, emissions=emissions)


@pytest.mark.parametrize(("count", "seed"), [(2, 0), (2, 1), (2, 2), (2, 3), (3, 4)])
def test_streams_searched_one_by_one_give_the_scores_of_their_product(count, seed):
    rng = np.random.default_rng(seed)
    streams, priors = random_streams(rng, count), -rng.uniform(0, 2, len(WORDS))
    scores = rng.normal(-3, 2, (9, sum(widths(streams)))).astype(np.float32)
    heard = list(zip(*np.split(scores, np.cumsum(widths(streams))[:-1], axis=1), strict=True))
    expected = {}
    for word, sounds in enumerate(WORDS):
        factors = (between_pauses(each, sounds, PAUSE_PENALTY / count) for each in streams)
        total = functools.reduce(operator.mul, factors).total_value(heard)
        expected[word + 1,] = total + LANGUAGE_WEIGHT * priors[word] - WORD_PENALTY

    one_by_one = searches.StreamByStream(
        bare_model(streams, Drift(None)), one_word(by_number(priors)), SAID, WIDE, 1.0
    )
    found = one_by_one(lambda: np.split(scores, [4]), len(WORDS))
    assert dict(found.ranking) == close(expected)
    ranked = sorted(expected, key=expected.get, reverse=True)
    assert [sentence for sentence, _ in found.ranking] == ranked
    assert tuple(each.label for each in found.words) == ranked[0]
    assert one_by_one(lambda: [scores], 1).ranking == found.ranking[:1]


@pytest.mark.parametrize("lag", [1, None])
@pytest.mark.parametrize("seed", range(5))
def test_a_whole_grammar_and_a_lattice_give_the_best_sentences(seed, lag, monkeypatch):
    rng = np.random.default_rng(seed)
    streams = random_streams(rng, 2)
    scores = rng.normal(-3, 2, (5, sum(widths(streams)))).astype(np.float32)
    triples = (0, 1, 1), (0, 2, 1), (0, 3, 1), (1, 1, 2), (1, 4, 2)
    arcs = [(*each, -rng.uniform(0, 2)) for each in triples]
    grammar = word_automaton(*zip(*arcs, strict=True), [-math.inf, -2.0, 0.0])
    language = Language(
        [(*arc[:3], LANGUAGE_WEIGHT * arc[3] - WORD_PENALTY) for arc in arcs]
        + [(state, 0, state, -PAUSE_PENALTY) for state in range(3)],
        {1: -2.0 * LANGUAGE_WEIGHT, 2: 0.0},
        {word: [(sounds, 0.0)] for word, sounds in enumerate([(0,), *WORDS])},
    )
    expected = answer(language, streams, scores, lag, across=True).best
    model = bare_model(streams, Drift(lag, across=True))
    for joints in (searches._MOST_JOINTS, -1):
        monkeypatch.setattr(searches, "_MOST_JOINTS", joints)
        across = searches.AcrossUnits(model, grammar, SAID, WIDE, 1.0)
        assert (across._whole is None) == (joints < 0)
        for nbest in (1, 3):
            found = across(lambda: [scores], nbest)
            ranking, offered = dict(found.ranking), expected
            if joints < 0:  # a lattice keeps one start for each word end, so it may lack a sentence
                offered = dict(across._first.lattice(lambda: [scores], nbest).best_sentences(99))
            winner = max(offered, key=expected.get)
            assert tuple(each.label for each in found.words) == found.ranking[0][0] == winner
            assert ranking == close({each: expected[each] for each in ranking})
            assert list(ranking) == sorted(ranking, key=expected.get, reverse=True)
            assert len(ranking) == len(found.ranking) >= nbest


def through(onward, ends, node=0):
    """The sentences of a graph with no loops, without their pauses."""
    found = {()} if node in ends else set()
    for word, after in onward.get(node, ()):
        found |= {(word,) * (word > 0) + rest for rest in through(onward, ends, after)}
    return found


def readings_of(automaton, most, state=0):
    """Each way to say up to `most` words, with its weight."""
    if automaton.final[state] > -math.inf:
        yield (), float(automaton.final[state])
    for arc in range(*automaton.first_arc[state : state + 2]) if most else ():
        for rest, weight in readings_of(automaton, most - 1, automaton.targets[arc]):
            yield (int(automaton.words[arc]), *rest), weight + float(automaton.weights[arc])


@pytest.mark.parametrize("kind", ["loop", "grammar", "grammar or silence"])
def test_a_restricted_automaton_has_the_common_sentences_once_each(kind):
    kept = dropped = 0
    for seed in range(12):
        rng = np.random.default_rng(seed)
        automaton = sentences_of(kind, rng, 2)[0]
        onward = {
            node: [(int(rng.integers(3)), to) for to in range(node + 1, 4) if rng.random() < 0.8]
            for node in range(3)
        }
        ends = {3, int(rng.integers(4))}
        allowed, every = through(onward, ends), list(readings_of(spelled_out(automaton), 4))
        expected = [each for each in every if each[0] in allowed]
        assert sorted(readings_of(restricted(automaton, onward, ends), 4)) == sorted(expected), seed
        kept, dropped = kept + len(expected), dropped + len(every) - len(expected)
    assert kept > 10 and dropped > 10


@pytest.mark.parametrize("kind", ["loop", "grammar"])
def test_a_word_graph_has_the_sentences_within_its_beam(kind):
    narrowed = 0
    for seed in range(10):
        graph, _, _, scores = case(kind, seed)
        if (lattice := search(graph, scores)) is None:
            continue
        every = dict(lattice.best_sentences(10_000))
        assert through(*lattice.word_graph(1000.0)) == set(every), seed
        assert through(*lattice.word_graph(1e-6)) == {max(every, key=every.get)}, seed
        near = {each for each, score in every.items() if score > lattice.score - 3}
        found = through(*lattice.word_graph(3.0))
        assert near <= found, seed
        narrowed += 1 < len(found) < len(every)
    assert narrowed >= 3
