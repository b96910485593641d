"""The answers by brute force: every path is listed and scored. Nothing here imports vymova."""

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np

PAUSE = 0


class Machine(NamedTuple):
    """Paths run from the first state to the last. A state with no columns does not emit."""

    columns: tuple[tuple[int, ...], ...]
    arcs: tuple[tuple[int, int, float], ...]


class Path(NamedTuple):
    value: float
    arcs: tuple[int, ...]
    states: tuple[int, ...]
    """The emitting ones, one for each frame."""


class Units(NamedTuple):
    machines: list[Machine]
    choice: np.ndarray
    left_class: list[int]
    right_class: list[int]


class Language(NamedTuple):
    arcs: list[tuple[int, int, int, float]]
    """From, word, to, log weight. Pauses are listed too."""
    final: dict[int, float]
    pronunciations: dict[int, list[tuple[tuple[int, ...], float]]]


class Reading(NamedTuple):
    """A sentence with its pronunciations, its pauses and the frames of each unit."""

    weight: float
    words: tuple[tuple[int, tuple[tuple[int, int, int], ...]], ...]
    """Each word but the pauses, with the unit, start and stop of its parts."""
    pieces: tuple[tuple[int, int, list[Path]], ...]
    """For each unit: its machine, its first frame, and all the ways through it."""

    @property
    def sentence(self):
        return tuple(word for word, _ in self.words)

    @property
    def best(self):
        return self.weight + sum(max(way.value for way in ways) for _, _, ways in self.pieces)

    @property
    def total(self):
        return self.weight + sum(log_sum(way.value for way in ways) for _, _, ways in self.pieces)


def log_sum(values):
    values = list(values)
    if not values:
        return -math.inf
    peak = max(values)
    return peak + math.log(sum(math.exp(value - peak) for value in values))


def paths(machine, scores):
    """All the paths that emit exactly the rows of `scores`."""

    def onward(state, path):
        frame = len(path.states)
        if state == len(machine.columns) - 1 and frame == len(scores):
            yield path
        for arc, (source, target, weight) in enumerate(machine.arcs):
            columns = machine.columns[target]
            if source != state or weight == -math.inf or (columns and frame == len(scores)):
                continue
            value = path.value + weight + sum(float(scores[frame][each]) for each in columns)
            states = (*path.states, target) if columns else path.states
            yield from onward(target, Path(value, (*path.arcs, arc), states))

    return list(onward(0, Path(0.0, (), ())))


def expectations(machine, scores):
    """The log sum over paths, frames × columns of occupancy, and the count of each arc."""
    found = paths(machine, scores)
    total = log_sum(path.value for path in found)
    occupancy, counts = np.zeros(scores.shape), np.zeros(len(machine.arcs))
    for path in found:
        _credit(machine, path, math.exp(path.value - total), occupancy, counts)
    return total, occupancy, counts


def readings(language, units, scores):
    """All the ways in which `language` can account for the rows of `scores`."""
    frames = len(scores)

    @functools.cache
    def ways(machine, start, stop):
        return paths(units.machines[machine], scores[start:stop])

    def divisions(machines, start):
        if not machines:
            if start == frames:
                yield ()
            return
        for stop in range(start + 1, frames - len(machines) + 2):
            if ways(machines[0], start, stop):
                yield from ((stop, *rest) for rest in divisions(machines[1:], stop))

    found = []
    for weight, said in sentences(language, 0, frames):
        machines = machines_in_context(units, [sounds for _, sounds in said])
        for stops in divisions(machines, 0):
            spans = list(itertools.pairwise((0, *stops)))
            unspent = iter(spans)
            words = [
                (word, tuple((unit, *next(unspent)) for unit in sounds)) for word, sounds in said
            ]
            pieces = [
                (machine, start, ways(machine, start, stop))
                for machine, (start, stop) in zip(machines, spans, strict=True)
            ]
            spoken = tuple(each for each in words if each[0] != PAUSE)
            found.append(Reading(weight, spoken, tuple(pieces)))
    return found


def reading_expectations(language, units, scores):
    """As `expectations`, with the arcs of all the units one after another."""
    found = readings(language, units, scores)
    total = log_sum(each.total for each in found)
    occupancy = np.zeros(scores.shape)
    counts = [np.zeros(len(machine.arcs)) for machine in units.machines]
    for reading in found:
        share = reading.total - total
        for machine, start, ways in reading.pieces:
            own = log_sum(way.value for way in ways)
            for way in ways:
                chance = math.exp(share + way.value - own)
                _credit(units.machines[machine], way, chance, occupancy[start:], counts[machine])
    return total, occupancy, np.concatenate(counts)


def _credit(machine, path, chance, occupancy, counts):
    for frame, state in enumerate(path.states):
        for column in machine.columns[state]:
            occupancy[frame, column] += chance
    for arc in path.arcs:
        counts[arc] += chance


def sentences(language, state, most_units):
    if state in language.final:
        yield language.final[state], ()
    for source, word, target, weight in language.arcs:
        for sounds, own in language.pronunciations[word] if source == state else ():
            if len(sounds) <= most_units:
                for rest_weight, rest in sentences(language, target, most_units - len(sounds)):
                    yield weight + own + rest_weight, ((word, sounds), *rest)


def machines_in_context(units, said):
    around = [PAUSE, *itertools.chain(*said), PAUSE]
    places = [
        (at == 0) + 2 * (at == len(sounds) - 1) for sounds in said for at in range(len(sounds))
    ]
    return [
        int(units.choice[units.left_class[left], unit, units.right_class[right], place])
        for left, unit, right, place in zip(around, around[1:], around[2:], places, strict=False)
    ]
