"""What a sentence means, by the tags on its likeliest way through a grammar."""

from __future__ import annotations

import heapq
import itertools
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from vymova.formats.jsgf import Tagged
from vymova.language.spelling import key
from vymova.results import Meaning

START, END = 0, 1
_INTENT = "intent"


class Parse(NamedTuple):
    score: float
    """The sentence's log probability."""
    meaning: Meaning


class _Way(NamedTuple):
    cost: float
    rank: int
    """Of ways that cost the same, the one that was found first wins."""
    state: int
    said: int
    """How many words lie behind it."""
    before: _Way | None


class Parser:
    """A grammar's states as they were laid, with the arcs that carry no word."""

    def __init__(self) -> None:
        self.spoken: list[list[tuple[int, int, float]]] = [[], []]
        """For each state: a word's number, a target and a weight."""
        self.empty: list[list[tuple[int, float]]] = [[], []]
        self.keys = [""]
        """By word number."""
        self.intents: dict[int, str] = {}
        """The public rules, by the state that opens each."""
        self.tags: dict[int, tuple[Tagged, int]] = {}
        """By the state that opens each, with the state that closes it."""
        self._by_key: dict[int, dict[str, list[tuple[int, float]]]] = {}

    def parse(self, words: Sequence[str]) -> Parse | None:
        """`None` unless the grammar has the sentence."""
        ranks = itertools.count()
        reached = self._spread([_Way(0.0, next(ranks), START, 0, None)], ranks)
        for said, word in enumerate(words, 1):
            onward = [
                _Way(way.cost - weight, next(ranks), target, said, way)
                for way in reached.values()
                for target, weight in self._arcs(way.state).get(key(word), ())
            ]
            reached = self._spread(onward, ranks)
        if END not in reached:
            return None
        ways = [reached[END]]
        while before := ways[-1].before:
            ways.append(before)
        return Parse(-ways[0].cost, self._meaning(ways[::-1], words))

    def _spread(self, waiting: list[_Way], ranks: itertools.count[int]) -> dict[int, _Way]:
        reached: dict[int, _Way] = {}
        heapq.heapify(waiting)
        while waiting:
            way = heapq.heappop(waiting)
            if reached.setdefault(way.state, way) is way:
                for target, weight in self.empty[way.state]:
                    onward = _Way(way.cost - weight, next(ranks), target, way.said, way)
                    heapq.heappush(waiting, onward)
        return reached

    def _arcs(self, state: int) -> dict[str, list[tuple[int, float]]]:
        if state not in self._by_key:
            found = defaultdict(list)
            for word, target, weight in self.spoken[state]:
                found[self.keys[word]].append((target, weight))
            self._by_key[state] = found
        return self._by_key[state]

    def _meaning(self, ways: list[_Way], words: Sequence[str]) -> Meaning:
        values: list[tuple[str, str]] = []
        opened: list[tuple[Tagged, int, int, int]] = []
        for way in ways:
            if way.state in self.tags:
                opened.append((*self.tags[way.state], way.said, len(values)))
            while opened and opened[-1][1] == way.state:
                tagged, _, first, earlier = opened.pop()
                text = " ".join(words[first : way.said])
                inner = {name for name, _ in values[earlier:]}
                for name, value in tagged.tags if text or not tagged.is_optional else ():
                    if name not in inner and (text or value is not None):
                        values.append((name, text if value is None else value))
        intent, slots = self.intents[ways[1].state], defaultdict(list)
        for name, value in values:
            slots[name].append(value)
        intent = slots.pop(_INTENT, [intent])[-1]
        return Meaning(intent, {name: " ".join(each) for name, each in slots.items()})
