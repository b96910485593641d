"""Word automata spelled out as units between junctions."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from vymova.automata.product import LINK, Piece
from vymova.automata.unit_table import PAUSE, UnitTable, place_in_word
from vymova.language.pronunciations import PAUSE_WORD, Coded, Pronunciations
from vymova.language.word_automaton import WordAutomaton, spelled_out
from vymova.search.graph import Costs

_Step = tuple[int, int, int, int, float, int]  # from, to, unit, place, log weight, word opened


class _WordArc(NamedTuple):
    target: int
    word: int
    weight: float
    variants: Sequence[Coded]


def transcript_pieces(
    words: Sequence[Sequence[Coded]], table: UnitTable, pause_weight: float
) -> list[Piece]:
    """The words in order, in any of their pronunciations, with optional pauses around them."""
    states = [[_WordArc(at, PAUSE, pause_weight, PAUSE_WORD)] for at in range(len(words) + 1)]
    for at, word in enumerate(words):
        states[at].append(_WordArc(at + 1, at + 1, 0.0, word))
    return _pieces(states, {len(words): 0.0}, table, 1.0)


def sentence_pieces(
    words: WordAutomaton, said: Pronunciations, costs: Costs, table: UnitTable
) -> list[Piece]:
    """Every sentence of `words`, which must not back off."""
    words = spelled_out(words)
    variants = said.of(set(words.words.tolist()))
    states = [
        [_WordArc(at, PAUSE, -costs.pause_penalty, PAUSE_WORD)] for at in range(len(words.final))
    ]
    weights = costs.scale * words.weights.astype(float) - costs.word_penalty
    fields = words.sources, words.targets, words.words, weights
    for source, target, word, weight in zip(*(each.tolist() for each in fields), strict=True):
        states[source].append(_WordArc(target, word, weight, variants[word]))
    final = {at: costs.scale * e for at, e in enumerate(words.final.tolist()) if e > -math.inf}
    return _pieces(states, final, table, costs.scale)


def _pieces(
    states: list[list[_WordArc]], final: Mapping[int, float], table: UnitTable, scale: float
) -> list[Piece]:
    """Sorted by their junctions, of which the last is the end."""
    steps, points = _unit_steps(states, scale)
    left_class, right_class = table.left_class.tolist(), table.right_class.tolist()
    lefts: dict[int, set[int]] = defaultdict(set, {0: {left_class[PAUSE]}})
    rights: dict[int, set[int]] = defaultdict(
        set, {points[at]: {right_class[PAUSE]} for at in final}
    )
    for source, target, unit, *_ in steps:
        rights[source].add(right_class[unit])
        lefts[target].add(left_class[unit])
    # A junction is a point between units, together with the classes on either side of it.
    keys = [
        (at, left, right) for at in range(points[-1]) for left in lefts[at] for right in rights[at]
    ]
    junction = {key: number for number, key in enumerate(keys, 1)}
    pieces = [
        Piece(
            junction[source, left, right_class[unit]],
            junction[target, left_class[unit], right],
            table.choice.item(left, unit, right, place),
            weight,
            unit,
            word,
        )
        for source, target, unit, place, weight, word in steps
        for left in lefts[source]
        for right in rights[target]
    ]
    pieces += [Piece(0, junction[0, left_class[PAUSE], right], LINK, 0.0) for right in rights[0]]
    pieces += [
        Piece(junction[points[at], left, right_class[PAUSE]], len(junction) + 1, LINK, weight)
        for at, weight in final.items()
        for left in lefts[points[at]]
    ]
    return sorted(pieces)


def _unit_steps(states: list[list[_WordArc]], scale: float) -> tuple[list[_Step], list[int]]:
    """One step between numbered points for each unit; and each state's point, then their count."""
    points = [0]
    for arcs in states:
        inner = sum(len(each.units) - 1 for arc in arcs for each in arc.variants)
        points.append(points[-1] + 1 + inner)
    steps: list[_Step] = []
    for state, arcs in enumerate(states):
        fresh = iter(range(points[state] + 1, points[state + 1]))
        for arc in arcs:
            for units, weight in arc.variants:
                source, opening = points[state], (arc.weight + scale * weight, arc.word)
                for position, unit in enumerate(units):
                    target = points[arc.target] if position == len(units) - 1 else next(fresh)
                    place = place_in_word(position, len(units))
                    steps.append((source, target, unit, place, *opening))
                    source, opening = target, (0.0, LINK)
    return steps, points
