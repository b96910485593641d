"""Which words may follow which: loops, single words, transcripts and compiled grammars."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vymova.arrays import Doubles, Ints, ints, offsets_of, owners
from vymova.automata.unit_table import PAUSE


class WordAutomaton(NamedTuple):
    """Sentences start in state 0. Every state has a loop for the pause, which is word 0."""

    first_arc: Ints
    """Offsets of the arcs that leave each state. They are sorted by word."""
    words: Ints
    targets: Ints
    weights: Doubles
    final: Doubles
    """The log weight of ending in each state, or minus infinity."""

    @property
    def sources(self) -> Ints:
        return owners(self.first_arc)

    def weighted(self, scale: float, word_penalty: float, pause_penalty: float) -> WordAutomaton:
        """Log probabilities turned into costs on the scale of the acoustic scores."""
        penalties = np.where(self.words == PAUSE, pause_penalty, word_penalty)
        return self._replace(weights=scale * self.weights - penalties, final=scale * self.final)


def word_automaton(
    sources: ArrayLike, words: ArrayLike, targets: ArrayLike, weights: ArrayLike, final: ArrayLike
) -> WordAutomaton:
    ends = np.asarray(final, np.float64)
    states = np.arange(len(ends))
    tails = ints(np.append(sources, states))
    labels = ints(np.append(words, np.full_like(states, PAUSE)))
    order = np.lexsort((labels, tails))
    return WordAutomaton(
        offsets_of(np.bincount(tails)),
        labels[order],
        ints(np.append(targets, states))[order],
        np.append(weights, np.zeros(len(states)))[order],
        ends,
    )


def word_loop(weights: Doubles) -> WordAutomaton:
    """Any number of words. `weights` are the log probabilities of the words from 1 on."""
    state = np.zeros(len(weights), np.int32)
    return word_automaton(state, np.arange(len(weights)) + 1, state, weights, [0.0])


def one_word(weights: Doubles) -> WordAutomaton:
    state = np.zeros(len(weights), np.int32)
    return word_automaton(state, np.arange(len(weights)) + 1, state + 1, weights, [-np.inf, 0.0])


def word_chain(length: int) -> WordAutomaton:
    """The words 1 to `length`, in order."""
    states = np.arange(length)
    final = [-np.inf] * length + [0.0]
    return word_automaton(states, states + 1, states + 1, np.zeros(length), final)


def or_silence(automaton: WordAutomaton) -> WordAutomaton:
    """The same sentences, and the empty one."""
    if automaton.final[0] == 0:
        return automaton
    # The new start is a copy of the old one, to which a grammar may come back in mid-sentence.
    own = slice(0, automaton.first_arc[1])
    spoken = automaton.words[own] != PAUSE
    return WordAutomaton(
        ints(np.append(0, automaton.first_arc + own.stop)),
        np.append(automaton.words[own], automaton.words),
        ints(np.append((automaton.targets[own] + 1) * spoken, automaton.targets + 1)),
        np.append(automaton.weights[own], automaton.weights),
        np.append(0.0, automaton.final),
    )


def each_to_its_own_end(automaton: WordAutomaton) -> WordAutomaton:
    """For sentences of one word, whose scores then stay apart to the last frame."""
    arcs = np.flatnonzero(automaton.words[: automaton.first_arc[1]] != PAUSE)
    final = np.append(automaton.final[0], automaton.final[automaton.targets[arcs]])
    ends = np.arange(len(arcs)) + 1
    return word_automaton(0 * ends, automaton.words[arcs], ends, automaton.weights[arcs], final)


def restricted(
    automaton: WordAutomaton, onward: Mapping[int, Sequence[tuple[int, int]]], ends: Set[int]
) -> WordAutomaton:
    """Those of its sentences that lead from node 0 to `ends` in a graph with no loops.

    `onward` has each node's arcs as (word, node). Paths that differ only in their pauses or their
    nodes become one, and weights are the automaton's own.
    """

    def past_pauses(nodes: set[int]) -> frozenset[int]:
        waiting = list(nodes)
        for node in waiting:
            fresh = {to for word, to in onward.get(node, ()) if word == PAUSE} - nodes
            nodes |= fresh
            waiting += fresh
        return frozenset(nodes)

    places = [(0, past_pauses({0}))]
    numbers = {places[0]: 0}
    arcs: list[tuple[int, int, int]] = []  # from, to, the automaton's arc
    for number, (state, nodes) in enumerate(places):
        reached = defaultdict(set)
        for word, to in (arc for node in nodes for arc in onward.get(node, ())):
            reached[word].add(to)
        first, stop = automaton.first_arc[state : state + 2]
        for word in sorted(reached.keys() | {PAUSE}):
            after = nodes if word == PAUSE else past_pauses(reached[word])
            for arc in range(
                *first + np.searchsorted(automaton.words[first:stop], [word, word + 1])
            ):
                place = int(automaton.targets[arc]), after
                if numbers.setdefault(place, len(places)) == len(places):
                    places.append(place)
                arcs.append((number, numbers[place], arc))
    sources, targets, taken = ints(arcs).T
    final = [-np.inf if ends.isdisjoint(nodes) else automaton.final[at] for at, nodes in places]
    return WordAutomaton(
        offsets_of(np.bincount(sources)),
        automaton.words[taken],
        targets,
        automaton.weights[taken],
        np.array(final),
    )
