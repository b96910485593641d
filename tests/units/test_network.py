"""The network against planted classes."""

import numpy as np

from vymova.acoustic.network import train_network

CENTRES = np.array([[0, 0], [3, 0], [0, 3]])


def test_scores_are_likelihoods_whatever_the_priors_and_the_scale():
    rng = np.random.default_rng(0)
    states = rng.choice(3, 20_000, p=[0.8, 0.15, 0.05])
    scale, shift = np.array([100, 0.01]), np.array([-500, 1])
    values = (rng.normal(CENTRES[states]) * scale + shift).astype(np.float32)
    network = train_network(values, states, 3)

    def scores(points):
        return network.scores((np.array(points) * scale + shift).astype(np.float32))

    assert scores(CENTRES).argmax(axis=1).tolist() == [0, 1, 2]
    # Half-way between two centres, their likelihoods are equal, though their priors are not.
    to_second, to_third = scores([[1.5, 0], [0, 1.5]])
    assert abs(to_second[0] - to_second[1]) < 0.4
    assert abs(to_third[0] - to_third[2]) < 0.4
