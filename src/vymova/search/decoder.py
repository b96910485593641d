"""One search through one recording, fed a block of frames at a time."""

from __future__ import annotations

import numpy as np

from vymova.arrays import Floats, doubled
from vymova.search.beam import advance
from vymova.search.graph import Graph
from vymova.search.lattice import Lattice
from vymova.search.nodes import Nodes, empty_nodes
from vymova.search.outlook import Outlook, outlook
from vymova.search.paths import (
    BINS,
    FIRST_STATE,
    FOLLOWERS,
    LAST_STATE,
    STATE,
    TO_PAUSE,
    WINNER,
    Paths,
    Pruning,
)
from vymova.search.pool import empty_pool, is_full, larger
from vymova.search.trace import Trace, empty_trace, enlarged, free_dead_records, with_room


class Decoder:
    """Holds a search's state, so use one per recording. The graph can be shared."""

    def __init__(
        self, graph: Graph, pruning: Pruning, *, room: int = 1024, nodes: Nodes | None = None
    ) -> None:
        """`room`, a power of two, is how many instances fit at first.

        `nodes` may come from an earlier search of the same graph, to spare splitting them again.
        """
        self._graph, self._pruning = graph, pruning
        widest = graph.units.widest
        self._paths = Paths(
            instances=empty_pool(room),
            scores=np.empty((room, widest)),
            backs=np.empty((room, widest), np.int32),
            promises=np.empty(room),
            prospects=np.empty(room),
            nodes=nodes or empty_nodes(graph.tree),
            twins=empty_pool(room),
            twin_prospects=np.empty(room),
            junctions=empty_pool(room),
            trace=empty_trace(32 * room),
            frame=np.zeros(1, np.int32),
            threshold=np.full(1, -np.inf),
            work=np.empty(2 * widest),
            work_backs=np.empty(2 * widest, np.int32),
            histogram=np.empty(BINS, np.int32),
        )
        self._started = False

    @property
    def records(self) -> int:
        """How many back-pointers there is room for."""
        return len(self._paths.trace.scores)

    def advance(self, scores: Floats) -> None:
        """Hear more frames. `scores` is frames × columns of log scores."""
        resume, self._started = not self._started, True
        graph, pruning = self._graph, self._pruning
        ahead = outlook(graph.units.loop, scores if pruning.looks_ahead else None)
        while (heard := advance(graph, pruning, self._paths, scores, ahead, resume)) >= 0:
            self._make_room()
            ahead = Outlook(*(each[min(heard, len(each) - 1) :] for each in ahead))
            scores, resume = scores[heard:], True

    def lattice(self) -> Lattice | None:
        """The sentences that end at the present frame, or `None` if pruning left none."""
        graph, paths = self._graph, self._paths
        keys = paths.junctions.rows[: paths.junctions.size[0]]
        weights = graph.costs.scale * graph.tree.final[keys[:, STATE]].astype(float)
        final = (weights > -np.inf) & (keys[:, FOLLOWERS] == TO_PAUSE)
        if not final.any():
            return None
        links, scores, size = paths.trace
        trace = Trace(links[: size[0]].copy(), scores[: size[0]].copy(), size.copy())
        ends = keys[final, WINNER]
        ends = free_dead_records(trace, ends)[ends]
        return Lattice(trace.links[: trace.size[0]], trace.scores, ends, weights[final])

    def _make_room(self) -> None:
        paths = self._paths
        count = paths.instances.size[0]
        if paths.trace.size[0] * 2 > self.records:
            keys, backs = paths.instances.rows[:count], paths.backs[:count]
            last = keys[:, LAST_STATE] - keys[:, FIRST_STATE]
            live = (np.arange(backs.shape[1]) <= last[:, None]) & (paths.scores[:count] > -np.inf)
            trace, numbers = with_room(paths.trace, backs[live])
            backs[live], paths = numbers[backs[live]], paths._replace(trace=trace)
        elif count < len(paths.scores) and not is_full(paths.junctions):
            paths = paths._replace(trace=enlarged(paths.trace))
        if is_full(paths.instances):
            paths = paths._replace(
                instances=larger(paths.instances),
                scores=doubled(paths.scores),
                backs=doubled(paths.backs),
                promises=doubled(paths.promises),
                prospects=doubled(paths.prospects),
                twins=larger(paths.twins),
                twin_prospects=doubled(paths.twin_prospects),
            )
        if is_full(paths.junctions):
            paths = paths._replace(junctions=larger(paths.junctions))
        self._paths = paths
