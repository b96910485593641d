"""From one model of the sound to the front ends and first models of several streams."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from vymova.acoustic.estimation import Occupancy, accumulate, flat_mixtures, reestimate
from vymova.acoustic.streams import Stream, score
from vymova.arrays import Floats, Ints, count_within, ints
from vymova.automata.product import Drift, transitions_of
from vymova.automata.unit_table import PAUSE, UnitTable
from vymova.errors import VymovaError, counted
from vymova.features.bands import BandFrontEnd
from vymova.features.front_end import FrontEnd
from vymova.features.front_ends import FrontEnds
from vymova.features.spectrum import band_centres
from vymova.features.track_front_end import TrackFrontEnd, fit_track
from vymova.parallel import Executor, in_chunks
from vymova.recognition.aligner import PAUSE_PENALTY
from vymova.recognition.overrides import lag_bound
from vymova.search.best_path import best_path
from vymova.search.pieces import transcript_pieces
from vymova.training.band_split import FEWEST_BANDS, split_plans
from vymova.training.preparation import Clip
from vymova.training.projections import telling
from vymova.training.recipe import Recipe, StreamPlan
from vymova.training.shards import Example
from vymova.training.stream_plans import SOUND
from vymova.training.units import Acoustics

UNALIGNED = -1
_MOST_ALIGNED_FRAMES = 300_000
_BEAM = 1000.0
_PROJECTED = 20
_MOST_DRIFTING_STREAMS = 4
_TRACK_WEIGHT = 0.25


@dataclass(frozen=True)
class StreamSetup:
    front_ends: FrontEnds
    plans: dict[str, StreamPlan]
    acoustics: Acoustics
    """Single Gaussians, with the shapes of the sound's units."""


def set_up_streams(
    sound: FrontEnd,
    reference: Acoustics,
    heard: Sequence[tuple[Clip, Example]],
    plans: dict[str, StreamPlan],
    recipe: Recipe,
    run: Executor,
) -> StreamSetup:
    """Every stream starts from the one alignment that `reference` gives."""
    heard = sorted(heard, key=lambda each: -len(each[0].tracks))  # stable, so still shuffled
    heard = heard[: count_within([len(each.values) for _, each in heard], _MOST_ALIGNED_FRAMES)]
    clips, (table,) = [clip for clip, _ in heard], reference.units
    product = reference.product

    def states_of(pair: tuple[Clip, Example]) -> Ints:
        clip, example = pair
        graph = product.graph(transcript_pieces(example.words, table, -PAUSE_PENALTY))
        automaton = graph.automaton(transitions_of([table]))
        found = np.full(len(clip.spectrum.values), UNALIGNED, np.int32)
        if path := best_path(automaton, [score(reference.streams, example.values)], _BEAM):
            found[~clip.spectrum.blank] = automaton.columns[automaton.targets[path.arcs], 0]
        return found

    states = list(in_chunks(run, states_of, heard))
    pause = table.columns_of(PAUSE)
    chosen = [np.where(telling(each, pause), each, UNALIGNED) for each in states]
    spectra = [each.spectrum for each in clips]
    plans = split_plans(recipe, sound.rate, list(zip(spectra, chosen, strict=True))) | plans
    if recipe.stages:
        plans = {SOUND: plans[SOUND]} | plans
    own = {
        name: _band(name, each, sound.rate, clips)
        if each.hertz
        else _track(name, each, clips, chosen)
        for name, each in plans.items()
        if each.hertz or each.source != SOUND
    }
    front_ends = FrontEnds(
        sound,
        tuple(each for each in own.values() if isinstance(each, BandFrontEnd)),
        tuple(each for each in own.values() if isinstance(each, TrackFrontEnd)),
    )
    values = np.concatenate(
        list(
            in_chunks(
                run, lambda each: front_ends.features(each.spectrum, each.tracks).values, clips
            )
        )
    )
    first = dict(zip(own, front_ends.first_dimension[1:].tolist(), strict=False))
    streams = [
        _first_stream(
            name,
            first.get(name, 0) + _dimensions(name, each, own.get(name, sound)),
            table,
            values,
            np.concatenate(states),
        )
        for name, each in plans.items()
    ]
    streams = [
        replace(stream, weight=each.weight or (1.0 if each.source == SOUND else _TRACK_WEIGHT))
        for stream, each in zip(streams, plans.values(), strict=True)
    ]
    drift = Drift(_lag(recipe, len(streams)), recipe.across_units)
    return StreamSetup(front_ends, plans, Acoustics(tuple(streams), (table,) * len(streams), drift))


def _lag(recipe: Recipe, streams: int) -> int | None:
    if recipe.lag is not None:
        return lag_bound(recipe.lag, recipe.name)
    if streams <= _MOST_DRIFTING_STREAMS:
        return 1
    logging.getLogger(__name__).warning(
        f"{streams} streams that drift would be very slow, so they stay in step. To let them "
        "drift, put the measurements that move together in one track, or set 'lag' in a recipe."
    )
    return 0


def _band(name: str, plan: StreamPlan, rate: int, clips: Sequence[Clip]) -> BandFrontEnd:
    assert plan.hertz is not None
    centres = band_centres(rate)
    inside = np.flatnonzero((centres >= plan.hertz[0]) & (centres <= plan.hertz[1])).tolist()
    if len(inside) < FEWEST_BANDS:
        raise VymovaError(
            f"the stream '{name}'",
            f"{plan.hertz[0]:g} to {plan.hertz[1]:g} Hz holds {len(inside)} mel bands at {rate} Hz",
            f"Give a range that holds {FEWEST_BANDS} or more, with its lower end first",
        )
    return BandFrontEnd.fit(inside[0], inside[-1] + 1, rate, (each.spectrum for each in clips))


def _track(
    name: str, plan: StreamPlan, clips: Sequence[Clip], states: Sequence[Ints]
) -> TrackFrontEnd:
    source = plan.source or name
    aligned = [
        (each.tracks[source], own)
        for each, own in zip(clips, states, strict=True)
        if source in each.tracks
    ]
    if not aligned:
        fix = "Mend what the messages above name, or train without it"
        raise VymovaError(f"the stream '{name}'", "no recording for training has it", fix)
    width = aligned[0][0].values.shape[1]
    columns = (_chosen(name, plan, range(1, width + 1)) - 1).tolist()
    dead = Counter(column for track, _ in aligned for column in track.dead_columns)
    for column in sorted(dead.keys() & columns):
        mostly = 2 * dead[column] > len(aligned)
        logging.getLogger(__name__).warning(
            f"Column {column + 1} of '{source}' is NaN throughout "
            f"{counted(dead[column], 'recording')}, so "
            f"{'that column is not used' if mostly else 'the stream is left out there'}."
        )
        if mostly:
            columns.remove(column)
    projected = _PROJECTED if plan.project is None else plan.project
    deltas = (1 if projected else 2) if plan.deltas is None else plan.deltas
    return fit_track(source, aligned, columns, projected=projected, deltas=deltas)


def _dimensions(
    name: str, plan: StreamPlan, maker: FrontEnd | BandFrontEnd | TrackFrontEnd
) -> Ints:
    """Among the features of the stream's own front end."""
    if isinstance(maker, TrackFrontEnd) or (
        isinstance(maker, FrontEnd) and (maker.encoder or maker.projection is not None)
    ):
        return ints(np.arange(maker.size))
    statics = maker.size // 3
    orders = np.arange(3 if plan.deltas is None else plan.deltas + 1)
    return ints(np.add.outer(statics * orders, _chosen(name, plan, range(statics))).ravel())


def _chosen(name: str, plan: StreamPlan, known: range) -> Ints:
    if strange := [each for each in plan.features or () if each not in known]:
        fix = f"Give numbers from {known[0]} to {known[-1]}"
        raise VymovaError(f"the stream '{name}'", f"it has no feature {strange[0]}", fix)
    return ints(sorted(set(plan.features or known)))


def _first_stream(
    name: str, dimensions: Ints, table: UnitTable, values: Floats, states: Ints
) -> Stream:
    flat = flat_mixtures(values[:, dimensions], table.width)
    stream = Stream(name, ints(dimensions), flat)
    (sums,) = accumulate([stream], values, Occupancy.of(states))
    return replace(stream, mixtures=reestimate(flat, sums.astype(np.float64)))
