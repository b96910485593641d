"""The words that each state of a word automaton allows, as prefix trees that are never built.

A state's choices are sorted by sound, so a node of its tree is a range of them and a depth. The
search splits a node into branches when it gets there. Each branch promises the weight of its best
choice, which paths pay on their way down: the language model's look-ahead, of the full order.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from vymova.arrays import NONE, Array, Floats, Ints, offsets_of
from vymova.automata.unit_table import FIRST, LAST
from vymova.jit import helper, kernel, unsigned
from vymova.language.pronunciations import Pronunciations, Variants
from vymova.language.word_automaton import WordAutomaton

START, STOP, UNIT, PLACE = BRANCH_FIELDS = range(4)
_BLOCK = 64
_MOST_SCANNED = 48


class LexiconTree(NamedTuple):
    said: Pronunciations
    first_choice: Ints
    """Offsets of each state's choices. A choice is one pronunciation on one arc."""
    variants: Ints
    """Those of `said.mapped` count on from those of `said.listed`."""
    weights: Floats
    targets: Ints
    block_best: Floats
    """The best of each `_BLOCK` weights."""
    backoff_targets: Ints
    backoff_weights: Floats
    final: Floats

    @property
    def most_branches(self) -> int:
        return 2 * sum(len(each.units) for each in self.said)


class Branches(NamedTuple):
    """The branches of nodes, each node's with the most promising first."""

    fields: Ints
    promises: Floats
    onward: Array
    """A bit for each right class, modulo 64, that may come next."""


def lexicon_tree(automaton: WordAutomaton, said: Pronunciations) -> LexiconTree:
    words = 1 + max(int(each.words.max(initial=0)) + each.first_word for each in said)
    words = max(words, int(automaton.words.max(initial=0)) + 1)
    by_word, sizes = np.zeros(words, np.int32), np.zeros(len(automaton.final), np.int32)
    _count_choices(automaton, said, by_word, sizes)
    first_choice = offsets_of(sizes)
    total = int(first_choice[-1])
    tree = LexiconTree(
        said,
        first_choice,
        np.empty(total, np.int32),
        np.empty(total, np.float32),
        np.empty(total, np.int32),
        np.empty(total // _BLOCK, np.float32),
        automaton.backoff_targets,
        automaton.backoff_weights,
        automaton.final,
    )
    sizes[:], by_word[:] = first_choice[:-1], NONE
    _list_choices(automaton, tree, by_word, np.empty((len(automaton.words), 2), np.int32), sizes)
    tree.weights[: total - total % _BLOCK].reshape(-1, _BLOCK).max(axis=1, out=tree.block_best)
    return tree


@kernel
def _count_choices(
    automaton: WordAutomaton, said: Pronunciations, variants: Ints, sizes: Ints
) -> None:
    others = automaton.others
    for part in said:
        for word in part.words:
            variants[word + part.first_word] += 1
            if others.source != NONE and others.weights[word + part.first_word] > -np.inf:
                sizes[others.source] += 1
    for state in range(len(sizes)):
        for arc in range(automaton.first_arc[state], automaton.first_arc[state + 1]):
            if automaton.words[arc] != NONE:
                sizes[state] += variants[automaton.words[arc]]


@kernel
def _list_choices(
    automaton: WordAutomaton, tree: LexiconTree, newest: Ints, chains: Ints, free: Ints
) -> None:
    """Deal the variants out in their order, along a chain of each word's arcs."""
    for state in range(len(free)):
        for arc in range(automaton.first_arc[state], automaton.first_arc[state + 1]):
            label = automaton.words[arc]
            if label != NONE:
                chains[arc, 0], chains[arc, 1] = newest[label], state
                newest[label] = arc
    others, variant = automaton.others, 0
    for part in tree.said:
        for at in range(len(part.words)):
            word, own = part.words[at] + part.first_word, part.weights[at]
            if others.source != NONE and others.weights[word] > -np.inf:
                _add(tree, free, others.source, variant, own + others.weights[word], others.target)
            arc = newest[word]
            while arc != NONE:
                weight = own + automaton.weights[arc]
                _add(tree, free, chains[arc, 1], variant, weight, automaton.targets[arc])
                arc = chains[arc, 0]
            variant += 1


@helper
def _add(
    tree: LexiconTree, free: Ints, state: int, variant: int, weight: float, target: int
) -> None:
    choice = unsigned(free[state])
    tree.variants[choice], tree.weights[choice], tree.targets[choice] = variant, weight, target
    free[state] += 1


@helper
def word_of(tree: LexiconTree, choice: int) -> int:
    listed, mapped = tree.said
    variant = tree.variants[choice]
    if variant < len(listed.words):
        return listed.words[variant]  # type: ignore[no-any-return]
    return mapped.words[variant - len(listed.words)] + mapped.first_word  # type: ignore[no-any-return]


@helper
def split(
    tree: LexiconTree,
    start: int,
    stop: int,
    depth: int,
    right_class: Ints,
    found: Branches,
    first: int,
) -> int:
    """Write the branches of a node from `first` on, and give their end."""
    size, listed = first, len(tree.said.listed.words)
    while start < stop:
        is_mapped = tree.variants[start] >= listed
        part, shift = (tree.said.mapped, listed) if is_mapped else (tree.said.listed, 0)
        sound = _sound(tree, part, shift, start, depth)
        # Gallop to the end of the choices that sound alike, then close in on it.
        low, step = start, 1
        while low + step < stop and _sound(tree, part, shift, low + step, depth) == sound:
            low, step = low + step, 2 * step
        end = min(low + step, stop)
        while end - low > 1:
            middle = (low + end) >> 1
            alike = _sound(tree, part, shift, middle, depth) == sound
            low, end = (middle, end) if alike else (low, middle)
        unit = part.units[sound >> 1]
        if unit != NONE:
            promise, at = _best_weight(tree, start, end), size
            while at > first and found.promises[at - 1] < promise:
                found.promises[at], found.onward[at] = found.promises[at - 1], found.onward[at - 1]
                for field in range(PLACE + 1):
                    found.fields[at, field] = found.fields[at - 1, field]
                at -= 1
            fields = found.fields[at]
            fields[START], fields[STOP], fields[UNIT] = start, end, unit
            fields[PLACE] = FIRST * (depth == 0) + LAST * (sound & 1)
            found.promises[at], found.onward[at] = promise, ~unsigned(0)
            if len(right_class) and not sound & 1 and end - start <= _MOST_SCANNED:
                found.onward[at] = 0
                for choice in range(start, end):
                    after = part.units[_sound(tree, part, shift, choice, depth + 1) >> 1]
                    found.onward[at] |= unsigned(1) << unsigned(right_class[after] & 63)
            size += 1
        start = end
    return size


@helper
def _sound(tree: LexiconTree, part: Variants, shift: int, choice: int, depth: int) -> int:
    """Twice a choice's symbol at `depth`, plus one if the word ends there."""
    variant = unsigned(tree.variants[unsigned(choice)] - shift)
    if variant >= unsigned(len(part.words)):
        return NONE
    at, stop = part.rows.first[variant] + depth, part.rows.first[variant + unsigned(1)]
    if at >= stop:  # only in a damaged lexicon, whose rows are out of order
        at = stop - 1
    return 2 * np.int64(part.rows.symbols[unsigned(at)]) + (at + 1 == stop)  # type: ignore[no-any-return]


@helper
def _best_weight(tree: LexiconTree, start: int, stop: int) -> float:
    best = np.float32(-np.inf)
    while start < stop:
        whole = start % _BLOCK == 0 and start + _BLOCK <= stop
        weight = tree.block_best[start // _BLOCK] if whole else tree.weights[unsigned(start)]
        best = weight if weight > best else best
        start += _BLOCK if whole else 1
    return best  # type: ignore[return-value]
