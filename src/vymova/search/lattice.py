"""What a search leaves: the best path, other sentences, and how sure each word is."""

from __future__ import annotations

import heapq
import itertools
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from vymova.arrays import NONE, Doubles, Ints
from vymova.automata.unit_table import PAUSE
from vymova.jit import helper, kernel
from vymova.search.trace import FRAME, PREVIOUS, RIVAL, UNIT, WORD


class Span(NamedTuple):
    """A unit or a word, from frame `start` up to frame `stop`."""

    label: int
    start: int
    stop: int
    parts: tuple[Span, ...] = ()


@dataclass(frozen=True)
class Lattice:
    """A trace's junctions are the nodes, and its word ends the arcs."""

    links: Ints
    scores: Doubles
    ends: Ints
    """The junctions at which a sentence may end."""
    end_weights: Doubles

    @property
    def score(self) -> float:
        return float((self.scores[self.ends] + self.end_weights).max())

    @property
    def frames(self) -> int:
        return int(self.links[self.ends[0], FRAME])

    def best_words(self) -> list[Span]:
        """The best path's words, each with its units. Pauses are left out."""
        record = self.ends[np.argmax(self.scores[self.ends] + self.end_weights)]
        rows = []
        while record:
            rows.append(self.links[record].tolist())
            record = rows[-1][PREVIOUS]
        words: list[Span] = []
        units: list[Span] = []
        start = 0
        for row in reversed(rows):
            if row[UNIT] != NONE:
                units.append(Span(row[UNIT], start, row[FRAME]))
                start = row[FRAME]
            if row[WORD] != NONE:
                if row[WORD] != PAUSE:
                    words.append(Span(row[WORD], units[0].start, start, tuple(units)))
                units = []
        return words

    def best_sentences(self, count: int) -> list[tuple[tuple[int, ...], float]]:
        """Up to `count` distinct word sequences with their scores, best first."""
        if count not in self._sentences:
            self._sentences[count] = list(itertools.islice(self._all_sentences(), count))
        return self._sentences[count]

    def _all_sentences(self) -> Iterator[tuple[tuple[int, ...], float]]:
        # A* from the end. A junction's own score is the best way to it, so estimates are exact.
        # A junction's arcs are tried one at a time, as it may have thousands.
        totals = (self.scores[self.ends] + self.end_weights).tolist()
        waiting: list[tuple[float, int, int, tuple[int, ...]]] = sorted(
            (-total, end, 0, ()) for total, end in zip(totals, self.ends.tolist(), strict=True)
        )
        seen = set()
        while waiting:
            cost, junction, rank, words = heapq.heappop(waiting)
            if not rank and (junction, words) in seen:
                continue
            seen.add((junction, words))
            if junction == 0:
                yield words, -cost
                continue
            arrivals = self._arrivals(junction)
            source, word, loss = arrivals[rank]
            heapq.heappush(waiting, (cost, source, 0, words if word == PAUSE else (word, *words)))
            if rank + 1 < len(arrivals):
                further = cost - loss + arrivals[rank + 1][2]
                heapq.heappush(waiting, (further, junction, rank + 1, words))

    def word_graph(self, beam: float) -> tuple[dict[int, list[tuple[int, int]]], set[int]]:
        """The arcs on paths within `beam` of the best, as (word, junction) by source; the ends."""
        (arcs, ends), onward = self.word_arcs(beam), defaultdict(list)
        for source, target, word, _ in arcs:
            onward[source].append((word, target))
        return onward, set(ends)

    def word_arcs(self, beam: float) -> tuple[list[tuple[int, int, int, float]], dict[int, float]]:
        """Those arcs as (source, target, word, score); and the weight of each end."""
        behind = self.score - self.scores[self.ends] - self.end_weights
        near = self.ends[behind < beam].tolist()
        losses = dict(zip(near, behind[behind < beam].tolist(), strict=True))
        arcs = []
        waiting = sorted(-each for each in near)  # the latest first, so that its loss is final
        while waiting:
            junction = -heapq.heappop(waiting)
            for source, word, own in self._arrivals(junction):
                if (loss := own + losses[junction]) < beam:
                    score = self.scores.item(junction) - own - self.scores.item(source)
                    arcs.append((source, junction, word, score))
                    if source not in losses:
                        heapq.heappush(waiting, -source)
                    losses[source] = min(loss, losses.get(source, beam))
        return arcs, dict(zip(near, self.end_weights[behind < beam].tolist(), strict=True))

    def by_end(self) -> list[Lattice]:
        """One for each junction at which a sentence may end."""
        ends = (slice(at, at + 1) for at in range(len(self.ends)))
        return [Lattice(self.links, self.scores, self.ends[e], self.end_weights[e]) for e in ends]

    def _arrivals(self, junction: int) -> list[tuple[int, int, float]]:
        """Each word that ends here, best first: where it began, and how far it is behind."""
        if junction not in self._listed:
            found = self._room[: _list_arrivals(self.links, junction, self._room)]
            losses = self.scores[junction] - self.scores[found[:, 0]]
            order = np.lexsort((found[:, 0], losses))
            columns = found[order, 1], found[order, 2], losses[order]
            self._listed[junction] = list(zip(*(each.tolist() for each in columns), strict=True))
        return self._listed[junction]

    @cached_property
    def _room(self) -> Ints:
        return np.empty((len(self.links), 3), np.int32)

    @cached_property
    def _listed(self) -> dict[int, list[tuple[int, int, float]]]:
        return {}

    @cached_property
    def _sentences(self) -> dict[int, list[tuple[tuple[int, ...], float]]]:
        return {}

    def confidences(self, words: list[Span], scale: float) -> list[float]:
        """For each word, the share of all paths that have it at its middle frame.

        Scores are multiplied by `scale` first, since frames are far from independent.
        """
        forward, backward = np.full((2, len(self.links)), -np.inf)
        backward[self.ends] = scale * self.end_weights
        sources = np.empty(len(self.links), np.int32)
        _sum_paths(self.links, scale * self.scores, sources, forward, backward)
        arcs = np.flatnonzero(self.links[:, WORD] > PAUSE)  # in the order of their last frames
        labels, stops = self.links[arcs, WORD], self.links[arcs, FRAME]
        starts = self.links[sources[arcs], FRAME]
        shares = np.exp(forward[arcs] + backward[arcs] - backward[0])
        longest = int((stops - starts).max(initial=0))
        result = []
        for word in words:
            middle = (word.start + word.stop - 1) // 2
            near = slice(*np.searchsorted(stops, [middle + 1, middle + longest + 1]))
            same = (labels[near] == word.label) & (starts[near] <= middle)
            result.append(min(1.0, float(shares[near][same].sum())))
        return result


@kernel
def _list_arrivals(links: Ints, junction: int, found: Ints) -> int:
    """Rows of a word end, the junction at which it began, and its word. Gives their count."""
    arc, count = links[junction, RIVAL], 0
    while arc != NONE:
        source = arc
        while links[source, UNIT] != NONE:
            source = links[source, PREVIOUS]
        found[count, 0], found[count, 1], found[count, 2] = arc, source, links[arc, WORD]
        arc, count = links[arc, RIVAL], count + 1
    return count


@helper
def _log_add(first: float, second: float) -> float:
    larger = max(first, second)
    return larger if larger == -np.inf else larger + math.log1p(math.exp(-abs(first - second)))


@kernel
def _sum_paths(
    links: Ints, scores: Doubles, sources: Ints, forward: Doubles, backward: Doubles
) -> None:
    """Log sums of the paths to and from each junction and word end; and each one's junction."""
    forward[0], sources[0] = 0.0, 0
    for record in range(1, len(links)):
        if links[record, UNIT] != NONE:
            source = sources[record] = sources[links[record, PREVIOUS]]
            forward[record] = forward[source] + scores[record] - scores[source]
        else:
            sources[record], arc = record, links[record, RIVAL]
            while arc != NONE:
                forward[record] = _log_add(forward[record], forward[arc])
                arc = links[arc, RIVAL]
    for record in range(len(links) - 1, 0, -1):
        arc = links[record, RIVAL] if links[record, UNIT] == NONE else NONE
        while arc != NONE:
            source, backward[arc] = sources[arc], backward[record]
            onward = backward[arc] + scores[arc] - scores[source]
            backward[source] = _log_add(backward[source], onward)
            arc = links[arc, RIVAL]
