"""Whether a model's arrays fit together. Kernels do not check their indexes, so this must."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from vymova.arrays import Array, owners
from vymova.automata.automaton import NON_EMITTING
from vymova.automata.unit_table import PLACES
from vymova.features.audio import LOWEST_RATE
from vymova.features.front_end import DIMENSIONS
from vymova.features.spectrum import BANDS, FRAME_RATE, HIGHEST_RATE

if TYPE_CHECKING:
    from vymova.recognition.model import Model


def find_flaw(model: Model) -> str | None:
    return next((f"bad {name}" for name, sound in _checks(model) if not sound), None)


def _checks(model: Model) -> Iterator[tuple[str, object]]:
    """Each check may rely on those before it."""
    rate, search = model.front_end.rate, model.search
    yield "sample rate", LOWEST_RATE <= rate <= HIGHEST_RATE and rate % FRAME_RATE == 0
    yield "feature mean", _finite(model.front_end.means, 2, BANDS)
    yield "feature covariance", _finite(model.front_end.covariances, 2, BANDS, BANDS)
    yield "search settings", min(search.beam, search.language_weight, search.transition_weight) > 0
    for stream in model.streams:
        mixtures, size = stream.mixtures, len(stream.dimensions)
        count = len(mixtures.weights)
        yield "stream", _indexes(stream.dimensions, 0, DIMENSIONS, size) and stream.weight >= 0
        yield "mixtures", _offsets(mixtures.first_gaussian, count, least=1)
        yield "means", _finite(mixtures.means, count, size)
        yield "variances", _finite(mixtures.variances, count, size) and mixtures.variances.min() > 0
        yield "mixture weights", _finite(mixtures.weights, count) and mixtures.weights.min() > 0

    table, automata = model.units, model.units.automata
    states, arcs, units = len(automata.columns), len(automata.targets), len(model.unit_names)
    width = sum(len(each.mixtures) for each in model.streams)
    yield "columns", _indexes(automata.columns, NON_EMITTING, width, states, len(model.streams))
    yield "states", _offsets(table.first_state, states, least=3)
    yield "arcs", _offsets(automata.first_arc, arcs, least=0) and len(automata.first_arc) > states
    yield "transitions", _indexes(automata.targets, 0, states, arcs)
    yield "transition weights", _finite(automata.weights, arcs) and automata.weights.max() <= 0
    owner = owners(table.first_state)
    yield "units", np.array_equal(owner[automata.sources], owner[automata.targets])
    lefts, _, rights, _ = table.choice.shape
    choices = len(table.first_state) - 1
    yield "unit table", _indexes(table.choice, 0, choices, lefts, units, rights, len(PLACES))
    yield "left classes", _indexes(table.left_class, 0, lefts, units)
    yield "right classes", _indexes(table.right_class, 0, rights, units)


def _finite(array: Array, *shape: int) -> bool:
    return array.shape == shape and array.dtype.kind == "f" and bool(np.isfinite(array).all())


def _indexes(array: Array, low: int, high: int, *shape: int) -> bool:
    fits = array.shape == shape and array.dtype == np.int32 and array.size > 0
    return fits and bool(low <= array.min() and array.max() < high)


def _offsets(array: Array, total: int, least: int) -> bool:
    fits = len(array) > 1 and _indexes(array, 0, total + 1, len(array))
    return fits and bool(array[0] == 0 and array[-1] == total and np.diff(array).min() >= least)
