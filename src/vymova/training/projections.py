"""What the projections of cepstra, encoders and tracks share: their frames, and LDA with MLLT."""

from __future__ import annotations

import numpy as np

from vymova.acoustic.transforms import best_rotation
from vymova.arrays import NONE, Doubles, Flags, Floats, Ints
from vymova.features.discriminants import Scatter
from vymova.training.shards import Example

_PAUSE_STRIDE = 10  # a projection should not spend itself on the pauses


def sampled(labelled: list[tuple[Example, Ints]], most: int) -> list[tuple[Example, Ints]]:
    """Evenly spaced examples, with up to about `most` frames in all."""
    return labelled[:: 1 + sum(len(states) for _, states in labelled) // most]


def telling(states: Ints, pause: Ints, stride: int = 1) -> Flags:
    """The frames to fit on: one in `stride` of the speech, and few of the pauses."""
    strides = np.where(np.isin(states, pause), _PAUSE_STRIDE, stride)
    kept: Flags = (states != NONE) & (np.arange(len(states)) % strides == 0)
    return kept


def rotated_projection(scatter: Scatter, size: int, values: Floats, states: Ints) -> Doubles:
    """LDA to `size` features, then MLLT."""
    projection = scatter.projection(size)
    rotated: Doubles = projection @ best_rotation(values @ projection.astype(np.float32), states).T
    return rotated
