"""What level 2 leaves: word sequences with their hidden phones, times and scores."""

from __future__ import annotations

import heapq
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from vymova.arrays import NONE, Doubles, Floats, Ints
from vymova.automata.unit_table import PAUSE
from vymova.levels.tokens import NEW_WORD, Maze
from vymova.search.lattice import Lattice, Span
from vymova.search.lexicon_tree import LexiconTree, word_of
from vymova.search.trace import FRAME, PREVIOUS, RIVAL, UNIT, WORD


class Said(NamedTuple):
    word: int
    """Its number, `NEW_WORD` or the pause."""
    choice: int
    """In the lexicon tree, or `NONE`."""
    units: tuple[int, ...]
    nodes: tuple[int, ...]
    """Where each unit starts, then where the last one stops."""
    frames: tuple[int, ...]
    """Of those nodes."""

    @property
    def last_node(self) -> int:
        return self.nodes[-1]

    @property
    def key(self) -> Hashable:
        """New words differ by their phones."""
        return self.units if self.word == NEW_WORD else self.word

    @property
    def node_span(self) -> Span:
        return Span(self.word, self.nodes[0], self.nodes[-1])

    @property
    def span(self) -> Span:
        """A phone that was not heard takes no time."""
        parts = tuple(map(Span, self.units, self.frames, self.frames[1:]))
        return Span(self.word, self.frames[0], self.frames[-1], parts)


class Candidate(NamedTuple):
    path: tuple[Said, ...]
    """Its words and pauses."""
    score: float

    @property
    def words(self) -> list[Said]:
        return [each for each in self.path if each.word != PAUSE]


@dataclass(frozen=True)
class Matches:
    """A trace whose word ends name choices, and whose frames are nodes of the phone lattice."""

    maze: Maze
    links: Ints
    scores: Doubles
    ends: Ints
    end_weights: Doubles
    times: Sequence[int]
    _read: dict[int, tuple[Said, int]] = field(default_factory=dict)

    def best(self, count: int, *, by_phones: bool = False) -> list[Candidate]:
        """Up to `count` sequences that differ in their words, or in their phones, best first."""
        # A* from the end, as in a word lattice. Of a junction's rivals, one waits at a time.
        totals = (self.scores[self.ends] + self.end_weights).tolist()
        waiting: list[tuple[float, int, int, tuple[Said, ...], tuple[Hashable, ...]]] = sorted(
            (-total, end, 0, (), ()) for total, end in zip(totals, self.ends.tolist(), strict=True)
        )
        rivals: dict[int, list[tuple[float, int]]] = {}
        seen, found = set(), list[Candidate]()
        while waiting and len(found) < count:
            cost, junction, rank, path, keys = heapq.heappop(waiting)
            if rank == 0:
                if (junction, keys) in seen:
                    continue
                seen.add((junction, keys))
                if junction == 0:
                    found.append(Candidate(path[1:], -cost))  # without the start's own pause
                    continue
            own = rivals.get(junction) or rivals.setdefault(junction, self._rivals(junction))
            if rank + 1 < len(own):
                later = cost + own[rank + 1][0] - own[rank][0]
                heapq.heappush(waiting, (later, junction, rank + 1, path, keys))
            said, source = self.said(own[rank][1])
            if said.word != PAUSE:
                keys = (*said.units, *keys) if by_phones else (said.key, *keys)
            heapq.heappush(waiting, (cost, source, 0, (said, *path), keys))
        return found

    @cached_property
    def lattice(self) -> Lattice:
        """With words for choices, as the beam search leaves it."""
        links = self.links.copy()
        chosen = (links[:, WORD] > PAUSE) & (links[:, WORD] != NEW_WORD)
        links[chosen, WORD] = words_of(self.maze.tree, links[chosen, WORD] - 1)[0]
        return Lattice(links, self.scores, self.ends, self.end_weights)

    def _rivals(self, junction: int) -> list[tuple[float, int]]:
        found, arc = [], self.links.item(junction, RIVAL)
        while arc != NONE:
            found.append((-self.scores.item(arc), arc))
            arc = self.links.item(arc, RIVAL)
        return sorted(found)

    def said(self, record: int) -> tuple[Said, int]:
        """The word that ends in a record, and the junction where it began."""
        if record not in self._read:
            self._read[record] = _said(self.maze.tree, self.links, self.times, record)
        return self._read[record]


def words_of(tree: LexiconTree, choices: Ints) -> tuple[Ints, Floats]:
    """The word of each choice, and its pronunciation's weight."""
    words, weights = np.zeros(len(choices), np.int32), np.zeros(len(choices), np.float32)
    variants = tree.variants[choices]
    for part in tree.said:
        own = (variants >= 0) & (variants < len(part.words))
        words[own] = part.words[variants[own]] + part.first_word
        weights[own] = part.weights[variants[own]]
        variants = variants - len(part.words)
    return words, weights


def words_before(
    tree: LexiconTree, links: Ints, times: Sequence[int], record: int, after: int
) -> list[Said]:
    """The whole words on the way to a record that end beyond the node `after`."""
    found = []
    while record and links.item(record, FRAME) > after:
        if links.item(record, WORD) > PAUSE:
            found.append(_said(tree, links, times, record)[0])
        record = links.item(record, PREVIOUS)
    return found[::-1]


def _said(tree: LexiconTree, links: Ints, times: Sequence[int], record: int) -> tuple[Said, int]:
    label, units, nodes = links.item(record, WORD), [], [links.item(record, FRAME)]
    while (unit := links.item(record, UNIT)) != NONE:
        record = links.item(record, PREVIOUS)
        units.append(unit)
        nodes.append(links.item(record, FRAME))
    choice = NONE if label in (PAUSE, NEW_WORD) else label - 1
    word = label if choice == NONE else int(word_of(tree, choice))
    nodes.reverse()
    return Said(
        word, choice, tuple(units[::-1]), tuple(nodes), tuple(times[e] for e in nodes)
    ), record
