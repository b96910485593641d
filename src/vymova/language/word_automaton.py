"""Which words may follow which: loops, single words, transcripts and compiled grammars."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vymova.arrays import Doubles, Ints, ints, offsets_of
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
