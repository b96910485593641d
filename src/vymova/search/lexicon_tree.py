"""Pronunciations as prefix trees, so that words which begin alike are searched together."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from vymova.arrays import Doubles, Ints, ints, members, offsets_of, owners
from vymova.automata.unit_table import place_in_word
from vymova.jit import helper, kernel
from vymova.language.inventory import Pronunciations
from vymova.language.word_automaton import WordAutomaton

NONE = -1
_place_in_word = helper(place_in_word)


class LexiconTree(NamedTuple):
    """One tree for each set of words that a state of a word automaton allows.

    A node is a unit at a place in the word. Words end only at leaves, any number at each.
    """

    roots: Ints
    """The root for each state of the word automaton."""
    units: Ints
    places: Ints
    first_child: Ints
    next_sibling: Ints
    look_ahead: Doubles
    """The weight of the best word below each node, which paths pay on their way down."""
    first_ending: Ints
    next_ending: Ints
    ending_words: Ints
    ending_weights: Doubles


def lexicon_tree(
    automaton: WordAutomaton, pronunciations: Pronunciations, pronunciation_weight: float
) -> LexiconTree:
    tree_of: dict[bytes, int] = {}
    first_users: list[int] = []
    roots = []
    bounds = automaton.first_arc.tolist()
    for state in range(len(bounds) - 1):
        allowed = automaton.words[bounds[state] : bounds[state + 1]].tobytes()
        roots.append(tree_of.setdefault(allowed, len(tree_of)))
        if roots[-1] == len(first_users):
            first_users.append(state)

    arcs, first_arc = members(automaton.first_arc, ints(first_users))
    # One word may leave a state by several arcs, and needs only one leaf.
    tree, word = owners(first_arc), automaton.words[arcs]
    distinct = np.flatnonzero(np.diff(word, prepend=NONE) | np.diff(tree, prepend=NONE))
    best = np.maximum.reduceat(automaton.weights[arcs], distinct)
    variants, first_variant = members(pronunciations.first_variant, word[distinct])
    of_word = owners(first_variant)
    weights = pronunciation_weight * pronunciations.weights[variants]

    most = len(tree_of) + int(offsets_of(np.diff(pronunciations.first_unit)[variants])[-1])
    links = np.full((5, most), NONE, np.int32)
    result = LexiconTree(
        ints(roots),
        *(links[0], links[1], links[2], links[3]),
        np.full(most, -np.inf),
        links[4],
        np.empty(len(variants), np.int32),
        word[distinct][of_word],
        weights,
    )
    promise = best[of_word] + weights
    _grow(result, len(tree_of), tree[distinct][of_word], variants, promise, pronunciations)
    return result


@kernel
def _grow(
    tree: LexiconTree,
    nodes: int,
    roots: Ints,
    variants: Ints,
    promise: Doubles,
    pronunciations: Pronunciations,
) -> None:
    for ending in range(len(variants) - 1, -1, -1):  # so that a leaf lists its words in order
        node = roots[ending]
        first = pronunciations.first_unit[variants[ending]]
        last = pronunciations.first_unit[variants[ending] + 1] - 1
        for position in range(first, last + 1):
            unit = pronunciations.units[position]
            place = _place_in_word(position - first, last - first + 1)
            child = tree.first_child[node]
            while child != NONE and (tree.units[child] != unit or tree.places[child] != place):
                child = tree.next_sibling[child]
            if child == NONE:
                child, nodes = nodes, nodes + 1
                tree.units[child], tree.places[child] = unit, place
                tree.next_sibling[child], tree.first_child[node] = tree.first_child[node], child
            node = child
            tree.look_ahead[node] = max(tree.look_ahead[node], promise[ending])
        tree.next_ending[ending], tree.first_ending[node] = tree.first_ending[node], ending
