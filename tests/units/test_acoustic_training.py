"""Mixture scores against their formula, and Baum-Welch against a planted model."""

import numpy as np
import pytest

from vymova.acoustic.mixtures import Mixtures
from vymova.acoustic.streams import Stream, score
from vymova.arrays import ints, offsets_of
from vymova.automata.automaton import NON_EMITTING, from_arcs
from vymova.automata.unit_table import unit_table
from vymova.language.pronunciations import Coded
from vymova.parallel import workers
from vymova.training.baum_welch import BaumWelch
from vymova.training.shards import Example
from vymova.training.units import Acoustics

# Column 0 is the pause, and each of two units has two states of two Gaussians.
STAYS = np.array([0.7, 0.6, 0.85, 0.8, 0.5])
WEIGHTS = np.array([[0.5, 0.5], [0.3, 0.7], [0.6, 0.4], [0.8, 0.2], [0.45, 0.55]])
CENTRES = np.array([[0, 0], [10, 0], [0, 10], [-10, 0], [0, -10]])
MEANS = CENTRES[:, None] + np.array([[-2, -2], [2, 2]])
VARIANCES = np.random.default_rng(0).uniform(0.4, 1.2, MEANS.shape)
STATES = [(0,), (1, 2), (3, 4)]


def mixtures(sizes, weights, means, variances):
    return Mixtures(offsets_of(sizes), *(np.float32(x) for x in (weights, means, variances)))


def random_stream(rng, dimensions, sizes, weight):
    weights = np.concatenate([rng.dirichlet(np.ones(size)) for size in sizes])
    shape = len(weights), len(dimensions)
    own = mixtures(sizes, weights, rng.normal(0, 1, shape), rng.uniform(0.2, 3, shape))
    return Stream("any", ints(dimensions), own, weight)


def log_densities(stream, values):
    own = stream.mixtures
    gaps = values[:, None, stream.dimensions].astype(float) - own.means
    variances = own.variances.astype(float)
    each = np.log(own.weights) - 0.5 * (np.log(2 * np.pi * variances) + gaps**2 / variances).sum(2)
    return stream.weight * np.logaddexp.reduceat(each, own.first_gaussian[:-1], axis=1)


@pytest.mark.parametrize("frames", [1, 7, 8, 130, 1500])
def test_scores_are_weighted_log_densities(frames):
    rng = np.random.default_rng(frames)
    streams = [
        random_stream(rng, range(13), [1, 2, 5, 16, 33, 1, 200], 1.0),
        random_stream(rng, [14, 3, 13], [3, 1, 8], 0.4),
    ]
    values = rng.normal(0, 1.5, (frames, 15)).astype(np.float32)
    values[-1] *= 30  # far from every Gaussian
    expected = np.hstack([log_densities(each, values) for each in streams])
    np.testing.assert_allclose(score(streams, values), expected, rtol=1e-4, atol=1e-3)
    for columns in ([0, 3, 4, 8], [2, 6, 7]):
        found = score(streams, values, ints(columns))
        np.testing.assert_allclose(found, expected[:, columns], rtol=1e-4, atol=1e-3)


def test_the_chosen_columns_may_leave_out_a_stream():
    rng = np.random.default_rng(0)
    streams = [random_stream(rng, [0], [2, 1], 1.0), random_stream(rng, [1], [3], 1.0)]
    values = rng.normal(0, 1, (5, 2)).astype(np.float32)
    found = score(streams, values, ints([2]))
    np.testing.assert_allclose(found, log_densities(streams[1], values), rtol=1e-4, atol=1e-3)


def sampled_examples(count):
    rng = np.random.default_rng(1)
    examples = []
    for _ in range(count):
        said = rng.integers(1, 3, rng.integers(1, 4)).tolist()
        states = [state for unit in (0, *said, 0) for state in STATES[unit]]
        frames = np.repeat(states, rng.geometric(1 - STAYS[states]))
        gaussians = (rng.random(len(frames)) > WEIGHTS[frames, 0]).astype(int)
        values = rng.normal(MEANS[frames, gaussians], np.sqrt(VARIANCES[frames, gaussians]))
        words = tuple((Coded((unit,), 0.0),) for unit in said)
        examples.append(Example(words, values.astype(np.float32)))
    return examples


def rough_start(dimensions_by_stream, gaussians=2):
    """Even weights and transitions, wide variances, and means a deviation or two astray."""
    rng = np.random.default_rng(2)
    means = MEANS if gaussians == 2 else CENTRES[:, None]
    streams, automata = [], []
    for dimensions in dimensions_by_stream:
        own = means[..., dimensions].reshape(-1, len(dimensions))
        own = own + rng.uniform(-1, 1, own.shape)
        start = mixtures([gaussians] * 5, [1 / gaussians] * len(own), own, np.full(own.shape, 4))
        streams.append(Stream("any", ints(dimensions), start))
    for states in STATES:
        columns = [[each] for each in (NON_EMITTING, *states, NON_EMITTING)]
        arcs = [(0, 1, 0.0)]
        arcs += [(at, at + on, np.log(0.5)) for at in range(1, len(states) + 1) for on in (0, 1)]
        automata.append(from_arcs(columns, *zip(*arcs, strict=True)))
    choice = np.broadcast_to(np.arange(3)[:, None, None], (1, 3, 1, 4))
    return Acoustics(tuple(streams), (unit_table(automata, ints(choice)),) * len(streams))


def trained(start, examples, passes, run=map):
    training = BaumWelch(start, examples, run)
    for _ in range(passes):
        training.full_pass()
    return training


def check_mixtures(stream):
    found, dimensions = stream.mixtures, stream.dimensions
    means = found.means.reshape(5, 2, -1)
    order = np.arange(5)[:, None], np.argsort(means[..., 0], axis=1)
    np.testing.assert_allclose(means[order], MEANS[..., dimensions], atol=0.15)
    variances = found.variances.reshape(5, 2, -1)[order]
    np.testing.assert_allclose(variances, VARIANCES[..., dimensions], rtol=0.2)
    np.testing.assert_allclose(found.weights.reshape(5, 2)[order], WEIGHTS, atol=0.04)


@pytest.mark.parametrize("dimensions_by_stream", [[[0, 1]], [[0], [1]]], ids=str)
def test_baum_welch_recovers_a_planted_model(dimensions_by_stream):
    training = trained(rough_start(dimensions_by_stream), sampled_examples(1500), 30)
    for stream in training.acoustics.streams:
        check_mixtures(stream)
    for automata, *_ in training.acoustics.units:
        # The pause's own loop vies with a second pause, so only the units' loops are determined.
        stays = np.exp(automata.weights[automata.sources == automata.targets])
        np.testing.assert_allclose(stays[1:], STAYS[1:], atol=0.03)
    assert np.diff(training.log_likelihoods).min() > -1e-3


def test_single_gaussians_grow_into_the_planted_pairs():
    training = trained(rough_start([[0, 1]], gaussians=1), sampled_examples(1500), 3)
    assert training.grow([2])
    for _ in range(100):
        training.mixture_pass()
    training.full_pass()
    assert training.log_likelihoods[-1] > training.log_likelihoods[-2] + 0.3
    assert not training.grow([2])


def test_the_model_does_not_depend_on_the_workers():
    examples, results = sampled_examples(900), []
    for jobs in (1, 3):
        with workers(jobs) as run:
            results.append(trained(rough_start([[0, 1]]), examples, 2, run).acoustics)
    one, three = results
    np.testing.assert_array_equal(one.streams[0].mixtures.means, three.streams[0].mixtures.means)
    np.testing.assert_array_equal(one.units[0].automata.weights, three.units[0].automata.weights)


def test_a_unit_that_is_never_heard_keeps_its_values():
    start = rough_start([[0, 1]])
    without = [x for x in sampled_examples(100) if all(w[0].units == (1,) for w in x.words)]
    too_short = Example(((Coded((2,), 0.0),),), np.zeros((1, 2), np.float32))
    training = trained(start, [*without, too_short], 2)
    before, after = start.streams[0].mixtures, training.acoustics.streams[0].mixtures
    np.testing.assert_allclose(after.means[-4:], before.means[-4:])
    np.testing.assert_allclose(after.variances[-4:], before.variances[-4:])
    assert training.acoustics.units[0].automata.weights[-4:] == pytest.approx(np.log([0.5] * 4))
    assert np.isfinite(training.log_likelihoods).all()
