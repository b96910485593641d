"""The beam search's kernel: lexicon trees and a unit table, joined on the fly.

Each frame first moves paths within their units, then passes those that left on to the next.
"""

from __future__ import annotations

import numpy as np

from vymova.arrays import Doubles, Floats, Ints
from vymova.automata.automaton import emission, emits
from vymova.jit import helper, kernel, unsigned
from vymova.search.graph import Graph
from vymova.search.outlook import Outlook
from vymova.search.passing import pass_on
from vymova.search.paths import (
    BINS,
    DEPTH,
    DEPTHS,
    FIRST_STATE,
    FOLLOWERS,
    LAST_STATE,
    START,
    TWIN,
    Paths,
    Pruning,
)
from vymova.search.pool import ROW_WIDTH, clear, find_or_add


@kernel
def advance(
    graph: Graph, pruning: Pruning, paths: Paths, scores: Floats, ahead: Outlook, resume: bool
) -> int:
    """Hear the rows of `scores`, and give minus one.

    If room runs out, give the number of rows heard. The caller then makes room and calls again
    with the other rows and `resume`, which is also how a search starts.
    """
    for row in range(-1 if resume else 0, len(scores)):
        now = min(row + 1, len(ahead.after) - 1)
        if row >= 0:
            _move_within_units(graph, pruning, paths, scores[row], ahead.after[now])
        records = paths.trace.size[0]
        if not pass_on(graph, pruning, paths, ahead.before[now], ahead.units[now]):
            paths.trace.size[0] = records
            for instance in range(paths.instances.size[0]):
                paths.scores[instance, 0] = -np.inf
            return row + 1
    return -1


@helper
def _move_within_units(
    graph: Graph, pruning: Pruning, paths: Paths, heard: Floats, ahead: Floats
) -> None:
    """Each state takes the best of its arrivals. Instances with no live state are dropped."""
    arrivals, automata = graph.units.arrivals, graph.units.table.automata
    rows, node = paths.instances.rows, graph.units.loop.node
    work, work_backs = paths.work, paths.work_backs
    threshold, best, kept = paths.threshold[0], -np.inf, unsigned(0)
    new = unsigned(paths.scores.shape[1])
    for instance in range(unsigned(paths.instances.size[0])):
        if paths.prospects[instance] <= threshold:
            continue
        first = unsigned(rows[instance, FIRST_STATE])
        last = unsigned(rows[instance, LAST_STATE]) - first
        top = -np.inf
        for local in range(last):
            work[local] = paths.scores[instance, local]
            work_backs[local] = paths.backs[instance, local]
        for step in range(first + unsigned(1), first + last + unsigned(1)):
            score, source = -np.inf, arrivals.sources[0]
            for arc in range(arrivals.first_arc[step], arrivals.first_arc[step + unsigned(1)]):
                value = work[arrivals.sources[arc]] + arrivals.weights[arc]
                source = arrivals.sources[arc] if value > score else source
                score = value if value > score else score
            local = arrivals.states[step]
            if emits(automata, first + local):
                score += emission(automata, first + local, heard)
                prospect = score + ahead[node[first + local]]
                top = prospect if prospect > top else top
            work[new + local] = paths.scores[kept, local] = score
            work_backs[new + local] = paths.backs[kept, local] = work_backs[source]
        paths.scores[kept, 0], paths.promises[kept] = -np.inf, paths.promises[instance]
        paths.prospects[kept], best = top, top if top > best else best
        for field in range(ROW_WIDTH):
            rows[kept, field] = rows[instance, field]
        kept += unsigned(1)
    paths.instances.size[0] = kept
    paths.frame[0] += 1
    paths.threshold[0] = best - pruning.beam
    prospects = paths.prospects[:kept]
    if pruning.twin_beam > 0:
        prospects = paths.twin_prospects[: _drop_weak_twins(pruning, paths)]
    if len(prospects) > pruning.most_instances:
        paths.threshold[0] = best - _narrowed_beam(pruning, prospects, paths.histogram, best)


@helper
def _drop_weak_twins(pruning: Pruning, paths: Paths) -> int:
    """Gives how many instances there would be if previous words kept none apart."""
    twins, best = paths.twins, paths.twin_prospects
    clear(twins)
    for instance in range(unsigned(paths.instances.size[0])):
        row, known = paths.instances.rows[instance], twins.size[0]
        twin = find_or_add(twins, row[START], row[DEPTH] % DEPTHS, row[FIRST_STATE], row[FOLLOWERS])
        row[TWIN] = twin
        best[twin] = max(paths.prospects[instance], -np.inf if twin == known else best[twin])
    for instance in range(unsigned(paths.instances.size[0])):
        row = paths.instances.rows[instance]
        if row[START] >= 0 and paths.prospects[instance] < best[row[TWIN]] - pruning.twin_beam:
            paths.prospects[instance] = -np.inf
    return twins.size[0]  # type: ignore[no-any-return]


@helper
def _narrowed_beam(pruning: Pruning, prospects: Doubles, histogram: Ints, best: float) -> float:
    """About the beam that leaves `most_instances` alive."""
    for index in range(BINS):
        histogram[index] = 0
    for prospect in prospects:
        behind = best - prospect
        if behind < pruning.beam:
            histogram[int(max(behind, 0.0) / pruning.beam * (BINS - 1))] += 1
    total = 0
    for index in range(BINS):
        total += histogram[index]
        if total >= pruning.most_instances:
            return pruning.beam * (index + 1) / BINS
    return pruning.beam
