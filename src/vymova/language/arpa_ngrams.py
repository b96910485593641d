"""Between the lists of n-grams in an ARPA file and a back-off automaton."""

from __future__ import annotations

import itertools
from pathlib import Path

import numpy as np

from vymova.arrays import NONE, Array, Ints, ints, members, owners
from vymova.errors import VymovaError
from vymova.formats.arpa import Arpa, read_arpa
from vymova.formats.arpa_lines import LOG_TEN, NEVER, Section
from vymova.jit import kernel
from vymova.language.ngrams import (
    BOUNDARY,
    EMPTY,
    IMPLIED,
    START,
    Ngrams,
    Tree,
    automaton_of,
    position,
)

OPENING, CLOSING = "<s>", "</s>"
_OPENS, _CLOSES = -1, -2  # the symbols of those two, until their places are checked
_UNREACHABLE, _NO_PREFIX = -1, -2  # in place of an n-gram's key


def read_ngrams(path: Path) -> tuple[list[str], Ngrams, int]:
    """The words other than the sentence marks, the automaton and its order."""
    words, sections = read_arpa(path)
    order = len(sections)
    symbols = np.zeros(len(words), np.int32)
    for at in [at for at, word in enumerate(words) if word[0] == "<"]:
        symbols[at] = {OPENING: _OPENS, CLOSING: _CLOSES}.get(words[at].lower(), 0)
    for mark, name in ((_OPENS, OPENING), (_CLOSES, CLOSING)):
        marks = np.flatnonzero(symbols == mark)
        # Beside <s>, an <S> is an ordinary word.
        symbols[[at for at in marks if len(marks) > 1 and words[at] != name]] = 0
    if _CLOSES not in symbols:
        raise VymovaError(
            path, f"it has no 1-gram {CLOSING}", "Build the model with marks around each sentence"
        )
    ordinary = np.flatnonzero(symbols == 0)
    symbols[ordinary] = np.arange(1, len(ordinary) + 1)
    while (tree := _tree(path, sections, symbols, len(ordinary) + 1)) is None:
        pass
    return list(itertools.compress(words, symbols > 0)), automaton_of(tree), order


def _tree(path: Path, sections: list[Section], symbols: Ints, width: int) -> Tree | None:
    """Uses up `sections`, or adds some n-grams' missing prefixes to them and gives nothing."""
    order = len(sections)
    sizes = [1, width, *(len(section.weights) for section in sections[1:])]
    nodes, inner = sum(sizes), sum(sizes[: max(order, 2)])
    tree = Tree(
        np.empty(inner + 1, np.int32),
        np.zeros(nodes, np.int32),
        np.zeros(nodes, np.float32),
        np.zeros(inner, np.float32),
    )
    start, stop = 1, 1 + width  # of the latest order's nodes
    tree.first_child[:2], tree.first_child[2:] = (start, stop), stop
    tree.symbols[start:stop] = np.arange(width)
    places = 1 + np.maximum(symbols, BOUNDARY)
    tree.weights[places[symbols != _OPENS]] = sections[0].weights[symbols != _OPENS]
    if len(sections[0].backoffs):
        tree.backoffs[places[symbols != _CLOSES]] = sections[0].backoffs[symbols != _CLOSES]
    for index in range(1, order):
        section = sections[index]
        keys = np.empty(len(section.weights), np.int64)
        _find_keys(tree, section.words, symbols, width, keys)
        if (orphans := keys == _NO_PREFIX).any():
            prefixes = np.unique(section.words[orphans, :-1], axis=0)
            sections[index - 1] = _with_implied(sections[index - 1], prefixes)
            return None
        if index == order - 1:  # memory peaks here
            sections.clear()
            section = section._replace(words=section.words[:0].copy())
        rows = np.argsort(keys)[np.count_nonzero(keys == _UNREACHABLE) :]
        repeated = _add_nodes(tree, section, keys, rows, width, start, stop)
        if repeated != NONE:
            earlier, later = sorted(section.lines[rows[repeated - 1 : repeated + 1]])
            raise VymovaError(
                f"{path}, line {later}", f"it repeats line {earlier}", "Remove one of the two"
            )
        start, stop = stop, stop + len(rows)
        del keys, rows
    inner = start if order > 1 else stop
    first, labels, weights, backoffs = tree
    return Tree(first[: inner + 1], labels[:stop], weights[:stop], backoffs[:inner])


def _with_implied(section: Section, words: Ints) -> Section:
    zeros = np.zeros(len(words), np.float32)
    added = Section(words, zeros + np.float32(IMPLIED), zeros, ints(zeros))
    return Section._make(map(np.concatenate, zip(section, added, strict=True)))


@kernel
def _find_keys(tree: Tree, words: Ints, symbols: Ints, width: int, keys: Array) -> None:
    """A key sorts an n-gram by its prefix's node, then by its last symbol."""
    last = words.shape[1] - 1
    for row in range(len(words)):
        node, reachable = 0, symbols[words[row, last]] != _OPENS
        for place in range(last):
            symbol = symbols[words[row, place]]
            reachable &= symbol > 0 or (symbol == _OPENS and place == 0)
            if place == 0:
                node = 1 + max(symbol, BOUNDARY)
            elif node != NONE:
                low, high = tree.first_child[node], tree.first_child[node + 1]
                node = position(tree.symbols, low, high, symbol)
        if not reachable:
            keys[row] = _UNREACHABLE
        elif node == NONE:
            keys[row] = _NO_PREFIX
        else:
            keys[row] = node * width + max(symbols[words[row, last]], BOUNDARY)


@kernel
def _add_nodes(
    tree: Tree, section: Section, keys: Array, rows: Array, width: int, parent: int, first: int
) -> int:
    """Put sorted `rows` from node `first` on, under the nodes from `parent` up to there.

    Gives the place of a row that repeats the one before it, or `NONE`.
    """
    for index in range(len(rows)):
        row, node = rows[index], first + index
        if index and keys[row] == keys[rows[index - 1]]:
            return index
        while parent <= keys[row] // width:
            tree.first_child[parent] = node
            parent += 1
        tree.symbols[node], tree.weights[node] = keys[row] % width, section.weights[row]
        if len(section.backoffs):
            tree.backoffs[node] = section.backoffs[row]
    for rest in range(parent, first + 1):
        tree.first_child[rest] = first + len(rows)
    return NONE


def as_arpa(words: list[str], ngrams: Ngrams, order: int) -> Arpa:
    """The sentence marks stand first among the words, so symbol k is word k + 1."""
    backed_off = ngrams.backoff_weights + ngrams.final[ngrams.backoff_targets]
    has_ending = ngrams.final != backed_off
    has_ending[EMPTY] = True
    met = np.zeros(len(ngrams.final), bool)
    met[EMPTY] = True
    states, contexts = ints([EMPTY]), np.empty((1, 0), np.int32)
    sections = []
    for length in range(1, order + 1):
        arcs, offsets = members(ngrams.first_arc, states)
        ending = np.flatnonzero(has_ending[states])
        # Each state's end of sentence goes before its arcs, which keeps the n-grams sorted.
        before = offsets[ending]
        sources = np.insert(owners(offsets), before, ending)
        grams = np.column_stack((contexts[sources], np.insert(ngrams.words[arcs] + 1, before, 1)))
        weights = np.insert(ngrams.weights[arcs], before, ngrams.final[states[ending]])
        targets = np.insert(ngrams.targets[arcs], before, EMPTY)
        if length == 1:
            grams, targets = np.insert(grams, 0, 0, axis=0), np.insert(targets, 0, START)
            weights = np.insert(weights, 0, NEVER * LOG_TEN)
        # A target not yet met is the n-gram itself, and any other is one of its suffixes.
        new = ~met[targets]
        backoffs = np.where(new, ngrams.backoff_weights[targets], 0)
        sections.append(Section(grams, weights, backoffs, ints([])))
        states, contexts = targets[new], grams[new]
        met[states] = True
    return Arpa([OPENING, CLOSING, *words], sections)
