"""Which words may follow which: loops, single words, transcripts, grammars and n-grams."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vymova.arrays import NONE, Floats, Ints, ints, offsets_of, owners
from vymova.automata.unit_table import PAUSE


class OtherWords(NamedTuple):
    """An arc for every word of a vocabulary between two states, without listing millions."""

    source: int
    target: int
    weights: Floats
    """By word number. Minus infinity where there is no arc."""


NO_OTHERS = OtherWords(NONE, NONE, np.empty(0, np.float32))


class WordAutomaton(NamedTuple):
    """Sentences start in state 0. Words count from 1, and a pause may come in any state."""

    first_arc: Ints
    """Offsets of the arcs that leave each state."""
    words: Ints
    """An arc whose word is `NONE` cannot be taken."""
    targets: Ints
    weights: Floats
    """Log probabilities."""
    final: Floats
    """The log probability of ending in each state, or minus infinity."""
    backoff_targets: Ints
    """The state whose words may be said here too, or `NONE`."""
    backoff_weights: Floats
    others: OtherWords = NO_OTHERS

    @property
    def sources(self) -> Ints:
        return owners(self.first_arc)

    def steps(self, state: int, word: int) -> list[tuple[int, float]]:
        """Where a word leads, with its log probability. It backs off only where it must."""
        spent = 0.0
        while state != NONE:
            first, stop = self.first_arc[state : state + 2]
            arcs = first + np.flatnonzero(self.words[first:stop] == word)
            found = [(self.targets.item(at), spent + self.weights.item(at)) for at in arcs]
            if state == self.others.source and self.others.weights[word] > -np.inf:
                found.append((self.others.target, spent + self.others.weights.item(word)))
            if found:
                return found
            spent += self.backoff_weights.item(state)
            state = self.backoff_targets.item(state)
        return []


def word_automaton(
    sources: ArrayLike, words: ArrayLike, targets: ArrayLike, weights: ArrayLike, final: ArrayLike
) -> WordAutomaton:
    ends, order = np.array(final, np.float32), np.argsort(sources, kind="stable")
    return WordAutomaton(
        offsets_of(np.bincount(ints(sources), minlength=len(ends))),
        ints(words)[order],
        ints(targets)[order],
        np.asarray(weights, np.float32)[order],
        ends,
        np.full(len(ends), NONE, np.int32),
        np.zeros(len(ends), np.float32),
    )


def word_loop(weights: Floats) -> WordAutomaton:
    """Any number of words. `weights` are their log probabilities, by number."""
    return word_automaton([], [], [], [], [0.0])._replace(others=OtherWords(0, 0, weights))


def one_word(weights: Floats) -> WordAutomaton:
    return word_automaton([], [], [], [], [-np.inf, 0.0])._replace(others=OtherWords(0, 1, weights))


def word_chain(length: int) -> WordAutomaton:
    """The words 1 to `length`, in order."""
    states = np.arange(length)
    final = [-np.inf] * length + [0.0]
    return word_automaton(states, states + 1, states + 1, np.zeros(length), final)


def spelled_out(automaton: WordAutomaton) -> WordAutomaton:
    """With its other words as arcs. It must not back off."""
    source, target, weights = automaton.others
    words = np.flatnonzero(weights > -np.inf)
    return word_automaton(
        np.append(automaton.sources, np.full_like(words, source)),
        np.append(automaton.words, words),
        np.append(automaton.targets, np.full_like(words, target)),
        np.append(automaton.weights, weights[words]),
        automaton.final,
    )


def or_silence(automaton: WordAutomaton) -> WordAutomaton:
    """The same sentences, and the empty one."""
    final = automaton.final
    if final[0] == 0:
        return automaton
    if automaton.others.target != 0 and automaton.targets.all():
        return automaton._replace(final=np.append(np.float32(0), final[1:]))
    # The new start is a copy of the old one, to which a grammar comes back in mid-sentence.
    own = slice(0, automaton.first_arc[1])
    return word_automaton(
        np.append(np.zeros(own.stop, int), automaton.sources + 1),
        np.append(automaton.words[own], automaton.words),
        np.append(automaton.targets[own], automaton.targets) + 1,
        np.append(automaton.weights[own], automaton.weights),
        np.append(0.0, final),
    )


def each_to_its_own_end(automaton: WordAutomaton) -> WordAutomaton:
    """For sentences of one word, whose scores then stay apart to the last frame."""
    listed = spelled_out(automaton)
    ends = np.arange(len(listed.words)) + 1
    final = np.append(listed.final[0], listed.final[listed.targets])
    return word_automaton(0 * ends, listed.words, ends, listed.weights, final)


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
    arcs: list[tuple[int, int, int, float]] = []
    for number, (state, nodes) in enumerate(places):
        reached = defaultdict(set)
        for word, to in (arc for node in nodes for arc in onward.get(node, ())):
            reached[word].add(to)
        for word in sorted(reached.keys() - {PAUSE}):
            after = past_pauses(reached[word])
            for target, weight in automaton.steps(state, word):
                if numbers.setdefault((target, after), len(places)) == len(places):
                    places.append((target, after))
                arcs.append((number, word, numbers[target, after], weight))
    sources, words, targets, weights = np.reshape(arcs, (-1, 4)).T
    final = [-np.inf if ends.isdisjoint(nodes) else automaton.final[at] for at, nodes in places]
    return word_automaton(sources, words, targets, weights, final)
