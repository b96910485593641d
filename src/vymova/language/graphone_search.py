"""The likeliest graphones for a spelling, by a beam search from its last letter."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from vymova.arrays import NONE, Array, Doubles, Flags, Ints
from vymova.jit import helper, kernel
from vymova.language.graphones import LONGEST_WORD
from vymova.language.letter_network import Activity, LetterNetwork, Letters, rate
from vymova.language.ngrams import START, Ngrams

_PATHS = 40
_BEAM = 14.0
NETWORK_WEIGHT = 0.45


class Judges(NamedTuple):
    """What scores a sequence of graphones. The arrays have a place for each, and for 0."""

    ngrams: Ngrams
    network: LetterNetwork
    sounded: Flags
    stresses: Ints
    stress_cost: float
    """For a word that has more or fewer stresses than one."""


class Beam(NamedTuple):
    """The paths after each number of letters, best first."""

    scores: Doubles
    states: Ints
    graphones: Ints
    parents: Ints
    ratings: Doubles
    """What the network adds to each graphone of the present letter."""
    tried: Array
    """The latest path that each graphone was tried after. Place 0 counts the paths."""


def new_beam(graphones: int) -> Beam:
    shape = (LONGEST_WORD + 1, _PATHS)
    states, labels, parents = (np.empty(shape, np.int32) for _ in range(3))
    ratings, tried = np.zeros(graphones + 1), np.zeros(graphones + 1, np.int64)
    return Beam(np.empty(shape), states, labels, parents, ratings, tried)


@helper
def _offer(beam: Beam, depth: int, score: float, state: int, graphone: int, parent: int) -> None:
    place = _PATHS - 1
    if score <= beam.scores[depth, place]:
        return
    while place and beam.scores[depth, place - 1] < score:
        beam.scores[depth, place] = beam.scores[depth, place - 1]
        beam.states[depth, place] = beam.states[depth, place - 1]
        beam.graphones[depth, place] = beam.graphones[depth, place - 1]
        beam.parents[depth, place] = beam.parents[depth, place - 1]
        place -= 1
    beam.scores[depth, place], beam.states[depth, place] = score, state
    beam.graphones[depth, place], beam.parents[depth, place] = graphone, parent


@helper
def _extend(
    ngrams: Ngrams, beam: Beam, depth: int, path: int, low: int, high: int, last: bool
) -> None:
    """Offer each graphone from `low` up to `high`, at the longest context that has it."""
    state, score = beam.states[depth - 1, path], beam.scores[depth - 1, path]
    beam.tried[0] += 1
    while state != NONE and score > max(beam.scores[depth, -1], beam.scores[depth, 0] - _BEAM):
        arc = ngrams.first_arc[state]
        stop = above = ngrams.first_arc[state + 1]
        while arc < above:
            middle = (arc + above) >> 1
            arc, above = (middle + 1, above) if ngrams.words[middle] < low else (arc, middle)
        while arc < stop and ngrams.words[arc] < high:
            graphone, target = ngrams.words[arc], ngrams.targets[arc]
            if beam.tried[graphone] != beam.tried[0]:
                beam.tried[graphone] = beam.tried[0]
                total = score + ngrams.weights[arc] + beam.ratings[graphone]
                total += ngrams.final[target] if last else 0.0
                _offer(beam, depth, total, target, graphone, path)
            arc += 1
        score += ngrams.backoff_weights[state]
        state = ngrams.backoff_targets[state]


@helper
def _survives(beam: Beam, depth: int, path: int) -> bool:
    return beam.scores[depth, path] > beam.scores[depth, 0] - _BEAM  # type: ignore[no-any-return]


@helper
def _rescored(judges: Judges, beam: Beam, length: int, path: int) -> float:
    score: float = beam.scores[length, path]
    stresses, sounded = 0, False
    for depth in range(length, 0, -1):
        graphone, path = beam.graphones[depth, path], beam.parents[depth, path]
        stresses += judges.stresses[graphone]
        sounded |= judges.sounded[graphone]
    return score - judges.stress_cost * (stresses != 1) if sounded else -np.inf


@kernel
def search(judges: Judges, beam: Beam, activity: Activity, letters: Letters, chosen: Ints) -> None:
    """Choose each letter's graphone.

    A word that is too long, has a letter with no graphones or would be silent is left alone.
    """
    first, _, low, high = letters
    for word in range(len(first) - 1):
        start, length = first[word], first[word + 1] - first[word]
        if length > LONGEST_WORD:
            continue
        for depth in range(length + 1):
            for path in range(_PATHS):
                beam.scores[depth, path] = -np.inf
        beam.scores[0, 0], beam.states[0, 0] = 0, START
        for depth in range(1, length + 1):
            at = start + length - depth
            rate(judges.network, activity, letters, word, at)
            for graphone in range(low[at], high[at]):
                beam.ratings[graphone] = NETWORK_WEIGHT * math.log(activity.chances[graphone])
            for path in range(_PATHS):
                if _survives(beam, depth - 1, path):
                    _extend(judges.ngrams, beam, depth, path, low[at], high[at], at == start)
        best, best_score = NONE, -np.inf
        for path in range(_PATHS):
            if _survives(beam, length, path):
                score = _rescored(judges, beam, length, path)
                if score > best_score:
                    best, best_score = path, score
        if best != NONE:
            for depth in range(length, 0, -1):
                chosen[start + length - depth] = beam.graphones[depth, best]
                best = beam.parents[depth, best]
