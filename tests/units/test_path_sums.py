"""Forward-backward, Viterbi and transcript graphs against a list of every path."""

import math

import numpy as np
import pytest
from every_path import Language, Machine, expectations, paths, reading_expectations, readings
from random_graphs import (
    as_automaton,
    as_table,
    random_machine,
    random_pronunciations,
    random_scores,
    random_units,
)

from vymova.arrays import offsets_of
from vymova.automata.forward_backward import forward_backward
from vymova.automata.product import Drift, Product, transitions_of
from vymova.automata.viterbi import viterbi
from vymova.language.pronunciations import Coded
from vymova.search.transcript import transcript_graph


def close(expected):
    return pytest.approx(expected, rel=1e-4, abs=1e-4)


def cases(streams, count=150):
    for seed in range(count):
        rng = np.random.default_rng([seed, streams])
        yield seed, random_machine(rng, streams), random_scores(rng, seed % 5 + 1, streams)


@pytest.mark.parametrize("streams", [1, 2])
def test_forward_backward_sums_every_path(streams):
    possible = []
    for seed, machine, scores in cases(streams):
        total, occupancy, counts = expectations(machine, scores)
        found = forward_backward(as_automaton(machine, streams), scores)
        assert found.log_values[0] == close(total), seed
        assert found.occupancy == close(occupancy), seed
        assert found.arc_counts == close(counts), seed
        possible.append(total > -math.inf)
    assert 0.4 < np.mean(possible) < 0.9


@pytest.mark.parametrize("streams", [1, 2])
def test_viterbi_finds_the_best_path(streams):
    for seed, machine, scores in cases(streams):
        found = paths(machine, scores)
        value, states = viterbi(as_automaton(machine, streams), scores)
        assert value == close(max((path.value for path in found), default=-math.inf)), seed
        if found:
            assert any(list(p.states) == states and p.value == close(value) for p in found), seed


def test_recordings_between_cuts_do_not_touch_each_other():
    for seed in range(80):
        rng = np.random.default_rng(seed)
        machine = random_machine(rng)
        parts = [random_scores(rng, frames) for frames in rng.integers(1, 5, 4)]
        totals, occupancies, counts = zip(*(expectations(machine, x) for x in parts), strict=True)
        cuts = offsets_of([len(each) for each in parts])
        found = forward_backward(as_automaton(machine), np.concatenate(parts), cuts=cuts)
        assert found.log_values == close(np.array(totals)), seed
        assert found.occupancy == close(np.concatenate(occupancies)), seed
        assert found.arc_counts == close(sum(counts)), seed


def test_a_narrow_beam_keeps_a_path_that_must_end_in_badly_fitting_states():
    chain = [(state, state + step, -0.7) for state in (1, 2, 3) for step in (0, 1)]
    machine = Machine(((), (0,), (1,), (2,), ()), ((0, 1, 0.0), *chain))
    scores = np.tile(np.float32([0, -50, -50]), (6, 1))
    total, occupancy, _ = expectations(machine, scores)
    found = forward_backward(as_automaton(machine), scores, beam=10)
    assert found.log_values[0] == close(total)
    assert found.occupancy == close(occupancy)


def test_ten_thousand_frames_do_not_underflow():
    # Every state is as likely after any other, so the frames are independent.
    priors = np.log([0.5, 0.3, 0.2])
    arcs = [(a, b + 1, priors[b]) for a in range(4) for b in range(3)]
    arcs = sorted(arcs + [(a, 4, 0.0) for a in (1, 2, 3)])
    automaton = as_automaton(Machine(((), (0,), (1,), (2,), ()), tuple(arcs)))
    scores = np.random.default_rng(0).normal(-900, 4, (10_000, 3)).astype(np.float32)
    joint = scores.astype(float) + priors
    each_frame = np.logaddexp.reduce(joint, axis=1)
    found = forward_backward(automaton, scores)
    assert found.log_values[0] == pytest.approx(each_frame.sum(), rel=1e-6)
    np.testing.assert_allclose(found.occupancy, np.exp(joint - each_frame[:, None]), atol=1e-3)
    assert found.arc_counts.sum() == pytest.approx(10_001, rel=1e-3)


@pytest.mark.parametrize(
    ("streams", "shape"),
    [
        (1, {}),
        (1, {"context": True}),
        (2, {"context": True}),
        (1, {"context": True, "silent_at": 1}),
    ],
    ids=str,
)
def test_a_transcript_graph_holds_every_pronunciation_and_pause(streams, shape):
    possible = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        units, pause = random_units(rng, streams, **shape), -rng.uniform(0, 2)
        words = [random_pronunciations(rng) for _ in range(seed % 4)]
        arcs = [(at, at + 1, at + 1, 0.0) for at in range(len(words))]
        arcs += [(at, 0, at, pause) for at in range(len(words) + 1)]
        language = Language(arcs, {len(words): 0.0}, dict(enumerate([[((0,), 0.0)], *words])))
        scores = random_scores(rng, 7 if len(words) > 1 else 5, streams)
        total, occupancy, counts = reading_expectations(language, units, scores)

        table = as_table(units, streams)
        coded = [[Coded(*each) for each in word] for word in words]
        graph = transcript_graph(coded, Product([table], Drift()), pause)
        automaton = graph.automaton(transitions_of([table]))
        found = forward_backward(automaton, scores)
        assert found.log_values[0] == close(total), seed
        assert found.occupancy == close(occupancy), seed
        (origins,) = graph.origins.T
        copied = origins >= 0
        by_origin = np.bincount(origins[copied], found.arc_counts[copied], len(counts))
        assert by_origin == close(counts), seed
        best = max((each.best for each in readings(language, units, scores)), default=-math.inf)
        assert viterbi(automaton, scores)[0] == close(best), seed
        possible += total > -math.inf
    assert possible >= 10
