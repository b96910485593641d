"""A network of one hidden layer that tells a stream's states apart.

Mixtures learn each state from its own frames alone. The network shares what it learns among all
states, and its mistakes are other ones, so the two together make fewer.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from vymova.acoustic.mixtures import fast_exp
from vymova.arrays import Floats, Ints, in_context, ints
from vymova.jit import kernel

BATCH = 256
NOISE_ROWS = 8192

_HIDDEN = 128
_EPOCHS = 8
_STEPS = 600, 3000
_RATE = 0.01
_DECAY = 0.05
_INPUT_NOISE = 0.4  # deviations; without it the network learns its examples by heart
_TINY = np.float32(1e-18)  # keeps idle weights' momenta clear of subnormal numbers, which are slow


class Network(NamedTuple):
    first: Floats
    first_bias: Floats
    second: Floats
    second_bias: Floats
    context: Ints = ints([0])
    """The frames that it sees, counted from the one that it scores."""
    blend: Floats = np.array([0.2, 0.8], np.float32)
    """The weights of the mixtures' scores and of its own."""

    def scores(self, values: Floats, frames: slice = slice(None)) -> Floats:
        """Frames × states of log likelihoods, but for a constant in each frame."""
        found: Floats = _outputs(self[:4], in_context(values, self.context, frames))[1]
        return found


def train_network(values: Floats, states: Ints, count: int) -> Network:
    """From frames without their neighbours. `states` has each frame's, of `count`."""
    rng, size = np.random.default_rng(0), values.shape[1]
    mean, deviation = values.mean(axis=0), np.maximum(values.std(axis=0), 1e-6)
    values = (values - mean) / deviation
    layers = first_layers(size, _HIDDEN, count, rng)
    noise = _INPUT_NOISE * rng.standard_normal((NOISE_ROWS + BATCH, size), np.float32)
    steps = int(np.clip(_EPOCHS * len(values) // BATCH, *_STEPS))

    def batches() -> Iterator[tuple[Floats, Ints, float]]:
        for step in range(1, steps + 1):
            chosen, at = rng.integers(len(values), size=BATCH), rng.integers(NOISE_ROWS)
            yield (
                values[chosen] + noise[at : at + BATCH],
                states[chosen],
                _RATE * (1 - step / steps),
            )

    descend(layers, batches(), _DECAY)
    # Posteriors over priors are likelihoods.
    priors = np.log(np.bincount(states, minlength=count) + 1, dtype=np.float32)
    first = layers[0] / deviation[:, None]
    return Network(first, layers[1] - mean @ first, layers[2], layers[3] - priors)


def first_layers(inputs: int, hidden: int, states: int, rng: np.random.Generator) -> list[Floats]:
    return [
        rng.standard_normal((inputs, hidden), np.float32) / inputs**0.5,
        *(np.zeros(shape, np.float32) for shape in (hidden, (hidden, states), states)),
    ]


def descend(
    layers: Sequence[Floats], batches: Iterable[tuple[Floats, Ints, float]], decay: float
) -> None:
    """Lower the cross-entropy by AdamW, in place. A batch has inputs, their states and a rate."""
    momenta, squares = ([np.zeros(each.size, np.float32) for each in layers] for _ in range(2))
    for step, (values, states, rate) in enumerate(batches, 1):
        hidden, errors = _outputs(layers, values)
        _to_errors(errors, errors.max(axis=1), ints(states))
        inner = errors @ layers[2].T
        inner *= hidden > 0
        gradients = values.T @ inner, inner.sum(axis=0), hidden.T @ errors, errors.sum(axis=0)
        for weights, gradient, *history in zip(layers, gradients, momenta, squares, strict=True):
            _step(weights.ravel(), gradient.ravel(), *history, rate, decay, 1 - 0.99**step)  # type: ignore[call-arg,arg-type]


def _outputs(layers: Sequence[Floats], inputs: Floats) -> tuple[Floats, Floats]:
    hidden = inputs @ layers[0]
    hidden += layers[1]
    found = np.maximum(hidden, 0, out=hidden) @ layers[2]
    found += layers[3]
    return hidden, found


@kernel
def _to_errors(outputs: Floats, peaks: Floats, states: Ints) -> None:
    """Each state's posterior, less 1 for the right one."""
    for frame in range(len(outputs)):
        row, peak, total = outputs[frame], peaks[frame], np.float32(0)
        for state in range(len(row)):
            row[state] = fast_exp(row[state] - peak)
            total += row[state]
        for state in range(len(row)):
            row[state] /= total
        row[states[frame]] -= 1


@kernel
def _step(
    weights: Floats,
    gradient: Floats,
    momentum: Floats,
    square: Floats,
    rate: float,
    decay: float,
    seen: float,
) -> None:
    size, kept, fresh = np.float32(rate), np.float32(1 - rate * decay), np.float32(1 / seen)
    for at in range(len(weights)):
        slope = gradient[at] + _TINY
        momentum[at] += np.float32(0.1) * (slope - momentum[at])
        square[at] += np.float32(0.01) * (slope * slope + _TINY - square[at])
        spread = np.sqrt(square[at] * fresh) + np.float32(1e-6)
        weights[at] = kept * weights[at] - size * momentum[at] / spread
