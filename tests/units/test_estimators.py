"""Transforms, trees, durations and the network in context, each against planted parameters."""

import itertools

import numpy as np
import pytest

from vymova.acoustic import topology
from vymova.acoustic.estimation import Occupancy, accumulate, moved_means
from vymova.acoustic.lessons import Lesson
from vymova.acoustic.mixtures import Mixtures
from vymova.acoustic.streams import Stream
from vymova.acoustic.transforms import best_rotation, own_voice_sums
from vymova.acoustic.trees import LEFT, PLACE, POSITION, RIGHT, UNIT
from vymova.acoustic.voices import VoiceFitter, chained, undone
from vymova.arrays import ints, offsets_of, transformed
from vymova.automata.unit_table import ALONE, FIRST, INNER, LAST, PAUSE, unit_table
from vymova.training.contexts import Tying, frame_contexts

SIZE, STATES = 4, 12
NO_CHANGE = np.eye(SIZE, SIZE + 1)


@pytest.fixture(scope="module")
def stream():
    rng, shape = np.random.default_rng(0), (2 * STATES, SIZE)
    arrays = np.full(shape[0], 0.5), rng.normal(0, 4, shape), rng.uniform(0.3, 1, shape)
    mixtures = Mixtures(offsets_of([2] * STATES), *map(np.float32, arrays))
    return Stream("any", ints(range(SIZE)), mixtures)


def drawn(mixtures, count):
    rng = np.random.default_rng(count)
    chosen = rng.integers(len(mixtures.weights), size=count)
    values = rng.normal(mixtures.means[chosen], np.sqrt(mixtures.variances[chosen]))
    return np.float32(values), ints(chosen // 2)


def voice(spread):
    return np.float32(NO_CHANGE + np.random.default_rng(1).normal(0, spread, NO_CHANGE.shape))


def fitter_of(stream):
    return VoiceFitter(stream, ints([0]), np.full(STATES, 100.0))


def test_a_voices_transform_is_found_from_its_states(stream):
    clean, states = drawn(stream.mixtures, 12_000)
    found = fitter_of(stream).supervised(transformed(clean, undone(voice(0.15))), clean, states)
    np.testing.assert_allclose(found, voice(0.15), atol=0.04)


def test_a_voices_transform_is_found_without_them(stream):
    heard = transformed(drawn(stream.mixtures, 12_000)[0], undone(voice(0.08)))
    np.testing.assert_allclose(fitter_of(stream).unsupervised(heard), voice(0.08), atol=0.03)


@pytest.mark.parametrize("frames", [0, 1, 3])
def test_a_few_frames_change_next_to_nothing(stream, frames):
    heard = transformed(drawn(stream.mixtures, frames)[0], undone(voice(0.15)))
    np.testing.assert_allclose(fitter_of(stream).unsupervised(heard), NO_CHANGE, atol=0.02)


def test_the_models_own_frames_favour_no_transform(stream):
    sums = own_voice_sums(stream.mixtures, np.random.default_rng(0).dirichlet(np.ones(STATES)))
    np.testing.assert_allclose(sums.best(), NO_CHANGE, atol=1e-6)


def test_transforms_chain(stream):
    values, first, second = drawn(stream.mixtures, 5)[0], voice(0.1), voice(0.3)
    both = transformed(transformed(values, first), second)
    np.testing.assert_allclose(transformed(values, chained(first, second)), both, atol=1e-4)


def test_the_rotation_undoes_a_planted_mixing():
    rng = np.random.default_rng(0)
    states, mixing = ints(rng.integers(STATES, size=40_000)), rng.normal(0, 1, (SIZE, SIZE))
    sources = rng.normal(*rng.uniform(0.3, 3, (2, STATES, SIZE))[:, states])
    left = abs(best_rotation(np.float32(sources @ mixing.T), states) @ mixing)
    assert sorted(left.argmax(axis=1)) == list(range(SIZE))
    assert (np.sort(left)[:, -2] < 0.05 * left.max(axis=1)).all()


def test_means_move_as_far_as_their_frames_outweigh_the_prior(stream):
    old = stream.mixtures
    values = np.tile(old.means[0] + np.float32(0.4), (30, 1))
    (sums,) = accumulate([stream], values, Occupancy.of(ints([0] * 30)))
    moves = moved_means(old, sums, 10).means - old.means
    np.testing.assert_allclose(moves[0], 0.3, atol=1e-3)
    np.testing.assert_allclose(moves[1:], 0, atol=1e-3)


def plain_table(units, by_place=False):
    count = 1 + (units - 1) * (4 if by_place else 1)
    columns = ints(np.arange(3 * count)).reshape(count, 3, 1)
    automata = [topology.pause(columns[0]), *map(topology.left_to_right, columns[1:])]
    choice = np.zeros((1, units, 1, 4), np.int32)
    choice[0, 1:, 0] = np.arange(1, count).reshape(units - 1, -1)
    return unit_table(automata, choice)


def test_frames_are_told_their_neighbours_and_places():
    table = plain_table(3, by_place=True)
    said = [(1, FIRST), (2, INNER), (2, INNER), (1, LAST), (PAUSE, ALONE), (2, ALONE)]
    automata = table.separate()
    columns = [automata[table.choice[0, unit, 0, at]].columns[1:-1, 0] for unit, at in said]
    (found,) = frame_contexts(table, [ints(np.repeat(columns, 2))])
    assert found[::6, UNIT].tolist() == [1, 2, 2, 1, 0, 2]
    assert found[::6, LEFT].tolist() == [0, 1, 2, 2, 1, 0]
    assert found[::6, RIGHT].tolist() == [2, 2, 1, 0, 2, 0]
    assert found[::6, PLACE].tolist() == [place for _, place in said]
    assert found[:6, POSITION].tolist() == [0, 0, 1, 1, 2, 2]


def test_trees_find_planted_classes_and_serve_unseen_contexts():
    """Units 1 and 2 sound alike, as do 3 and 4. Unit 5 is a rare one, like 3."""
    rng, sounds = np.random.default_rng(0), np.array([-12, 0, 2, 12, 14, 12.2])
    contexts = ints(rng.integers([5, 5, 5, 4, 3], size=(60_000, 5)))
    contexts[:9, UNIT] = 5
    contexts = contexts[~((contexts[:, UNIT] == 1) & (contexts[:, LEFT] == 4))]
    left, unit, right, place, position = contexts.T
    values = rng.normal(0, 1, (len(contexts), 2))
    values[:, 0] += sounds[unit]
    values[:, 1] += 3 * ((unit == 1) & (position == 0) & (left >= 3))
    values[:, 1] += 3 * ((unit == 2) & (position == 2) & (right == PAUSE))
    values[:, 1] += 3 * ((unit == 4) & (position == 1) & (place == FIRST))
    tying = Tying.fit(plain_table(6), contexts, np.float32(values), len(values))
    table = tying.table()
    automata = table.separate()

    def columns(left, unit, right, place):
        chosen = table.choice[table.left_class[left], unit, table.right_class[right], place]
        return automata[chosen].columns[1:-1, 0].tolist()

    assert table.width == tying.width == 3 + 4 * 3 + 3
    assert columns(1, 1, 1, INNER) == columns(2, 1, 3, LAST) != columns(3, 1, 1, INNER)
    assert columns(4, 1, 1, INNER) == columns(3, 1, 1, INNER)
    assert columns(1, 2, PAUSE, LAST) != columns(1, 2, 4, LAST) == columns(3, 2, 1, FIRST)
    assert columns(1, 4, 1, FIRST) != columns(1, 4, 1, ALONE) == columns(1, 4, 1, INNER)
    assert columns(1, 5, 1, INNER) == columns(1, 3, 1, INNER)
    for context in itertools.product(range(6), range(6), range(6), range(4)):
        states = tying.states(ints([(*context, each) for each in range(3)]))
        assert states.tolist() == columns(*context)


def test_units_in_context_share_what_they_learn_of_durations():
    unit = topology.left_to_right(ints([[0]]))
    automata = unit_table([unit, unit], np.zeros((1, 1, 1, 4), np.int32)).automata
    counts = np.array([1000, 9000, 1000, 0, 0, 0], float)
    learned = topology.reestimate_transitions(automata, topology.pooled_counts(automata, counts))
    stays = np.exp(learned.weights[learned.sources == learned.targets])
    np.testing.assert_allclose(stays, 0.9, atol=0.01)


def durations(automaton):
    """The chance of each number of frames, from 0."""
    steps = np.zeros((len(automaton.columns),) * 2)
    np.add.at(steps, (automaton.sources, automaton.targets), np.exp(automaton.weights))
    return np.array([np.linalg.matrix_power(steps, 1 + frames)[0, -1] for frames in range(300)])


@pytest.mark.parametrize("mean", [2, 5, 12])
def test_stretched_states_keep_their_mean_and_their_shortest_path(mean):
    unit = topology.left_to_right(ints([[1], [2]]))
    counts = np.array([1, mean - 1, 1, mean - 1, 1]) * 1e6
    automata = [topology.pause(ints([[0]])), topology.reestimate_transitions(unit, counts)]
    table = topology.stretched(unit_table(automata, np.zeros((1, 2, 1, 4), np.int32)))
    pause, after = map(durations, table.separate())
    before = durations(automata[1])
    np.testing.assert_allclose(pause, durations(automata[0]))
    assert after.sum() == pytest.approx(1, abs=1e-4)
    assert after @ np.arange(300) == pytest.approx(2 * mean, rel=0.02)
    assert after[1] == 0 < after[2]
    assert after[:4].sum() < (1.001 if mean == 2 else 0.2) * before[:4].sum()


def test_the_network_tells_states_apart_by_their_neighbours():
    """Rising and falling frames have the same values."""
    ramp = np.float32(np.linspace(-12, 12, 40))[:, None]
    recordings = [([ramp], ints([1] * 40)), ([ramp[::-1]], ints([2] * 40))] * 20
    lesson = Lesson.of(recordings, ints([0]), np.float32([2]))
    network = lesson.teach(lesson.blank_network(3), 100, 0.01)
    assert (network.scores(ramp)[:, 1:].argmax(axis=1) == 0).all()
    assert (network.scores(ramp[::-1])[:, 1:].argmax(axis=1) == 1).all()
    np.testing.assert_allclose(network.scores(ramp, slice(3, 9)), network.scores(ramp)[3:9], 1e-4)
