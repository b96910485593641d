"""Whether a model's arrays fit together. Kernels do not check their indexes, so this must."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from vymova.acoustic.streams import Stream
from vymova.arrays import Array, owners
from vymova.automata.automaton import NON_EMITTING
from vymova.automata.unit_table import PLACES, UnitTable
from vymova.features import front_end
from vymova.features.audio import LOWEST_RATE
from vymova.features.bands import BandFrontEnd
from vymova.features.front_ends import FrontEnds
from vymova.features.spectrum import BANDS, FRAME_RATE, HIGHEST_RATE
from vymova.features.track_front_end import CONTEXT

if TYPE_CHECKING:
    from vymova.recognition.model import Model

_Checks = Iterator[tuple[str, object]]

_MOST_FRAMES = 1e15


def find_flaw(model: Model) -> str | None:
    return next((f"bad {name}" for name, sound in _checks(model) if not sound), None)


def _checks(model: Model) -> _Checks:
    """Each check may rely on those before it."""
    search, drift, front_ends = model.search, model.drift, model.front_ends
    yield from _front_end_checks(front_ends)
    yield "search settings", min(search.beam, search.language_weight, search.transition_weight) > 0
    yield "lag", min(drift.lag or 0, model.aligning_lag or 0) >= 0
    yield "calibration", abs(model.calibration.offset) < 100 and model.calibration.least_change >= 0
    if model.reliability:
        usual = model.reliability.usual_contrasts
        yield "contrasts", len(usual) == 1 + len(front_ends.bands) and min(usual) > 0
    if model.distortions:
        yield (
            "post-processor",
            model.distortions.hidden == model.distortions.observed == model.unit_names,
        )
    yield "streams", len(model.streams) > 0
    for stream, table in zip(model.streams, model.units, strict=True):
        yield from _stream_checks(stream, front_ends.first_dimension[-1])
        yield from _unit_checks(table, len(stream.mixtures), len(model.unit_names))
        first = model.units[0]
        alike = len(table.first_state) == len(first.first_state)
        yield "unit tables", alike and np.array_equal(table.choice, first.choice)
        ends = np.union1d(table.first_state[:-1], table.first_state[1:] - 1)
        silent = np.flatnonzero(table.automata.columns == NON_EMITTING)
        yield "ends of units", len(model.units) == 1 or np.array_equal(silent, ends)
    if model.voice_fitter:
        stream, counts = model.streams[0], model.voice_fitter.counts
        yield "state counts", _finite(counts, len(stream.mixtures)) and counts.min() >= 0
        yield "state counts", counts.max() < _MOST_FRAMES
        everything = range(front_ends.sound.size)
        yield "adapting stream", np.array_equal(stream.dimensions, everything)


def _front_end_checks(front_ends: FrontEnds) -> _Checks:
    rate = front_ends.sound.rate
    yield "sample rate", LOWEST_RATE <= rate <= HIGHEST_RATE and rate % FRAME_RATE == 0
    yield "encoder", not front_ends.sound.encoder or front_ends.sound.encoder.is_sound
    for band in (BandFrontEnd(0, BANDS, front_ends.sound), *front_ends.bands):
        size = band.stop - band.first
        yield "band", 0 <= band.first < band.stop <= BANDS
        yield "feature mean", _finite(band.cepstra.means, 2, size)
        yield "feature covariance", _finite(band.cepstra.covariances, 2, size, size)
        if (projection := band.cepstra.projection) is not None:
            spliced = len(front_end.CONTEXT) * band.cepstra.statics
            yield (
                "projection",
                projection.ndim == 2 and _single(projection, spliced, len(projection.T)),
            )
        if band.cepstra.voice is not None:
            yield "voice", _single(band.cepstra.voice, band.cepstra.size, band.cepstra.size + 1)
    for track in front_ends.tracks:
        size, matrix = track.columns.size, track.projection
        yield "track", _indexes(track.columns, 0, track.width, size) and 0 <= track.deltas <= 2
        yield "track's mean", _finite(track.means, size)
        yield "track's deviation", _finite(track.deviations, size) and track.deviations.min() > 0
        shape = (len(CONTEXT) * size, matrix.shape[-1]) if matrix.size else (0, 0)
        yield "projection", _finite(matrix, *shape)


def _stream_checks(stream: Stream, features: int) -> _Checks:
    mixtures, size = stream.mixtures, len(stream.dimensions)
    count = len(mixtures.weights)
    yield "stream", (not size or _indexes(stream.dimensions, 0, features, size))
    yield "stream weight", stream.weight > 0
    yield "mixtures", _offsets(mixtures.first_gaussian, count, least=1)
    yield "means", _finite(mixtures.means, count, size)
    yield "variances", _finite(mixtures.variances, count, size) and (mixtures.variances > 0).all()
    yield "mixture weights", _finite(mixtures.weights, count) and mixtures.weights.min() > 0
    if network := stream.network:
        hidden, states, taps = network.first_bias.size, len(mixtures), network.context.size
        shapes = (taps * size, hidden), (hidden,), (hidden, states), (states,)
        yield "network", all(_finite(e, *shape) for e, shape in zip(network, shapes, strict=False))
        yield "network's context", _indexes(network.context, -FRAME_RATE, FRAME_RATE, taps)
        yield "network's blend", _finite(network.blend, 2)


def _unit_checks(table: UnitTable, width: int, units: int) -> _Checks:
    automata = table.automata
    states, arcs = len(automata.columns), len(automata.targets)
    yield "columns", _indexes(automata.columns, NON_EMITTING, width, states, 1)
    yield "columns", table.width == width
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
    """Of a precision that kernels can take."""
    fits = array.shape == shape and array.dtype in (np.float32, np.float64)
    return fits and bool(np.isfinite(array).all())


def _single(array: Array, *shape: int) -> bool:
    return _finite(array, *shape) and array.dtype == np.float32


def _indexes(array: Array, low: int, high: int, *shape: int) -> bool:
    fits = array.shape == shape and array.dtype == np.int32 and array.size > 0
    return fits and bool(low <= array.min() and array.max() < high)


def _offsets(array: Array, total: int, least: int) -> bool:
    fits = len(array) > 1 and _indexes(array, 0, total + 1, len(array))
    return fits and bool(array[0] == 0 and array[-1] == total and np.diff(array).min() >= least)
