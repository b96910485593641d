"""What level 1 hands to level 2: a lattice of phones."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vymova.arrays import Floats, Ints, ints

_LEAST_SHARE = -1e4  # far beyond any beam, and safe to add up in single precision


class Heard(NamedTuple):
    """Nodes are numbered in time order, so every arc leads to a higher one.

    Each path from node 0 to the last is a sequence of phones that may have been heard.
    """

    sources: Ints
    targets: Ints
    phones: Ints
    """A model's unit numbers. 0 is the pause."""
    frames: Floats
    """How long each phone lasts. NaN if unknown."""
    fits: Floats
    """The mean log score of a frame, relative to each frame's best. NaN if unknown."""
    losses: Floats
    """The log of the arc's share among its rivals, which leave the same node. At most 0."""
    times: Ints
    """The frame of each node."""

    @classmethod
    def sequence(cls, phones: ArrayLike, ends: ArrayLike, fits: ArrayLike | None = None) -> Heard:
        """One sequence from frame 0. Each phone stops just before its frame in `ends`."""
        times = ints(np.append(0, ends))
        nodes = np.arange(len(times), dtype=np.int32)
        unknown = np.full(len(times) - 1, np.nan, np.float32)
        return cls(
            nodes[:-1],
            nodes[1:],
            ints(phones),
            np.diff(times).astype(np.float32),
            unknown if fits is None else np.asarray(fits, np.float32),
            np.zeros_like(unknown),
            times,
        )

    @classmethod
    def rivals(cls, sequences: Sequence[Heard], scores: ArrayLike) -> Heard:
        """An N-best list of sequences with their log scores. They meet only at the two ends."""
        shares = np.asarray(scores, np.float64)
        shares = np.maximum(shares - shares.max(), _LEAST_SHARE)
        shares = shares - np.logaddexp.reduce(shares)
        inner = [each.times[1:-1] for each in sequences]
        times = np.concatenate([[0], *inner, [max(each.times[-1] for each in sequences)]])
        order = np.argsort(times, kind="stable")
        numbers, first, arcs = np.argsort(order), 1, []
        for each, nodes, share in zip(sequences, inner, shares, strict=True):
            path = np.concatenate(([0], first + np.arange(len(nodes)), [len(times) - 1]))
            first += len(nodes)
            losses = each.losses + np.float32(share) * (each.sources == 0)
            ends = ints(numbers[path[each.sources]]), ints(numbers[path[each.targets]])
            arcs.append((*ends, each.phones, each.frames, each.fits, losses))
        sources, targets, phones, frames, fits, losses = map(
            np.concatenate, zip(*arcs, strict=True)
        )
        return cls(sources, targets, phones, frames, fits, losses, ints(times[order]))
