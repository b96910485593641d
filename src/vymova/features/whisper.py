"""The first layers of Whisper's encoder, in numpy.

After Radford and others: "Robust speech recognition via large-scale weak supervision", 2022.
Whisper pads every clip to 30 s. Here a clip is heard alone, which is many times quicker.
"""

from __future__ import annotations

import functools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from vymova.arrays import Array, Floats

RATE = 16000
HOP = 160
STRIDE = 2
"""Frames of the spectrum for each of the encoder's."""
POSITIONS = "embed_positions.weight"

_WINDOW = 400
_HEAD = 64  # in every size of Whisper
_DECADES = 8.0
_LOWEST_EXPONENT = -40.0  # keeps clear of subnormal numbers, which are slow
# Abramowitz and Stegun's 26.2.17, for the tail of the normal distribution to within 1e-7.
_TAIL_SCALE = 0.2316419
_TAIL_TERMS = (1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.319381530)


def shapes(bands: int, width: int, positions: int, layers: int) -> dict[str, tuple[int, ...]]:
    """The arrays of an encoder, by their published names."""
    weights: dict[str, tuple[int, ...]] = {"conv1": (width, bands, 3), "conv2": (width, width, 3)}
    for layer in range(layers):
        own = {f"self_attn.{each}_proj": (width, width) for each in ("q", "k", "v", "out")}
        own |= {"fc1": (4 * width, width), "fc2": (width, 4 * width)}
        weights |= {f"layers.{layer}.{name}": shape for name, shape in own.items()}
        weights |= {f"layers.{layer}.{e}_layer_norm": (width,) for e in ("self_attn", "final")}
    biases = {f"{name}.bias": e[:1] for name, e in weights.items() if "k_proj" not in name}
    return (
        {f"{name}.weight": e for name, e in weights.items()}
        | biases
        | {POSITIONS: (positions, width)}
    )


def layers_among(names: Iterable[str]) -> int:
    return sum(name.endswith(".fc1.weight") for name in names)


@dataclass(frozen=True, eq=False)
class Whisper:
    """Threads can share it."""

    arrays: Mapping[str, Array]

    @property
    def layers(self) -> int:
        return layers_among(self.arrays)

    @property
    def width(self) -> int:
        return len(self.arrays["conv1.weight"])

    @property
    def bands(self) -> int:
        return int(self.arrays["conv1.weight"].shape[1])

    def is_sound(self, positions: int) -> bool:
        """Whether the arrays are those of an encoder that can hear so many frames at once."""
        if np.ndim(self.arrays.get("conv1.weight", 0)) != 3:
            return False
        found = {name: each.shape for name, each in self.arrays.items()}
        return (
            found == shapes(self.bands, self.width, positions, self.layers)
            and min(self.bands, self.width, self.layers) > 0
            and self.width % _HEAD == 0
            and all(e.dtype.kind == "f" and np.isfinite(e).all() for e in self.arrays.values())
        )

    def states(self, mel: Floats) -> Floats:
        """The last layer's output. Row `t` is centred on the frame `STRIDE × t` of `mel`."""
        values = self._convolved("conv2", self._convolved("conv1", mel, 1), STRIDE)
        values += self._single[POSITIONS][: len(values)]
        for layer in (f"layers.{each}" for each in range(self.layers)):
            values += self._attended(f"{layer}.self_attn", values)
            inner = self._linear(f"{layer}.fc1", self._normed(f"{layer}.final", values))
            values += self._linear(f"{layer}.fc2", _gelu(inner))
        return values

    def _attended(self, name: str, values: Floats) -> Floats:
        normed = self._normed(name, values)
        queries, keys, carried = (
            self._linear(f"{name}.{each}_proj", normed)
            .reshape(len(values), -1, _HEAD)
            .swapaxes(0, 1)
            for each in "qkv"
        )
        shares = (queries * _HEAD**-0.5) @ keys.swapaxes(1, 2)
        shares -= shares.max(axis=2, keepdims=True)
        np.exp(np.maximum(shares, _LOWEST_EXPONENT, out=shares), out=shares)
        mixed = shares @ carried / shares.sum(axis=2, keepdims=True)
        return self._linear(f"{name}.out_proj", mixed.swapaxes(0, 1).reshape(values.shape))

    def _convolved(self, name: str, values: Floats, stride: int) -> Floats:
        near = sliding_window_view(np.pad(values, ((1, 1), (0, 0))), 3, axis=0)[::stride]
        return _gelu(self._linear(name, near.reshape(len(near), -1)))

    def _linear(self, name: str, values: Floats) -> Floats:
        weights = self._single[f"{name}.weight"]
        found: Floats = values @ weights.reshape(len(weights), -1).T
        found += self._single.get(f"{name}.bias", 0)
        return found

    def _normed(self, name: str, values: Floats) -> Floats:
        scale, offset = (self._single[f"{name}_layer_norm.{each}"] for each in ("weight", "bias"))
        return standardised(values) * scale + offset

    @cached_property
    def _single(self) -> dict[str, Floats]:
        return {name: np.asarray(each, np.float32) for name, each in self.arrays.items()}


def standardised(values: Floats) -> Floats:
    """Each row with mean 0 and variance 1."""
    centred: Floats = values - values.mean(axis=1, keepdims=True)
    centred /= np.sqrt(np.square(centred).mean(axis=1, keepdims=True) + 1e-5)
    return centred


def log_mel(samples: Floats, bands: int) -> Floats:
    """Frames × bands, from samples at `RATE`. Frame `t` is centred on the sample `HOP × t`."""
    frames = sliding_window_view(np.pad(samples, _WINDOW // 2, "reflect"), _WINDOW)[::HOP]
    window = np.hanning(_WINDOW + 1)[:-1].astype(np.float32)
    power = np.square(abs(np.fft.rfft(frames[: max(1, len(frames) - 1)] * window)))
    logs = np.log10(np.maximum(power @ _filters(bands), 1e-10))
    scaled: Floats = (np.maximum(logs, logs.max() - _DECADES) + 4) / 4
    return scaled


@functools.cache
def _filters(bands: int) -> Floats:
    """Triangles of equal area on Slaney's scale, which is linear up to 1 kHz, or 15 mels."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / step, bands + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp(step * (mels - 15)))
    hertz = np.fft.rfftfreq(_WINDOW, 1 / RATE)
    peaks = 2 / (edges[2:] - edges[:-2])
    filters = [np.interp(hertz, edges[at : at + 3], [0, peaks[at], 0]) for at in range(bands)]
    return np.stack(filters, 1, dtype=np.float32)


def _gelu(values: Floats) -> Floats:
    """x Φ(x), which is max(x, 0) less |x| times the tail beyond |x|. It overwrites `values`."""
    size = np.minimum(abs(values), (-2 * _LOWEST_EXPONENT) ** 0.5)
    step = 1 / (1 + _TAIL_SCALE * size)
    tail = np.zeros_like(values)
    for term in _TAIL_TERMS:
        tail += term * (2 * float(np.pi)) ** -0.5
        tail *= step
    tail *= size
    tail *= np.exp(-0.5 * np.square(size, out=size), out=size)
    np.maximum(values, 0, out=values)
    values -= tail
    return values
