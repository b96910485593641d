"""Training a network that hears each frame among its neighbours.

A small corpus would be learned by heart, so every example is drawn anew: at another tempo, through
a slightly different transform, with an offset and with noise.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from vymova.acoustic.network import BATCH, NOISE_ROWS, Network, descend, first_layers
from vymova.arrays import NONE, Floats, Ints, ints, offsets_of
from vymova.jit import kernel
from vymova.progress import track

_CONTEXT = (-8, -4, 0, 4, 8)
_BLEND = (0.45, 1.0)
_HIDDEN = 192, 1024
_PAUSE_STRIDE = 4
_MOST_EPOCHS = 6
_DRAWS_PER_ROOT_FRAME = 1700
_DECAY = 0.1
_WARMING_STEPS = 20
_UNADAPTED_SHARE = 0.25
_TEMPO = 0.25
_WARP = 0.2
_WARPS, _WARPS_IN_BATCH = 256, 16
_OFFSET = 0.3
_NOISE = 0.6
_UNHEARD_COUNT = 0.01


@dataclass(frozen=True)
class Lesson:
    values: Floats
    """Copies × frames × features: as recognition should hear them, then any without adaptation."""
    deviations: Floats
    """Of each feature, within a state."""
    first_frame: Ints
    """Offsets of each recording's frames."""
    frames: Ints
    """Those to learn from."""
    states: Ints
    """For each of `frames`."""

    @classmethod
    def of(
        cls, recordings: Sequence[tuple[Sequence[Floats], Ints]], pause: Ints, deviations: Floats
    ) -> Lesson:
        """Each recording has its copies and its frames' states."""
        first_frame = offsets_of([len(states) for _, states in recordings])
        values = np.concatenate([copies for copies, _ in recordings], axis=1)
        values /= deviations
        states = np.concatenate([states for _, states in recordings])
        spare = np.isin(states, pause) & (np.arange(len(states)) % _PAUSE_STRIDE > 0)
        frames = ints(np.flatnonzero((states != NONE) & ~spare))
        return cls(values, deviations, first_frame, frames, states[frames])

    @property
    def usual_steps(self) -> int:
        count = len(self.frames)
        return round(min(_MOST_EPOCHS * count, _DRAWS_PER_ROOT_FRAME * count**0.5) / BATCH)

    def blank_network(self, states: int) -> Network:
        """Of a size that suits the amount of data, and with no preference for any state."""
        hidden = int(np.clip(64 * round(len(self.frames) ** 0.5 / 64), *_HIDDEN))
        spread = np.tile(self.deviations, len(_CONTEXT))[:, None]
        first, *others = first_layers(len(spread), hidden, states, np.random.default_rng(0))
        return Network(0.7 * first / spread, *others, ints(_CONTEXT), np.float32(_BLEND))  # type: ignore[call-arg,arg-type]

    def teach(self, network: Network, steps: int, rate: float) -> Network:
        """The network after so many more steps, whose rate falls from `rate` to 0."""
        spread = np.tile(self.deviations, len(network.context))[:, None]
        # Likelihoods times priors are posteriors. So states that the lesson lacks keep their place.
        counts = np.bincount(self.states, minlength=len(network.second_bias)) + _UNHEARD_COUNT
        priors = np.log(counts / counts.mean(), dtype=np.float32)
        first, bias, second = network.first * spread, network.first_bias, network.second
        layers = [first, bias.copy(), second.copy(), network.second_bias + priors]
        batches = self._batches(network.context, steps, rate)
        descend(layers, track(batches, "Training the network", steps), _DECAY)
        return Network(first / spread, layers[1], layers[2], layers[3] - priors, *network[4:])

    def _batches(
        self, context: Ints, steps: int, rate: float
    ) -> Iterator[tuple[Floats, Ints, float]]:
        rng, (copies, length, size) = np.random.default_rng(steps), self.values.shape

        def normal(scale: float, *shape: int) -> Floats:
            return np.float32(scale) * rng.standard_normal(shape, np.float32)

        noise = normal(_NOISE, NOISE_ROWS + BATCH, len(context), size)
        offsets = normal(_OFFSET, NOISE_ROWS + BATCH, size)
        warps = np.eye(size, dtype=np.float32) + normal(_WARP / size**0.5, _WARPS, size, size)
        values, order = self.values.reshape(-1, size), np.empty(0, np.int64)
        for step in range(1, steps + 1):
            while len(order) < BATCH:
                order = np.append(order, rng.permutation(len(self.frames)))
            chosen, order = order[:BATCH], order[BATCH:]
            frames = self.frames[chosen, None]
            recording = np.searchsorted(self.first_frame, frames, "right")
            reach = np.rint(context * np.exp(rng.uniform(-_TEMPO, _TEMPO, (BATCH, 1)))).astype(int)
            rows = (frames + reach).clip(
                self.first_frame[recording - 1], self.first_frame[recording] - 1
            )
            rows += (copies - 1) * length * (rng.random((BATCH, 1)) < _UNADAPTED_SHARE)
            heard = values.take(rows, axis=0).reshape(_WARPS_IN_BATCH, -1, size)
            heard = (heard @ warps[rng.integers(_WARPS, size=len(heard))]).reshape(BATCH, -1, size)
            at, other = rng.integers(NOISE_ROWS, size=2)
            _disturb(heard, noise[at:], offsets[other:])
            share = min(step / _WARMING_STEPS, 1 - step / (steps + 1))
            yield heard.reshape(BATCH, -1), self.states[chosen], rate * share


@kernel
def _disturb(heard: Floats, noise: Floats, offsets: Floats) -> None:
    for example in range(len(heard)):
        for frame in range(heard.shape[1]):
            row, own, offset = heard[example, frame], noise[example, frame], offsets[example]
            for feature in range(len(row)):
                row[feature] += own[feature] + offset[feature]
