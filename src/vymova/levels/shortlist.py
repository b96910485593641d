"""Level 2's candidates as a small vocabulary, which a search of the audio can choose from.

It has the arcs of the word automaton that the candidates took, so their words may also be joined
in ways that no candidate had.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from vymova.arrays import NONE, Doubles, Ints, ints
from vymova.automata.unit_table import PAUSE
from vymova.jit import kernel
from vymova.language.ngrams import START, step
from vymova.language.pronunciations import Coded, Pronunciations, flatten
from vymova.language.rows import taken
from vymova.language.word_automaton import WordAutomaton, word_automaton
from vymova.levels.candidates import Matches, words_of
from vymova.levels.tokens import NEW_WORD, Maze
from vymova.search.lexicon_tree import LexiconTree
from vymova.search.trace import PREVIOUS, RIVAL, UNIT, WORD

_MOST_ARCS, _MOST_NEW_WORDS = 200, 5  # for each word and pause of the best path


class Shortlist(NamedTuple):
    automaton: WordAutomaton
    said: Pronunciations
    words: list[Hashable]
    """For each of its words from 1: the number in the whole vocabulary, or a new word's units."""


def shortlist(matches: Matches, trust: float) -> Shortlist:
    """An arc loses `trust` times what its best path was behind level 2's winner.

    That is shared among a sentence's words, since one mistake leads all of them astray.
    """
    winner = matches.best(1)[0]
    trust /= max(len(winner.words), 1)
    maze, labels, tree = matches.maze, matches.links[:, WORD], matches.maze.tree
    totals = matches.scores[matches.ends] + matches.end_weights
    behind = np.full(len(labels), np.inf)
    behind[matches.ends] = totals.max() - totals
    _hand_back(matches.links, matches.scores, behind)
    records = np.flatnonzero(labels > PAUSE)
    records = records[np.argsort(behind[records], kind="stable")]
    listed, spelled = records[labels[records] != NEW_WORD], records[labels[records] == NEW_WORD]
    choices, first = np.unique(labels[listed] - 1, return_index=True)
    near = np.sort(np.argsort(first)[: _MOST_ARCS * len(winner.path)])
    choices, first = choices[near], first[near]
    words, own = words_of(tree, choices)
    sources = np.searchsorted(tree.first_choice, choices, "right") - 1
    weights = tree.weights[choices] - own - trust * behind[listed[first]]

    sounds = _units(tree.said, np.unique(tree.variants[choices]))
    ways: dict[Hashable, dict[int, Coded]] = defaultdict(dict)
    arcs: dict[tuple[int, Hashable, int], float] = {}
    columns = sources, words, tree.targets[choices], weights, tree.variants[choices], own
    for source, word, target, weight, variant, chance in zip(
        *(each.tolist() for each in columns), strict=True
    ):
        arcs[source, word, target] = max(weight, arcs.get((source, word, target), -np.inf))
        if variant not in ways[word]:
            ways[word][variant] = Coded(sounds[variant], chance)
    most = _MOST_NEW_WORDS * len(winner.path)
    # A listed word needs no new twin. The winner keeps its own, so that one whole path is left.
    twins = set(sounds.values()) - {each.units for each in winner.words if each.word == NEW_WORD}
    for record in spelled[:most].tolist():
        if (units := matches.said(record)[0].units) not in ways and units not in twins:
            ways[units][NONE] = Coded(units, 0.0)
            key = maze.spelling.source, units, maze.spelling.target
            arcs[key] = _new_weight(maze, units) - trust * behind[record]
    numbers = {word: number for number, word in enumerate(ways, 1)}
    rows = ints([(source, numbers[word], target) for source, word, target in arcs]).reshape(-1, 3)
    automaton = _part_of(tree, rows, list(arcs.values()))
    return Shortlist(automaton, flatten(list(each.values()) for each in ways.values()), list(ways))


def _part_of(tree: LexiconTree, arcs: Ints, weights: list[float]) -> WordAutomaton:
    """With only the states that `arcs` touch, and those that these back off to."""
    states = np.union1d(0, arcs[:, ::2])
    while len(more := np.setdiff1d(tree.backoff_targets[states], np.append(states, NONE))):
        states = np.union1d(states, more)
    sources, targets = states.searchsorted(arcs[:, ::2].T)
    shorter = tree.backoff_targets[states]
    return word_automaton(sources, arcs[:, 1], targets, weights, tree.final[states])._replace(
        backoff_targets=ints(np.where(shorter == NONE, NONE, states.searchsorted(shorter))),
        backoff_weights=tree.backoff_weights[states],
    )


def _units(said: Pronunciations, variants: Ints) -> dict[int, tuple[int, ...]]:
    found: dict[int, tuple[int, ...]] = {}
    shift = 0
    for part in said:
        own = variants[(variants >= shift) & (variants < shift + len(part.words))]
        rows = taken(part.rows, own - shift)
        units, first = tuple(part.units[rows.symbols].tolist()), rows.first.tolist()
        found |= {each: units[first[at] : first[at + 1]] for at, each in enumerate(own.tolist())}
        shift += len(part.words)
    return found


def _new_weight(maze: Maze, units: tuple[int, ...]) -> float:
    state, total = START, maze.spelling.weight
    for unit in units:
        state, weight = step(maze.spelling.ngrams, state, unit)
        total += weight
    return total + float(maze.spelling.ngrams.final[state])


@kernel
def _hand_back(links: Ints, scores: Doubles, behind: Doubles) -> None:
    """How far behind the winner the best path through each record is."""
    for record in range(len(links) - 1, 0, -1):
        previous = links[record, PREVIOUS]
        behind[previous] = min(behind[previous], behind[record])
        rival = links[record, RIVAL] if links[record, UNIT] == NONE else NONE
        while rival != NONE:
            behind[rival] = behind[record] + scores[record] - scores[rival]
            rival = links[rival, RIVAL]
