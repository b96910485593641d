"""Which units a corpus needs, and what shape each has."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from vymova.acoustic import topology
from vymova.acoustic.mixtures import Mixtures
from vymova.acoustic.streams import Stream
from vymova.arrays import Ints, ints, members
from vymova.automata.automaton import Automaton
from vymova.automata.product import Drift, Product
from vymova.automata.unit_table import PAUSE, PLACES, UnitTable, place_in_word, unit_table
from vymova.language.entries import PAUSE_NAME, Entry
from vymova.language.pronunciations import Coded
from vymova.training.recipe import Recipe

_PHONE_STATES = 3
_PAUSE_STATES = 5
_FRAMES_PER_WORD_STATE = 3
_MOST_WORD_STATES = 30
_BRIEF_FRAMES = 6.0
_LEAST_IN_PLACE = 8


@dataclass(frozen=True)
class Acoustics:
    """The part of a model that Baum-Welch changes."""

    streams: tuple[Stream, ...]
    units: tuple[UnitTable, ...]
    """For each stream. Each counts its columns from 0."""
    drift: Drift = field(default_factory=Drift)

    @property
    def product(self) -> Product:
        return Product(self.units, self.drift)


def fewest_frames(words: Sequence[Entry], recipe: Recipe) -> int:
    """How long a transcript must last. A whole word's states are not yet known, but can skip."""
    each = ((recipe.states or _PHONE_STATES) + 1) // 2 if recipe.whole_words else recipe.states
    units = sum(min(len(said.units) for said in word.pronunciations) for word in words)
    return units * (each or _PHONE_STATES)


def unit_names(words: Iterable[Entry]) -> tuple[str, ...]:
    variants = {said for word in words for said in word.pronunciations}
    return (PAUSE_NAME, *sorted({unit for said in variants for unit in said.units}))


def unit_shapes(
    names: Sequence[str], recipe: Recipe, spoken: Iterable[tuple[Sequence[Entry], int]]
) -> UnitTable:
    """One automaton for each unit. `spoken` has each transcript and its frames of speech."""
    if recipe.whole_words and not recipe.states:
        lengths = _word_lengths(spoken)
        sizes = [round(lengths[name] / _FRAMES_PER_WORD_STATE) for name in names[1:]]
        sizes = [min(max(size, _PHONE_STATES), _MOST_WORD_STATES) for size in sizes]
    else:
        sizes = [recipe.states or _PHONE_STATES] * (len(names) - 1)
    stops = np.cumsum([_PAUSE_STATES, *sizes])
    pause, *others = np.split(ints(np.arange(stops[-1]))[:, None], stops[:-1])
    automata = [topology.pause(pause)]
    automata += [topology.left_to_right(each, skips=bool(recipe.whole_words)) for each in others]
    choice = np.broadcast_to(np.arange(len(names))[:, None, None], (1, len(names), 1, len(PLACES)))
    return unit_table(automata, ints(choice))


def _word_lengths(spoken: Iterable[tuple[Sequence[Entry], int]]) -> dict[str, float]:
    """Each word's usual frames, sharing out an utterance's speech by the length of spellings."""
    shares = defaultdict(list)
    for words, frames in spoken:
        letters = sum(len(word.spelling) + 2 for word in words)
        for word in words:
            name = word.pronunciations[0].units[0]
            shares[name].append(frames * (len(word.spelling) + 2) / letters)
    return {name: float(np.median(each)) for name, each in shares.items()}


def split_by_place(
    acoustics: Acoustics, words: Iterable[Sequence[Coded]], *, tied: bool
) -> Acoustics:
    """Give a unit a copy of its model for each place in the word where it is common.

    The original stays with the commonest place, and with the rare ones. `tied` copies keep the
    original's mixtures, and learn only their own durations.
    """
    counts: Counter[tuple[int, int]] = Counter()
    for word, times in Counter(map(tuple, words)).items():
        for said in word:
            for position, unit in enumerate(said.units):
                counts[unit, place_in_word(position, len(said.units))] += times // len(word)
    (table,), (stream,) = acoustics.units, acoustics.streams
    automata, choice = table.separate(), table.choice.copy()
    copied = list(range(len(stream.mixtures)))
    served = {PAUSE}
    for (unit, place), count in sorted(counts.items(), key=lambda item: (-item[1], item[0])):
        if unit in served and count >= _LEAST_IN_PLACE:
            original = automata[choice[0, unit, 0, place]]
            choice[:, unit, :, place] = len(automata)
            automata.append(original if tied else _with_fresh_columns(original, len(copied)))
            copied += [] if tied else original.columns[1:-1, 0].tolist()
        served.add(unit)
    return Acoustics((_with_columns(stream, copied),), (unit_table(automata, choice),))


def shorten_brief_units(acoustics: Acoustics) -> Acoustics:
    """Leave only the outer states to units that hardly take time, such as the h of "white".

    No two units may share columns.
    """
    (table,), (stream,) = acoustics.units, acoustics.streams
    automata: list[Automaton] = []
    copied: list[int] = []
    for index, unit in enumerate(table.separate()):
        kept = unit.columns[1:-1]
        stays = np.exp(unit.weights[unit.sources == unit.targets])
        if index != PAUSE and (1 / (1 - stays)).sum() < _BRIEF_FRAMES:
            kept = kept[[0, -1]]
            unit = topology.left_to_right(kept)
        automata.append(_with_fresh_columns(unit, len(copied)))
        copied += kept[:, 0].tolist()
    return Acoustics((_with_columns(stream, copied),), (table.with_automata(automata),))


def apart_by_place(acoustics: Acoustics) -> Acoustics:
    """The same model with columns for each unit in each place, so that a column names both."""
    (table,), (stream,) = acoustics.units, acoustics.streams
    old, choice = table.separate(), table.choice.copy()
    automata, copied = [old[PAUSE]], old[PAUSE].columns[1:-1, 0].tolist()
    for (unit, place), chosen in np.ndenumerate(table.choice[0, :, 0]):
        if unit != PAUSE:
            choice[0, unit, 0, place] = len(automata)
            automata.append(_with_fresh_columns(old[chosen], len(copied)))
            copied += old[chosen].columns[1:-1, 0].tolist()
    return Acoustics((_with_columns(stream, copied),), (unit_table(automata, choice),))


def resized(acoustics: Acoustics, index: int, sizes: Ints) -> Acoustics:
    """Give one stream's automata these numbers of states, each a copy of the nearest old one."""
    table = acoustics.units[index]
    automata: list[Automaton] = []
    copied: list[int] = []
    firsts: dict[tuple[int, ...], int] = {}  # units that shared their columns still do
    for unit, size in zip(table.separate(), sizes.tolist(), strict=True):
        kept = old = unit.columns[1:-1]
        if size != len(old):
            kept = old[(2 * np.arange(size) + 1) * len(old) // (2 * size)]
            could_skip = bool((unit.targets > unit.sources + 1).any())
            unit = topology.left_to_right(kept, skips=could_skip or size > len(old))
        if (first := firsts.setdefault(tuple(kept[:, 0].tolist()), len(copied))) == len(copied):
            copied += kept[:, 0].tolist()
        automata.append(_with_fresh_columns(unit, first))
    streams, units = list(acoustics.streams), list(acoustics.units)
    streams[index] = _with_columns(streams[index], copied)
    units[index] = table.with_automata(automata)
    return replace(acoustics, streams=tuple(streams), units=tuple(units))


def _with_fresh_columns(unit: Automaton, first: int) -> Automaton:
    columns = unit.columns.copy()
    columns[1:-1, 0] = first + np.arange(len(columns) - 2)
    return unit._replace(columns=columns)


def _with_columns(stream: Stream, copied: list[int]) -> Stream:
    old = stream.mixtures
    gaussians, offsets = members(old.first_gaussian, ints(copied))
    new = Mixtures(offsets, old.weights[gaussians], old.means[gaussians], old.variances[gaussians])
    return replace(stream, mixtures=new)
