"""The beam search's kernel: lexicon trees and a unit table, joined on the fly.

An instance is one unit being heard: a node of a tree, the unit's automaton there, and the set of
right classes that this automaton serves. It holds a score and a back-pointer for each state.
Each frame first moves paths within the instances, then passes those that left on to the next.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from vymova.arrays import NONE, Doubles, Floats, Ints
from vymova.automata.automaton import emission, emits
from vymova.automata.unit_table import LAST, PAUSE
from vymova.jit import helper, kernel, unsigned
from vymova.search import lexicon_tree
from vymova.search.graph import ANY_FOLLOWER, Graph
from vymova.search.lexicon_tree import word_of
from vymova.search.nodes import Nodes, branches_of
from vymova.search.outlook import Outlook
from vymova.search.pool import ROW_WIDTH, Pool, clear, find_or_add
from vymova.search.trace import RIVAL, WORD, Trace, add_record

# An instance's row. A pause's one choice is minus one less its state.
START, DEPTH, FIRST_STATE, FOLLOWERS, LAST_STATE, STOP, UNIT, _TWIN = range(ROW_WIDTH)
_LEAF = 0  # as a depth: the word ends here
_DEPTHS = 2048  # above these, an instance's depth also holds its previous word
_HISTORIES = 1 << 20
# A junction's row. One kind leads to words, and the other to a pause or the sentence's end.
STATE, LEFT, _, _, WINNER, NEWEST = range(6)
TO_PAUSE = NONE  # as its followers

BINS = 64
WIDENINGS = (1, 1.5, 3, 10, 100)
"""The factors by which a search that lost every path tries again."""


class Pruning(NamedTuple):
    beam: float
    most_instances: int
    lattice_beam: float
    """How far behind a junction's winner a rival is still kept. 0 keeps none."""
    looks_ahead: bool = False
    twin_beam: float = 0.0
    """Paths that differ in their previous word are kept apart while they are this close.

    With 0 they merge as they meet, and the lattice has only each word's best start.
    """

    def widened(self, factor: float) -> Pruning:
        most = round(factor * self.most_instances)
        return self._replace(beam=factor * self.beam, most_instances=most)


class Paths(NamedTuple):
    """All that a search has to remember between frames."""

    instances: Pool
    scores: Doubles
    """Instances × the states of a unit."""
    backs: Ints
    promises: Doubles
    """What each instance's paths have paid ahead for their word."""
    prospects: Doubles
    """Each instance's best score with its outlook, which is what the threshold is for."""
    twins: Pool
    """The instances without their previous words."""
    twin_prospects: Doubles
    junctions: Pool
    nodes: Nodes
    trace: Trace
    frame: Ints
    """One number: how many frames have been heard."""
    threshold: Doubles
    """One number: paths at or below this are dead."""
    work: Doubles
    """One instance's scores before a frame, then those after it."""
    work_backs: Ints
    histogram: Ints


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
        if not _pass_on(graph, pruning, paths, ahead.before[now], ahead.units[now]):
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
        twin = find_or_add(
            twins, row[START], row[DEPTH] % _DEPTHS, row[FIRST_STATE], row[FOLLOWERS]
        )
        row[_TWIN] = twin
        best[twin] = max(paths.prospects[instance], -np.inf if twin == known else best[twin])
    for instance in range(unsigned(paths.instances.size[0])):
        row = paths.instances.rows[instance]
        if row[START] >= 0 and paths.prospects[instance] < best[row[_TWIN]] - pruning.twin_beam:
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


@helper
def _pass_on(graph: Graph, pruning: Pruning, paths: Paths, ahead: Floats, by_unit: Floats) -> bool:
    """Finished units go on to their branches or to junctions, then those. False if room ran out."""
    table, trace, frame = graph.units.table, paths.trace, paths.frame[0]
    clear(paths.junctions)
    survivors = clear(paths.instances)
    for instance in range(unsigned(survivors)):  # index them where they now stand
        row = paths.instances.rows[instance]
        find_or_add(paths.instances, row[START], row[DEPTH], row[FIRST_STATE], row[FOLLOWERS])
    # One loop serves both, so that the large body of `_enter` is compiled once.
    turn = -2 if frame == 0 else -1  # the start comes first, as a pause that took no time
    while turn + 1 < survivors + paths.junctions.size[0]:
        turn += 1
        if turn < survivors:
            row, back, score = paths.instances.rows[max(turn, 0)], 0, graph.costs.pause_penalty
            if turn >= 0:
                exit_state = unsigned(row[LAST_STATE] - row[FIRST_STATE])
                if paths.scores[turn, exit_state] <= paths.threshold[0]:
                    continue
                back = paths.backs[turn, exit_state]
                score = paths.scores[turn, exit_state] - paths.promises[turn]
            if turn < 0 or row[DEPTH] % _DEPTHS == _LEAF:
                if not _end_words(graph, pruning, paths, turn, back, score):
                    return False
                continue
            record = add_record(trace, back, frame, row[UNIT], NONE, score)
            start, stop, depth, left = (
                row[START],
                row[STOP],
                row[DEPTH],
                table.left_class[row[UNIT]],
            )
        else:
            row = paths.junctions.rows[turn - survivors]
            # A pause is always kept apart, or a lattice would lack the words that end elsewhere.
            apart = pruning.lattice_beam if row[FOLLOWERS] == TO_PAUSE else pruning.twin_beam
            history = _DEPTHS * (trace.links[row[WINNER], WORD] % _HISTORIES) * (apart > 0)
            record = row[WINNER] = _record_junction(pruning, paths, row[WINNER], row[NEWEST])
            first_choice = graph.tree.first_choice
            start, stop, depth, left = (
                first_choice[row[STATE]],
                first_choice[row[STATE] + 1],
                history,
                row[LEFT],
            )
        if record == NONE:
            return False
        if row[FOLLOWERS] == TO_PAUSE:
            start, stop = -1 - row[STATE], -row[STATE]
        entered = _enter(
            graph, paths, start, stop, depth, left, row[FOLLOWERS], record, ahead, by_unit
        )
        if entered == NONE:
            return False
        if not entered and turn < survivors:
            trace.size[0] -= 1
    return True


@helper
def _end_words(
    graph: Graph, pruning: Pruning, paths: Paths, instance: int, back: int, score: float
) -> bool:
    tree, costs = graph.tree, graph.costs
    start, stop, unit, followers = -1, 0, PAUSE, ANY_FOLLOWER
    if instance >= 0:
        row = paths.instances.rows[instance]
        start, stop, unit, followers = row[START], row[STOP], row[UNIT], row[FOLLOWERS]
    for choice in range(start, stop):
        word, state, value = PAUSE, -1 - choice, score - costs.pause_penalty
        if choice >= 0:
            word, state = word_of(tree, choice), tree.targets[choice]
            value = score + costs.scale * tree.weights[choice] - costs.word_penalty
        if not _end_word(graph, pruning, paths, unit, followers, back, word, state, value):
            return False
    return True


@helper
def _end_word(
    graph: Graph,
    pruning: Pruning,
    paths: Paths,
    unit: int,
    followers: int,
    back: int,
    word: int,
    state: int,
    value: float,
) -> bool:
    """Join the junctions of `state` and of those that it backs off to."""
    tree, table, fans = graph.tree, graph.units.table, graph.units.fans
    to_pause = fans.allows[followers, table.right_class[PAUSE]]
    while state != NONE and value > paths.threshold[0]:
        if to_pause or tree.first_choice[state] < tree.first_choice[state + 1]:
            left, known = table.left_class[unit], paths.junctions.size[0]
            left, next_up = (fans.pause_left[left], TO_PAUSE) if to_pause else (left, followers)
            junction = find_or_add(paths.junctions, state, left, 0, next_up)
            if junction == NONE:
                return False
            key, trace = paths.junctions.rows[junction], paths.trace
            lead = np.inf if junction == known else value - trace.scores[key[WINNER]]
            if lead > -pruning.lattice_beam:
                record = add_record(trace, back, paths.frame[0], unit, word, value)
                if record == NONE:
                    return False
                trace.links[record, RIVAL] = NONE if junction == known else key[NEWEST]
                key[WINNER], key[NEWEST] = record if lead > 0 else key[WINNER], record
        if not to_pause:
            value += graph.costs.scale * tree.backoff_weights[state]
            state = tree.backoff_targets[state]
        to_pause = False
    return True


@helper
def _record_junction(pruning: Pruning, paths: Paths, winner: int, rival: int) -> int:
    """Its record, which heads the list of the word ends that are kept. `NONE` if room ran out."""
    trace, score = paths.trace, paths.trace.scores[winner]
    record = add_record(trace, winner, paths.frame[0], NONE, NONE, score)
    if record == NONE:
        return NONE
    kept = record
    while rival != NONE:
        if rival == winner or trace.scores[rival] > score - pruning.lattice_beam:
            trace.links[kept, RIVAL], kept = rival, rival
        rival = trace.links[rival, RIVAL]
    trace.links[kept, RIVAL] = NONE
    return record


@helper
def _enter(
    graph: Graph,
    paths: Paths,
    start: int,
    stop: int,
    depth: int,
    left: int,
    followers: int,
    record: int,
    ahead: Floats,
    by_unit: Floats,
) -> int:
    """Start a node's branches that are among the `followers`. How many, or `NONE` for no room."""
    costs, table, fans = graph.costs, graph.units.table, graph.units.fans
    branches, pool, opening = paths.nodes.branches, paths.instances, graph.units.loop.opening
    first, end = branches_of(graph.tree, paths.nodes, start, stop, depth % _DEPTHS, table)
    penalty = costs.pause_penalty if start < 0 else costs.word_penalty
    entered, threshold = 0, paths.threshold[0]
    for at in range(unsigned(first), unsigned(end)):
        promise, fields = costs.scale * branches.promises[at] - penalty, branches.fields[at]
        unit, score = unsigned(fields[lexicon_tree.UNIT]), paths.trace.scores[record] + promise
        if score + by_unit[unit] <= threshold:
            continue
        if start >= 0 and not fans.allows[unsigned(followers), unsigned(table.right_class[unit])]:
            continue
        place = unsigned(fields[lexicon_tree.PLACE])
        own, deeper = start if start < 0 else fields[lexicon_tree.START], depth + 1
        bounds = fans.bounds[unsigned(left), unit, place]
        for option in range(unsigned(bounds[0]), unsigned(bounds[1])):
            chosen, after = unsigned(fans.automata[option]), fans.followers[option]
            prospect = score + (ahead[opening[chosen]] if opening[chosen] else by_unit[unit])
            if prospect <= threshold or not fans.bits[unsigned(after)] & branches.onward[at]:
                continue
            entry, known = table.first_state[chosen], pool.size[0]
            instance = find_or_add(
                pool, own, depth - depth % _DEPTHS if place & LAST else deeper, entry, after
            )
            if instance == NONE:
                return NONE
            if instance == known:
                row = pool.rows[instance]
                row[LAST_STATE], row[UNIT] = table.first_state[chosen + unsigned(1)] - 1, unit
                row[STOP] = stop if start < 0 else fields[lexicon_tree.STOP]
                paths.promises[instance], paths.prospects[instance] = promise, -np.inf
                for local in range(row[LAST_STATE] - entry + 1):
                    paths.scores[instance, local] = -np.inf
            if score > paths.scores[instance, 0]:
                paths.scores[instance, 0], paths.backs[instance, 0] = score, record
                paths.prospects[instance] = max(paths.prospects[instance], prospect)
                entered += 1
    return entered
