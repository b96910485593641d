"""The beam search and its lattices against a list of every reading."""

import itertools
import math
from collections import defaultdict

import numpy as np
import pytest
from every_path import Language, Machine, Units, log_sum, readings
from random_graphs import as_table, by_number, random_pronunciations, random_scores, random_units

from vymova.language.pronunciations import Coded, flatten
from vymova.language.word_automaton import (
    OtherWords,
    one_word,
    or_silence,
    word_automaton,
    word_chain,
    word_loop,
)
from vymova.search.decoder import Decoder
from vymova.search.graph import Costs, Graph, searchable
from vymova.search.lexicon_tree import lexicon_tree
from vymova.search.nodes import empty_nodes
from vymova.search.paths import Pruning

WIDE = Pruning(1000.0, 100_000, 1000.0)
WORD_PENALTY, PAUSE_PENALTY, LANGUAGE_WEIGHT = 0.3, 0.8, 1.5
COSTS = Costs(LANGUAGE_WEIGHT, WORD_PENALTY, PAUSE_PENALTY)
KINDS = ["loop", "one word", "chain", "grammar", "grammar or silence", "n-gram"]


def close(expected):
    return pytest.approx(expected, rel=1e-4, abs=1e-4)


def sentences_of(kind, rng, count):
    """A word automaton, and its arcs and final weights as plain lists."""
    weights = np.log(rng.uniform(0.05, 1, count))
    if kind == "loop":
        return (
            word_loop(by_number(weights)),
            [(0, w + 1, 0, weights[w]) for w in range(count)],
            {0: 0.0},
        )
    if kind == "one word":
        return (
            one_word(by_number(weights)),
            [(0, w + 1, 1, weights[w]) for w in range(count)],
            {1: 0.0},
        )
    if kind == "chain":
        return word_chain(count), [(w, w + 1, w + 1, 0.0) for w in range(count)], {count: 0.0}
    if kind == "n-gram":
        return backing_off(rng, weights)
    # Word 1 leaves the start by two arcs, and the others may lead anywhere, the start included.
    triples = {(0, 1, 1), (0, 1, 2)}
    triples |= {tuple(rng.integers([0, 1, 0], [3, count + 1, 3]).tolist()) for _ in range(5)}
    arcs = [(*each, -rng.uniform(0, 2)) for each in sorted(triples)]
    final = {1: -rng.uniform(0, 2), 2: -rng.uniform(0, 2)}
    automaton = word_automaton(*zip(*arcs, strict=True), [-math.inf, final[1], final[2]])
    if kind == "grammar":
        return automaton, arcs, final
    arcs = [(a + 1, word, b + 1, weight) for a, word, b, weight in arcs]
    arcs += [(0, *arc[1:]) for arc in arcs if arc[0] == 1]
    return or_silence(automaton), arcs, {0: 0.0, 2: final[1], 3: final[2]}


def backing_off(rng, weights):
    """State 2 backs off to 3, and 0 and 3 to 1, where every word may be said."""
    arcs = [(0, 1, 2), (2, 1, 3), (2, len(weights), 2), (3, 2, 0), (1, 1, 3)]
    arcs = [(*each, -rng.uniform(0, 2)) for each in arcs]
    final, costs = np.sort(-rng.uniform(0, 2, 4))[[3, 0, 2, 1]], -rng.uniform(0, 1, 4)
    automaton = word_automaton(*zip(*arcs, strict=True), final)._replace(
        backoff_targets=np.array([1, -1, 3, 1], np.int32),
        backoff_weights=costs.astype(np.float32),
        others=OtherWords(1, 1, by_number([-np.inf, *weights[1:]])),
    )
    arcs += [(1, word, 1, weight) for word, weight in enumerate(weights[1:], 2)]
    for state, shorter in ((3, 1), (0, 1), (2, 3)):
        arcs += [(state, *arc[1:3], arc[3] + costs[state]) for arc in arcs if arc[0] == shorter]
    return automaton, arcs, dict(enumerate(final))


def build(kind, rng, units, words, streams=1):
    """The graph to search, and the same language for the enumerator."""
    automaton, arcs, final = sentences_of(kind, rng, len(words))
    said = flatten([Coded(*each) for each in word] for word in words)
    graph = Graph(lexicon_tree(automaton, said), COSTS, searchable(as_table(units, streams)))
    states = {0, *(arc[2] for arc in arcs)}
    language = Language(
        [(*arc[:3], LANGUAGE_WEIGHT * arc[3] - WORD_PENALTY) for arc in arcs]
        + [(state, 0, state, -PAUSE_PENALTY) for state in states],
        {state: LANGUAGE_WEIGHT * weight for state, weight in final.items()},
        dict(
            enumerate([[((0,), 0.0)], *([(s, COSTS.scale * w) for s, w in word] for word in words)])
        ),
    )
    return graph, language


def case(kind, seed, streams=1, frames=5, **shape):
    rng = np.random.default_rng(seed)
    units = random_units(rng, streams, **shape)
    words = [random_pronunciations(rng) for _ in range(2)]
    if kind != "chain":
        words.append([(words[0][0][0], -rng.uniform(0, 2))])  # a homophone
    graph, language = build(kind, rng, units, words, streams)
    return graph, language, units, random_scores(rng, frames, streams)


def search(graph, scores, pruning=WIDE, block=None, **options):
    decoder = Decoder(graph, pruning, **options)
    for start in range(0, len(scores), block or len(scores)):
        decoder.advance(scores[start : start + (block or len(scores))])
    return decoder.lattice()


def timed(lattice):
    return tuple(
        (word.label, tuple((part.label, part.start, part.stop) for part in word.parts))
        for word in lattice.best_words()
    )


def best_by_sentence(found):
    best = defaultdict(lambda: -math.inf)
    for each in found:
        best[each.sentence] = max(best[each.sentence], each.best)
    return best


def check_best_path(kind, streams, shape, seeds):
    possible = 0
    for seed in range(seeds):
        graph, language, units, scores = case(kind, seed, streams, **shape)
        found, lattice = readings(language, units, scores), search(graph, scores)
        if not found:
            assert lattice is None, seed
            continue
        best = max(each.best for each in found)
        assert lattice.score == close(best), seed
        assert timed(lattice) in {each.words for each in found if each.best > best - 1e-3}, seed
        possible += 1
    assert possible >= seeds / 3


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("streams", "context"), [(1, False), (1, True), (2, True)])
def test_a_wide_beam_finds_the_best_words_and_times(kind, streams, context):
    check_best_path(kind, streams, {"context": context}, 12)


def test_units_may_hold_non_emitting_states():
    check_best_path("grammar", 1, {"context": True, "silent_at": 1}, 12)


@pytest.mark.parametrize("silent_at", [0, 2])
def test_a_unit_with_a_non_emitting_state_at_an_end_is_refused(silent_at):
    with pytest.raises(ValueError, match="start and end in emitting states"):
        case("grammar", 0, silent_at=silent_at)


def test_too_few_frames_give_no_lattice():
    rng = np.random.default_rng(0)
    graph, _ = build("chain", rng, random_units(rng), [[((1, 2, 3), 0.0)]])
    assert search(graph, random_scores(rng, 2)) is None


def test_each_of_twenty_homophones_is_among_the_sentences():
    rng = np.random.default_rng(0)
    units, scores = random_units(rng), random_scores(rng, 5)
    graph, language = build("one word", rng, units, [[((1,), 0.0)]] * 20)
    expected = best_by_sentence(readings(language, units, scores))
    assert len(expected) == 20
    assert dict(search(graph, scores).best_sentences(30)) == close(dict(expected))


def test_words_in_two_parts_and_in_large_ranges_are_all_found():
    """With enough of them that branches are found by galloping, and promises by blocks."""
    rng = np.random.default_rng(0)
    units = random_units(rng, context=True, rigid=True)
    sounds = [e for size in range(1, 6) for e in itertools.product((1, 2, 3), repeat=size)]
    words = [[(sounds[at], 0.0)] for at in rng.permutation(len(sounds))]
    graph, language = build("one word", np.random.default_rng(1), units, words)
    coded = [[Coded(*each) for each in word] for word in words]
    parts = flatten(coded[:40], flatten(coded[40:]).listed._replace(first_word=40))
    automaton = sentences_of("one word", np.random.default_rng(1), len(words))[0]
    for tree in (graph.tree, lexicon_tree(automaton, parts)):
        scores = random_scores(rng, 7)
        expected = best_by_sentence(readings(language, units, scores))
        found = search(graph._replace(tree=tree), scores, room=1).best_sentences(10_000)
        assert len(expected) > 50
        assert found[0][1] == close(max(expected.values()))
        assert all(value <= expected[sentence] + 1e-3 for sentence, value in found)
        assert len(found) > len(expected) / 2


@pytest.mark.parametrize("kind", ["loop", "grammar", "n-gram"])
@pytest.mark.parametrize(
    "pruning",
    [WIDE, Pruning(12.0, 10, 3.0), Pruning(12.0, 10, 3.0, twin_beam=2.0)],
    ids=["wide", "narrow", "twins"],
)
def test_neither_blocks_nor_room_change_the_result(kind, pruning):
    compared = 0
    for seed in range(6):
        graph, _, _, scores = case(kind, seed, frames=150, context=True)
        whole = search(graph, scores, pruning)
        for options in ({"block": 1}, {"block": 7}, {"room": 1}, {"room": 2, "block": 11}):
            other = search(graph, scores, pruning, **options)
            assert (other is None) == (whole is None)
            if whole is not None:
                assert other.score == close(whole.score), (seed, options)
                assert timed(other) == timed(whole), (seed, options)
                expected = whole.confidences(whole.best_words(), 0.5)
                assert other.confidences(other.best_words(), 0.5) == close(expected)
                compared += 1
    assert compared >= 8


@pytest.mark.parametrize("kind", KINDS)
def test_looking_ahead_changes_only_what_is_pruned(kind):
    for seed in range(8):
        graph, _, _, scores = case(kind, seed, frames=30, context=True)
        exact = search(graph, scores)
        for options in ({}, {"block": 7, "room": 1}):
            found = search(graph, scores, WIDE._replace(looks_ahead=True), **options)
            assert (found and found.score) == (exact and close(exact.score)), seed


def test_looking_ahead_saves_a_word_that_starts_badly():
    arcs = ((0, 1, 0.0), (1, 1, 0.0), (1, 2, 0.0), (2, 2, 0.0), (2, 3, 0.0))
    machines = [Machine(((), (2 * unit,), (2 * unit + 1,), ()), arcs) for unit in (0, 1, 2, 0)]
    rng = np.random.default_rng(0)
    units = Units(machines, random_units(rng).choice, [0] * 4, [0] * 4)
    graph, _ = build("one word", rng, units, [[((1,), 0.0)], [((2,), 0.0)]])
    scores = np.full((2, 6), -500, np.float32)
    scores[0, [2, 4]], scores[1, [3, 5]] = (0, -30), (-200, 0)
    narrow = Pruning(20.0, 100, 0.0)
    assert timed(search(graph, scores, narrow))[0][0] == 1
    assert timed(search(graph, scores, narrow._replace(looks_ahead=True)))[0][0] == 2


def test_a_search_may_use_the_nodes_of_another_or_forget_them_all_the_time():
    graph, _, _, scores = case("n-gram", 1, frames=40, context=True)
    expected, kept = search(graph, scores).score, empty_nodes(graph.tree)
    for nodes in (kept, kept, empty_nodes(graph.tree, 1)):
        assert search(graph, scores, nodes=nodes).score == close(expected)


def test_twins_give_the_lattice_more_of_the_best_sentences():
    missed = {0.0: 0, 1000.0: 0}
    for seed, twin_beam in itertools.product(range(12), missed):
        graph, language, units, scores = case("loop", seed, context=True)
        expected = best_by_sentence(readings(language, units, scores))
        lattice = search(graph, scores, WIDE._replace(twin_beam=twin_beam))
        found = dict(lattice.best_sentences(10_000) if lattice else [])
        assert all(value <= expected[words] + 1e-3 for words, value in found.items())
        missed[twin_beam] += sum(found.get(e) != close(value) for e, value in expected.items())
    assert missed[1000.0] < 0.95 * missed[0.0]


def test_a_lattice_can_be_taken_in_mid_search():
    graph, language, units, scores = case("loop", 3, context=True)
    decoder = Decoder(graph, WIDE)
    decoder.advance(scores[:3])
    early = decoder.lattice()
    decoder.advance(scores[3:])
    for lattice, heard in ((early, scores[:3]), (decoder.lattice(), scores)):
        assert lattice.score == close(max(x.best for x in readings(language, units, heard)))


def test_a_long_input_keeps_its_planted_words_and_frees_dead_records():
    rng = np.random.default_rng(0)
    arcs = ((0, 1, 0.0), (1, 1, -0.1), (1, 2, -2.0))
    machines = [Machine(((), (unit,), ()), arcs) for unit in range(4)]
    units = Units(machines, random_units(rng).choice, [0] * 4, [0] * 4)
    words = [[((1, 2), 0.0)], [((1, 3), 0.0)], [((2, 3), 0.0)]]
    graph, _ = build("loop", rng, units, words)
    planted, columns = [], []
    for word in rng.integers(3, size=100).tolist():
        parts = []
        for unit in words[word][0][0]:
            parts.append((unit, len(columns), len(columns) + 100))
            columns += [unit] * 100
        planted.append((word + 1, tuple(parts)))
        columns += [0] * 100
    scores = np.where(np.eye(4)[columns], -60, -70).astype(np.float32)

    decoder = Decoder(graph, Pruning(100.0, 1000, 0.0), room=4)
    for block in np.array_split(scores, 40):
        decoder.advance(block)
    assert timed(decoder.lattice()) == tuple(planted)
    # Each of the 30,000 frames makes several records, and the best path needs 500.
    assert decoder.records <= 8192


@pytest.mark.parametrize("kind", ["loop", "grammar"])
def test_other_sentences_are_distinct_real_paths_in_order(kind):
    for seed in range(12):
        graph, language, units, scores = case(kind, seed, context=True)
        if not (found := readings(language, units, scores)):
            continue
        sentences = search(graph, scores).best_sentences(8)
        values = [value for _, value in sentences]
        assert len(dict(sentences)) == len(sentences)
        assert values == close(sorted(values, reverse=True))
        assert values[0] == close(max(each.best for each in found))
        for words, value in sentences:
            assert close(value) in [each.best for each in found if each.sentence == words], seed


# A word end remembers only its best start. That loses nothing where units have one length and
# ignore their context.
@pytest.mark.parametrize("kind", ["one word", "loop", "grammar"])
def test_the_lattice_has_every_sentence_with_its_best_score(kind):
    for seed in range(12):
        graph, language, units, scores = case(kind, seed, frames=6, rigid=True)
        if expected := best_by_sentence(readings(language, units, scores)):
            assert dict(search(graph, scores).best_sentences(10_000)) == close(dict(expected)), seed


@pytest.mark.parametrize("kind", ["one word", "loop", "grammar"])
@pytest.mark.parametrize("scale", [0.1, 1.0])
def test_confidence_is_the_share_of_paths_with_the_word_at_its_middle(kind, scale):
    checked = 0
    for seed in range(12):
        graph, language, units, scores = case(kind, seed, frames=6, rigid=True)
        if not (found := readings(language, units, scores)):
            continue
        lattice, total = search(graph, scores), log_sum(scale * each.best for each in found)
        words = lattice.best_words()
        for word, confidence in zip(words, lattice.confidences(words, scale), strict=True):
            middle = (word.start + word.stop - 1) // 2
            agreeing = log_sum(
                scale * each.best
                for each in found
                for label, parts in each.words
                if label == word.label and parts[0][1] <= middle < parts[-1][2]
            )
            assert confidence == pytest.approx(math.exp(agreeing - total), abs=1e-3), seed
            checked += 1
    assert checked >= 5


def test_without_a_lattice_beam_the_best_path_is_the_same():
    for seed in range(6):
        graph, _, _, scores = case("grammar", seed, frames=40, context=True)
        lean = search(graph, scores, WIDE._replace(lattice_beam=0.0))
        assert lean.score == close(search(graph, scores).score)
