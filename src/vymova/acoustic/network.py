"""A network of one hidden layer that tells a stream's states apart.

Mixtures learn each state from its own frames alone. The network shares what it learns among all
states, and its mistakes are other ones, so the two together make fewer.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from vymova.arrays import Floats, Ints

_HIDDEN = 128
_BATCH = 256
_EPOCHS = 8
_STEPS = 600, 3000
_RATE = 0.01
_DECAY = 0.05
_INPUT_NOISE = 0.4  # deviations; without it the network learns its examples by heart
_NOISE_ROWS = 8192


class Network(NamedTuple):
    first: Floats
    first_bias: Floats
    second: Floats
    second_bias: Floats

    def scores(self, values: Floats) -> Floats:
        """Frames × states of log likelihoods, but for a constant in each frame."""
        found: Floats = self._hidden(values) @ self.second + self.second_bias
        return found

    def _hidden(self, values: Floats) -> Floats:
        return np.maximum(values @ self.first + self.first_bias, 0)


def train_network(values: Floats, states: Ints, count: int) -> Network:
    """By cross-entropy and AdamW. `states` has each frame's, of `count`."""
    rng, size = np.random.default_rng(0), values.shape[1]
    mean, deviation = values.mean(axis=0), np.maximum(values.std(axis=0), 1e-6)
    values = (values - mean) / deviation
    net = Network(
        rng.standard_normal((size, _HIDDEN), np.float32) / size**0.5,
        *(np.zeros(shape, np.float32) for shape in (_HIDDEN, (_HIDDEN, count), count)),
    )
    momenta, squares = ([np.zeros_like(each) for each in net] for _ in range(2))
    noise = _INPUT_NOISE * rng.standard_normal((_NOISE_ROWS + _BATCH, size), np.float32)
    steps = int(np.clip(_EPOCHS * len(values) // _BATCH, *_STEPS))
    for step in range(1, steps + 1):
        chosen, at = rng.integers(len(values), size=_BATCH), rng.integers(_NOISE_ROWS)
        gradients = _gradients(net, values[chosen] + noise[at : at + _BATCH], states[chosen])
        rate, seen = _RATE * (1 - step / steps), 1 - 0.99**step
        for weights, gradient, momentum, square in zip(
            net, gradients, momenta, squares, strict=True
        ):
            momentum += 0.1 * (gradient - momentum)
            square += 0.01 * (gradient * gradient - square)
            weights -= rate * (momentum / (np.sqrt(square / seen) + 1e-6) + _DECAY * weights)
    # Posteriors over priors are likelihoods.
    priors = np.log(np.bincount(states, minlength=count) + 1, dtype=np.float32)
    first = net.first / deviation[:, None]
    return Network(first, net.first_bias - mean @ first, net.second, net.second_bias - priors)


def _gradients(net: Network, values: Floats, states: Ints) -> tuple[Floats, ...]:
    hidden = net._hidden(values)
    errors = hidden @ net.second + net.second_bias
    errors -= errors.max(axis=1, keepdims=True)
    # The floor keeps clear of subnormal numbers, which are very slow.
    np.exp(np.maximum(errors, -20, out=errors), out=errors)
    errors /= errors.sum(axis=1, keepdims=True)
    errors[np.arange(len(states)), states] -= 1
    inner = (errors @ net.second.T) * (hidden > 0)
    return values.T @ inner, inner.sum(axis=0), hidden.T @ errors, errors.sum(axis=0)
