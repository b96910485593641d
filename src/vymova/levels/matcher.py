"""Level 2's search through one recording, fed a piece of its phone lattice at a time."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from vymova.arrays import NONE, Doubles, Ints, ints
from vymova.automata.unit_table import PAUSE
from vymova.language.ngrams import Ngrams
from vymova.levels import tokens
from vymova.levels.candidates import Matches, Said, words_before
from vymova.levels.channel import Channel
from vymova.levels.edges import Edges, edges_of
from vymova.levels.heard import Heard
from vymova.levels.matching import BACKED_OFF, STATE, WINNER, match
from vymova.levels.tokens import Front, Limits, Maze, Spelling, Workspace, empty_workspace
from vymova.search.graph import Costs
from vymova.search.lexicon_tree import LexiconTree
from vymova.search.trace import PREVIOUS, empty_trace, enlarged, free_dead_records

EXACT = Limits(math.inf, 2**31 - 1, True)
"""Every path is followed. Only for small vocabularies, and no new words."""
USUAL = Limits(12.0, 500, False)
COSTS = Costs(0.8, 0.0, 0.0)

_NO_NGRAMS = Ngrams(*(np.zeros(0, "f4" if kind == "f" else "i4") for kind in "iiiffif"))
NO_SPELLING = Spelling(_NO_NGRAMS, NONE, NONE, 0.0)
_WIDENINGS = (1, 2, 4, 16)
_PIECE_NODES = 1000
_ROOM = 1024


class _Waiting(NamedTuple):
    rows: Ints
    scores: Doubles


class Matcher:
    """Distortions and what may be said. Threads can share it."""

    def __init__(
        self,
        channel: Channel,
        tree: LexiconTree,
        costs: Costs = COSTS,
        spelling: Spelling = NO_SPELLING,
    ) -> None:
        self.channel = channel
        deletions = channel.lengths[0].astype(np.float32)
        self.maze = Maze(tree, costs, spelling, deletions, channel.contexts)
        self.idle: list[Workspace] = []
        """Kept between recordings, as they know the busy nodes of the tree."""

    def matches(self, heard: Heard, limits: Limits = USUAL, least: int = 1) -> Matches | None:
        """Search, and widen the beam until `least` sentences survive. `None` if none fits."""
        for factor in _WIDENINGS:
            search = Search(self, limits._replace(beam=factor * limits.beam))
            for piece in pieces(heard):
                search.advance(piece)
            found = search.finish()
            if limits.beam == math.inf or (found and len(found.best(least)) == least):
                break
        return found

    def follow(self, heard: Iterable[Heard], limits: Limits = USUAL) -> Iterator[Said]:
        """The best path's words, each as soon as no later piece can change it."""
        search, given = Search(self, limits), 0
        for piece in heard:
            search.advance(piece)
            yield from (settled := search.settled(given))
            given = settled[-1].last_node if settled else given
        if found := search.finish():
            yield from (each for each in found.best(1)[0].words if each.last_node > given)


class Search:
    """Holds a search's state, so use one per recording."""

    def __init__(self, matcher: Matcher, limits: Limits) -> None:
        self._matcher, self._limits = matcher, limits
        try:
            self._space = matcher.idle.pop()
        except IndexError:
            self._space = empty_workspace(matcher.maze, _ROOM)
        self._trace = empty_trace(16 * len(self._space.merged.rows))
        self._times = [0]
        # The start is a pause that took no time.
        self._waiting = _Waiting(ints([[0, 0, tokens.PAUSED, PAUSE, 0, 0, NONE]]), np.zeros((1, 2)))

    def advance(self, piece: Heard) -> None:
        """Hear a piece whose first node is the last one of the piece before."""
        edges = edges_of(piece, self._matcher.channel, self._limits.beam == math.inf)
        front = self._match(edges, len(piece.times) - 1)
        self._times[-1:] = piece.times.tolist()
        store, found = self._space.tokens, [front.heads.item(-1)]
        while found[-1] != NONE:
            found.append(store.rows.item(found[-1], tokens.NEXT))
        rows, scores = store.rows[found[:-1]], store.scores[found[:-1]]
        alive = scores[:, tokens.SCORE] > front.levels[-1] - self._limits.beam
        rows, scores = rows[alive], scores[alive]
        numbers = free_dead_records(self._trace, np.append(rows[:, tokens.BACK], 0))
        rows[:, tokens.BACK] = numbers[rows[:, tokens.BACK]]
        # Origins only tell paths apart, and must not be taken for those of later junctions.
        origins, renamed = np.unique(rows[:, tokens.ORIGIN], return_inverse=True)
        rows[:, tokens.ORIGIN] = np.where(origins[renamed] == 0, 0, -1 - renamed)
        self._waiting = _Waiting(rows, scores)

    def settled(self, after: int) -> list[Said]:
        """The words that end beyond a node, and that all paths agree on."""
        records = set(self._waiting.rows[:, tokens.BACK].tolist()) or {0}
        while len(records) > 1:
            records.remove(latest := max(records))
            records.add(self._trace.links.item(latest, PREVIOUS))
        tree = self._matcher.maze.tree
        return words_before(tree, self._trace.links, self._times, records.pop(), after)

    def finish(self) -> Matches | None:
        """The sentences that end here, or `None` if pruning left none."""
        maze = self._matcher.maze
        self._match(edges_of(Heard.sequence([], []), self._matcher.channel, False), 1)
        junctions = self._space.junctions
        keys = junctions.rows[: junctions.size[0]].copy()
        self._matcher.idle.append(self._space)
        weights = maze.costs.scale * maze.tree.final[keys[:, STATE]].astype(float)
        final = (weights > -np.inf) & (keys[:, BACKED_OFF] == 0)
        if not final.any():
            return None
        ends = free_dead_records(self._trace, keys[final, WINNER])[keys[final, WINNER]]
        used = slice(self._trace.size[0])
        links, scores = self._trace.links[used].copy(), self._trace.scores[used].copy()
        return Matches(maze, links, scores, ends, weights[final], self._times)

    def _match(self, edges: Edges, nodes: int) -> Front:
        """Where room runs out, the piece starts again with more."""
        (rows, scores), records = self._waiting, self._trace.size[0]
        count, maze = len(rows), self._matcher.maze
        while True:
            store, levels = self._space.tokens, np.full(len(edges.outlook), -np.inf)
            heads = np.full(len(levels), NONE, np.int32)
            front = Front(heads, levels, self._trace, len(self._times) - 1)
            store.rows[:count], store.scores[:count], store.spare[:] = rows, scores, (NONE, count)
            store.rows[:count, tokens.NEXT], heads[0] = np.arange(count) - 1, count - 1
            levels[0] = scores[:, tokens.SCORE].max(initial=-np.inf) + edges.outlook[0]
            if match(maze, self._limits, edges, self._space, front, nodes):
                return front
            if self._trace.size[0] == len(self._trace.scores):
                self._trace = enlarged(enlarged(self._trace))
            else:
                self._space = empty_workspace(maze, 4 * len(self._space.merged.rows))
            self._trace.size[0] = records


def pieces(heard: Heard) -> Iterator[Heard]:
    """A long lattice, cut at nodes that every path passes: after pauses, where there are any."""
    last = len(heard.times) - 1
    if last <= _PIECE_NODES:
        yield heard
        return
    passing = np.bincount(heard.sources + 1, minlength=last + 2)[:-1]
    free = np.cumsum(passing - np.bincount(heard.targets, minlength=last + 1)) == 0
    rests = np.zeros_like(free)
    rests[heard.targets[heard.phones == PAUSE]] = True
    cuts = [0]
    for node in np.flatnonzero(free[:last]).tolist():
        if node - cuts[-1] >= _PIECE_NODES * (1 if rests[node] else 2):
            cuts.append(node)
    for first, stop in itertools.pairwise([*cuts, last]):
        own = (heard.sources >= first) & (heard.sources < stop)
        sources, targets = ints(heard.sources[own] - first), ints(heard.targets[own] - first)
        arcs = heard.phones[own], heard.frames[own], heard.fits[own], heard.losses[own]
        yield Heard(sources, targets, *arcs, heard.times[first : stop + 1])
