"""Models that differ from a trained one in how their streams are joined."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from vymova.acoustic.mixtures import Mixtures
from vymova.acoustic.streams import Stream
from vymova.arrays import ints
from vymova.errors import VymovaError
from vymova.recognition.stream_names import check_names

if TYPE_CHECKING:
    from vymova.recognition.model import Model

Lag: TypeAlias = int | float | str

NO_BOUND = "none"


def lag_bound(lag: Lag, where: object) -> int | None:
    text = str(lag).strip().lower()
    if text in (NO_BOUND, "inf"):
        return None
    if not (text := text.removesuffix(".0")).isdecimal() or len(text) > 6:
        fix = f"Give a number of states from 0, or '{NO_BOUND}' for no bound"
        raise VymovaError(where, f"'{lag}' is not a lag", fix)
    return int(text)


def with_weights(model: Model, weights: Mapping[str, float]) -> Model:
    """The weights keep their sum, to which the search is tuned. A stream with none is dropped."""
    check_names(weights, [each.name for each in model.streams], "--weights")
    for name, weight in weights.items():
        if not (isinstance(weight, Real) and 0 <= weight < math.inf):
            raise VymovaError("--weights", f"'{name}' cannot weigh {weight!r}", "Give 0 or more")
    shares = [float(weights.get(each.name, each.weight)) for each in model.streams]
    if not any(shares):
        raise VymovaError("--weights", "every stream would weigh 0", "Give one a weight above 0")
    scale = sum(model.weights) / sum(shares)
    kept = [index for index, share in enumerate(shares) if share]
    return replace(
        model,
        streams=tuple(replace(model.streams[at], weight=shares[at] * scale) for at in kept),
        units=tuple(model.units[at] for at in kept),
    )


def with_scored_stream(model: Model, name: str, like: int, weight: float) -> Model:
    """A stream with no features, which is missing unless its scores are given."""
    if name in (each.name for each in model.streams):
        raise VymovaError(name, "the model has a stream of this name", "Choose another")
    states = len(model.streams[like].mixtures)
    empty = np.empty((states, 0), np.float32)
    mixtures = Mixtures(ints(np.arange(states + 1)), np.ones(states, np.float32), empty, empty)
    streams = *model.streams, Stream(name, ints([]), mixtures, 0.0)
    wider = replace(model, streams=streams, units=(*model.units, model.units[like]))
    return with_weights(wider, {name: weight})
