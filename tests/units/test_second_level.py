"""Level 2's search against a listing of every way to cut what was heard, and its learning."""

import itertools
import math

import numpy as np
import pytest

from vymova.arrays import NONE, ints
from vymova.language.pronunciations import Coded, flatten
from vymova.language.word_automaton import word_automaton, word_loop
from vymova.levels import edges, matcher
from vymova.levels.channel import channel_of, edit_distance
from vymova.levels.heard import Heard
from vymova.levels.learning import Lesson, learn, untrained
from vymova.levels.matcher import EXACT, Matcher
from vymova.levels.second_level import phone_matcher
from vymova.search.graph import Costs
from vymova.search.lexicon_tree import lexicon_tree

NAMES = ("<pause>", "a", "a1", "k", "s")
WORDS = [[(3, 1)], [(3, 1, 4), (3, 2, 4)], [(4,)], [(1, 3)]]
CODED = [[Coded(units, -0.5 * at) for at, units in enumerate(word)] for word in WORDS]
COSTS = Costs(0.7, 0.4, 0.2)
# After k, s is mostly lost. Elsewhere it is heard as k and s a third of the time.
PLANTED = {(3, 4): ([(), (4,)], [0.8, 0.2]), 4: ([(3, 4), (4,)], [1 / 3, 2 / 3])}


def distorted(random, units):
    heard = [0]
    for left, unit in zip((0, *units), units, strict=False):
        runs, shares = PLANTED.get((left, unit)) or PLANTED.get(unit, ([(unit,)], [1]))
        heard += runs[random.choice(len(runs), p=shares)]
    ends = np.cumsum(random.integers(3, 12, len(heard) + 1))
    return Heard.sequence([*heard, 0], ends, -random.random(len(ends)))


@pytest.fixture(scope="module")
def distortions():
    random = np.random.default_rng(0)
    syllables = [(1,), (2,), (3, 1), (3, 2), (4, 1), (4, 2), (3, 4, 1), (3, 4, 2)]
    shapes = [sum((syllables[e] for e in random.integers(8, size=3)), ()) for _ in range(80)]
    lessons = [Lesson(distorted(random, each), [[Coded(each, 0.0)]]) for each in shapes]
    return learn(untrained(NAMES, NAMES, {"a1": "a"}), lessons)


def random_lattice(random, nodes):
    pairs = [(at, at + 1) for at in range(nodes - 1)]
    pairs += [(at, at + random.integers(1, 3)) for at in random.integers(nodes - 2, size=2)]
    sources, targets = ints(pairs).T
    fits, losses = -random.random((2, len(pairs)), np.float32)
    fits[0] = np.nan
    phones, frames = ints(random.integers(5, size=len(pairs))), np.float32(6 * (targets - sources))
    return Heard(
        ints(sources), ints(targets), phones, frames, fits, losses, ints(6 * np.arange(nodes))
    )


def run_value(channel, heard, run, unit, left):
    """Of some arcs for one hidden phone, from the channel's tables."""
    width, size = channel.stand_ins.shape
    if not run:
        return channel.lengths[0, unit] + channel.contexts[size + unit, left]
    phones = heard.phones[list(run)].tolist()
    usual = channel.usual.at(phones)
    standard = ((edges.measures(heard)[list(run)] - usual.means) / usual.deviations).clip(-3, 3)
    key = sum((phone + 1) * (width + 1) ** at for at, phone in enumerate(phones))
    options = []
    twins = [(twin, channel.stress_cost) for phone, twin in channel.twins if phone == unit]
    for hidden, cost in [(unit, 0.0), *twins]:
        lead = max(channel.stand_ins[each, hidden] - channel.intruders[each] for each in phones)
        plain = channel.lengths[len(run), hidden] + lead + channel.intruders[phones].sum()
        ways = [(plain, channel.crowded, hidden)]
        if len(run) == 1:
            ways = [(plain, channel.singles.at((phones, hidden)), (phones[0] + 2) * size + hidden)]
        for at in np.flatnonzero((channel.keys == key) & (channel.hidden == hidden)):
            normals = channel.normals.at((at, slice(len(run))))
            ways.append((channel.frequencies[at], normals, (width + 2) * size + at))
        for value, normals, row in ways:
            options.append(
                (value + edges._DENSITY_WEIGHT * normals.gains(standard).sum() - cost, row)
            )
    value, row = max(options)
    own = edges._LOSS_WEIGHT * heard.losses[list(run)] - channel.background[phones]
    return value + own.sum() + channel.contexts[row, left]


def every_sentence(channel, words, heard):
    """The best score of each word sequence, by trying every word and every cut."""

    def runs(node, run=()):
        yield node, run
        for arc in np.flatnonzero(heard.sources == node) if len(run) < 3 else ():
            yield from runs(heard.targets[arc], (*run, arc))

    def cuts(node, units, left=0):
        best = {} if units else {node: 0.0}
        for middle, run in runs(node) if units else ():
            value = run_value(channel, heard, run, units[0], left)
            for end, rest in cuts(middle, units[1:], units[0]).items():
                best[end] = max(best.get(end, -math.inf), value + rest)
        return best

    def offers(state):
        spent = 0.0
        while state != NONE:
            for arc in range(*words.first_arc[state : state + 2]):
                yield int(words.words[arc]), words.targets[arc], spent + words.weights[arc]
            spent, state = spent + words.backoff_weights[state], words.backoff_targets[state]

    reached = [{} for _ in heard.times]
    reached[0][0, ()] = 0.0
    for node, paths in enumerate(reached):
        spans = {units: cuts(node, units) for units in [(0,), *itertools.chain(*WORDS)]}
        for (state, sentence), score in paths.items():
            steps = [((0,), (state, sentence), -COSTS.pause_penalty)]
            steps += [
                (units, (to, (*sentence, word)), COSTS.scale * (weight + own) - COSTS.word_penalty)
                for word, to, weight in offers(state)
                for units, own in CODED[word - 1]
            ]
            for units, key, cost in steps:
                for end in spans[units].keys() - {node}:
                    value = score + cost + spans[units][end]
                    reached[end][key] = max(reached[end].get(key, -math.inf), value)
    totals = sorted((v + COSTS.scale * words.final[k[0]], k[1]) for k, v in reached[-1].items())
    return {sentence: total for total, sentence in totals if total > -math.inf}


def backing_off(random):
    sources, labels, targets = [0, 1, 1, 1, 1, 2], [2, 1, 2, 3, 4, 3], [2, 2, 1, 1, 0, 1]
    words = word_automaton(sources, labels, targets, -2 * random.random(6), [-np.inf, -1, -0.3])
    words.backoff_targets[[0, 2]], words.backoff_weights[[0, 2]] = 1, -random.random(2)
    return words


def sentences(candidates):
    return [tuple(said.word for said in each.words) for each in candidates]


@pytest.mark.parametrize("seed", range(6))
def test_the_exact_search_finds_what_brute_force_does(distortions, seed, monkeypatch):
    monkeypatch.setattr(matcher, "_ROOM", 4)
    random, channel = np.random.default_rng(seed), channel_of(distortions)
    words, heard = backing_off(random), random_lattice(random, 5)
    search = Matcher(channel, lexicon_tree(words, flatten(CODED)), COSTS)
    found, expected = search.matches(heard, EXACT).best(25), every_sentence(channel, words, heard)
    best = sorted(expected.values(), reverse=True)[:25]
    assert [each.score for each in found] == pytest.approx(best, abs=1e-3)
    assert [expected[each] for each in sentences(found)] == pytest.approx(best, abs=1e-3)
    assert len(set(sentences(found))) == 25


def test_with_nothing_learned_it_is_edit_distance(distortions):
    from rapidfuzz.distance import Levenshtein

    random = np.random.default_rng(1)
    said = [tuple(random.integers(1, 5, 5).tolist()) for _ in range(8)]
    single = word_automaton([0] * 8, range(1, 9), [1] * 8, [0] * 8, [-np.inf, 0])
    tree = lexicon_tree(single, flatten([Coded(each, 0.0)] for each in said))
    heard = random.integers(1, 5, 5).tolist()
    search = Matcher(edit_distance(distortions, 1.0), tree)
    for each in search.matches(Heard.sequence(heard, range(1, 6)), EXACT).best(8):
        distance = Levenshtein.distance(said[each.words[0].word - 1], heard)
        assert each.score == pytest.approx(-distance, abs=1e-4)


def test_planted_distortions_are_learned_with_their_contexts(distortions):
    models = {(each.hidden, each.run): each for each in distortions.models}
    assert models[4, ()].after.keys() == {3}
    lost, doubled, kept = (models[4, run].count for run in ((), (3, 4), (4,)))
    assert lost / (lost + doubled + kept) == pytest.approx(0.8 / 2, abs=0.1)
    assert doubled / (lost + doubled + kept) == pytest.approx(1 / 3 / 2, abs=0.1)
    channel, heard = channel_of(distortions), Heard.sequence([1, 2, 1], [5, 10, 15])
    assert run_value(channel, heard, (), 4, 3) > run_value(channel, heard, (), 4, 1) + 1
    assert -40 < run_value(channel, heard, (0, 1, 2), 3, 0) < -8, "unseen, so costly but possible"


def test_a_list_keeps_the_answer_that_its_first_sequence_lost(distortions):
    tree = lexicon_tree(word_loop(np.float32([-np.inf, -4, -9, -9, -1])), flatten(CODED))
    search = Matcher(channel_of(distortions), tree)
    first, second = (Heard.sequence(e, [5, 12, 19, 30]) for e in ([0, 3, 1, 0], [0, 1, 3, 0]))
    assert sentences(search.matches(first).best(1)) == [(1,)]
    [found] = search.matches(Heard.rivals([first, second], [0.0, -1.0])).best(1)
    assert [(each.word, each.frames) for each in found.words] == [(4, (5, 12, 19))]


def test_pieces_give_the_same_words_and_give_them_early(distortions, monkeypatch):
    random = np.random.default_rng(2)
    parts = [distorted(random, WORDS[each][0]).phones[1:] for each in random.integers(4, size=60)]
    phones = np.concatenate(parts)
    heard = Heard.sequence(phones, 7 * np.arange(1, len(phones) + 1))
    search = Matcher(channel_of(distortions), lexicon_tree(backing_off(random), flatten(CODED)))
    [whole] = search.matches(heard).best(1)
    monkeypatch.setattr(matcher, "_PIECE_NODES", 8)
    [cut] = search.matches(heard).best(1)
    assert cut.words == whole.words
    pieces = matcher.pieces(heard)
    assert list(search.follow(pieces)) == whole.words
    next(search.follow(pieces := matcher.pieces(heard)))
    assert len(list(pieces)) > 15


def test_hidden_phones_follow_the_triples_inside_words(distortions):
    weights = np.float32([-np.inf, 0, 0])
    said = flatten([[Coded((2, 3, 4, 1), 0.0)], [Coded((2, 3, 4, 2), 0.0)]])
    search = phone_matcher(distortions, word_loop(weights), said)
    heard = Heard.sequence([0, 2, 3, 1, 0], [5, 12, 19, 26, 33])
    found = search.matches(heard, matcher.USUAL._replace(apart=True)).best(5, by_phones=True)
    phones = [sum((said.units for said in each.words), ()) for each in found]
    assert phones[0] == (2, 3, 4, 1)
    assert len(set(phones)) == 5
