"""A lattice with an arc for each unit: its best sequences of units, and each arc's share."""

from __future__ import annotations

import heapq
from typing import NamedTuple

import numpy as np

from vymova.arrays import NONE, Array, Doubles, Ints, ints, offsets_of
from vymova.automata.unit_table import PAUSE
from vymova.jit import kernel
from vymova.search.lattice import Lattice
from vymova.search.trace import FRAME, PREVIOUS, RIVAL, UNIT, WORD

_ROUNDING = 1e-6


class UnitGraph(NamedTuple):
    """Paths lead from node 0 to the last. Arcs are in the order of their targets."""

    sources: Ints
    targets: Ints
    units: Ints
    scores: Doubles
    times: Ints
    """The frame of each node."""

    def within(self, beam: float) -> UnitGraph:
        """With only the arcs on paths that near the best."""
        kept = self._through(self.scores, summed=False) > -beam - _ROUNDING
        ends = self.sources[kept], self.targets[kept]
        return UnitGraph(*ends, self.units[kept], self.scores[kept], self.times)

    def shares(self, scale: float) -> Doubles:
        """Each arc's share of all paths, whose scores are multiplied by `scale` first."""
        return np.exp(self._through(scale * self.scores, summed=True))

    def best_paths(self, count: int) -> list[tuple[Ints, float]]:
        """The arcs and scores of up to `count` paths that differ in more than their pauses."""
        # A* from the end. The best way to each node is known, so estimates are exact.
        best = self._totals(self.scores, summed=False)[0]
        losses = np.maximum(best[self.targets] - best[self.sources] - self.scores, 0.0)
        first = offsets_of(np.bincount(self.targets, minlength=len(best)))
        waiting = [(-best.item(-1), len(best) - 1, 0, NONE, NONE)]
        endings: dict[tuple[int, int], int] = {}
        steps: list[tuple[int, int]] = []  # an arc, and the step that follows it
        seen = set()
        found: list[tuple[Ints, float]] = []
        while waiting and len(found) < count and len(self.units):
            cost, node, ending, arc, later = heapq.heappop(waiting)
            if (node, ending) in seen:
                continue
            seen.add((node, ending))
            steps.append((arc, later))
            if node == 0:
                found.append((_followed(steps), -cost))
            for arc in range(first.item(node), first.item(node + 1)):
                unit, longer = self.units.item(arc), ending
                if unit != PAUSE:
                    longer = endings.setdefault((ending, unit), len(endings) + 1)
                entry = cost + losses.item(arc), self.sources.item(arc), longer, arc, len(steps) - 1
                heapq.heappush(waiting, entry)
        return found

    def _totals(self, scores: Doubles, *, summed: bool) -> Doubles:
        totals = np.full((2, len(self.times)), -np.inf)
        totals[0, 0] = totals[1, -1] = 0.0
        _sweep(self.sources, self.targets, scores, summed, totals[0], totals[1])
        return totals

    def _through(self, scores: Doubles, *, summed: bool) -> Doubles:
        forward, backward = self._totals(scores, summed=summed)
        through: Doubles = forward[self.sources] + scores + backward[self.targets] - forward[-1]
        return through


def unit_graph(lattice: Lattice, units: Ints) -> UnitGraph:
    """`units` renames the lattice's own."""
    links, count = lattice.links, len(lattice.links)
    frames, scores = links[:, FRAME], lattice.scores[:count]
    owner = np.arange(count, dtype=np.int32)
    _find_junctions(links, owner)
    # All that happens before the first frame is node 0, and all the ends are one node.
    is_later = frames > frames[0]
    is_inner = is_later & (links[:, WORD] == NONE)
    is_inner[lattice.ends] = False
    node = ints(is_inner.cumsum() * is_inner)
    node[lattice.ends] = node.max() + 1
    ending = np.zeros(count)
    ending[lattice.ends] = lattice.end_weights
    # A word end that no junction lists leads nowhere.
    arcs = np.flatnonzero(is_later & (links[:, UNIT] != NONE) & (node[owner] > 0))
    arcs = arcs[np.argsort(node[owner[arcs]], kind="stable")]
    before = links[arcs, PREVIOUS]
    return UnitGraph(
        node[before],
        node[owner[arcs]],
        units[links[arcs, UNIT]],
        scores[arcs] + ending[owner[arcs]] - scores[before * is_later[before]],
        ints(np.concatenate((frames[:1], frames[is_inner], [lattice.frames]))),
    )


def _followed(steps: list[tuple[int, int]]) -> Ints:
    arcs, (arc, later) = [], steps[-1]
    while arc != NONE:
        arcs.append(arc)
        arc, later = steps[later]
    return ints(arcs)


@kernel
def _find_junctions(links: Ints, owner: Ints) -> None:
    for record in range(len(links)):
        arc = links[record, RIVAL] if links[record, UNIT] == NONE else NONE
        while arc != NONE:
            owner[arc], arc = record, links[arc, RIVAL]


@kernel
def _sweep(
    sources: Ints, targets: Ints, scores: Doubles, summed: bool, forward: Array, backward: Array
) -> None:
    """The best, or the log sum, of the paths to and from each node."""
    for arc in range(len(scores)):
        old, new = forward[targets[arc]], forward[sources[arc]] + scores[arc]
        forward[targets[arc]] = np.logaddexp(old, new) if summed else max(old, new)
    for arc in range(len(scores) - 1, -1, -1):
        old, new = backward[sources[arc]], backward[targets[arc]] + scores[arc]
        backward[sources[arc]] = np.logaddexp(old, new) if summed else max(old, new)
