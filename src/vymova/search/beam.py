"""The beam search's kernel: lexicon trees and a unit table, joined on the fly.

An instance is one unit being heard: a node of a tree, the unit's automaton there, and the set of
right classes that this automaton serves. It holds a score and a back-pointer for each state.
Each frame first moves paths within the instances, then passes those that left on to the next.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from vymova.arrays import NONE, Array, Doubles, Floats, Ints
from vymova.automata.automaton import emission, emits
from vymova.automata.unit_table import ALONE, LAST, PAUSE
from vymova.jit import helper, kernel, unsigned
from vymova.search import lexicon_tree
from vymova.search.graph import ANY_FOLLOWER, Graph
from vymova.search.lexicon_tree import Branches, split, word_of
from vymova.search.outlook import Outlook
from vymova.search.pool import ROW_WIDTH, Pool, clear, find_or_add
from vymova.search.trace import RIVAL, Trace, add_record

# An instance's row. A pause's one choice is minus one less its state.
START, DEPTH, FIRST_STATE, FOLLOWERS, LAST_STATE, STOP, UNIT = range(7)
_LEAF = 0  # as a depth: the word ends here
# A junction's row. One kind leads to words, and the other to a pause or the sentence's end.
STATE, LEFT, _, _, WINNER, NEWEST = range(6)
TO_PAUSE = NONE  # as its followers
# The row of a node that was split.
_FIRST_BRANCH, _END_BRANCH = 4, 5

BINS = 64
WIDENINGS = (1, 3, 10, 100)
"""The factors by which a search that lost every path tries again."""


class Pruning(NamedTuple):
    beam: float
    most_instances: int
    lattice_beam: float
    """How far behind a junction's winner a rival is still kept. 0 keeps none."""
    looks_ahead: bool = False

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
    junctions: Pool
    nodes: Pool
    """Those whose branches are at hand. When it is full, all are forgotten."""
    branches: Branches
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
        if not _pass_on(graph, pruning, paths, ahead.before[now]):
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
    if kept > pruning.most_instances:
        paths.threshold[0] = best - _narrowed_beam(pruning, paths, best)


@helper
def _narrowed_beam(pruning: Pruning, paths: Paths, best: float) -> float:
    """About the beam that leaves `most_instances` alive."""
    histogram = paths.histogram
    for index in range(BINS):
        histogram[index] = 0
    for instance in range(paths.instances.size[0]):
        behind = best - paths.prospects[instance]
        if behind < pruning.beam:
            histogram[int(max(behind, 0.0) / pruning.beam * (BINS - 1))] += 1
    total = 0
    for index in range(BINS):
        total += histogram[index]
        if total >= pruning.most_instances:
            return pruning.beam * (index + 1) / BINS
    return pruning.beam


@helper
def _pass_on(graph: Graph, pruning: Pruning, paths: Paths, ahead: Floats) -> bool:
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
            if turn < 0 or row[DEPTH] == _LEAF:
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
            record = row[WINNER] = _record_junction(pruning, paths, row[WINNER], row[NEWEST])
            first_choice = graph.tree.first_choice
            start, stop, depth, left = (
                first_choice[row[STATE]],
                first_choice[row[STATE] + 1],
                0,
                row[LEFT],
            )
        if record == NONE:
            return False
        if row[FOLLOWERS] == TO_PAUSE:
            pause, anything = -1 - row[STATE], ~unsigned(0)
            cost = -graph.costs.pause_penalty
            if not _start(
                graph,
                paths,
                pause,
                pause + 1,
                _LEAF,
                left,
                PAUSE,
                ALONE,
                anything,
                cost,
                record,
                ahead,
            ):
                return False
        elif not _enter(graph, paths, start, stop, depth, left, row[FOLLOWERS], record, ahead):
            return False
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
) -> bool:
    """Start those branches of a node that are among the `followers`."""
    costs, branches, units = graph.costs, paths.branches, graph.units
    node = paths.nodes.rows[_split_node(graph, paths, start, stop, depth)]
    least = paths.threshold[0] - paths.trace.scores[record]
    for at in range(node[_FIRST_BRANCH], node[_END_BRANCH]):
        promise = costs.scale * branches.promises[at] - costs.word_penalty
        if promise <= least:
            break
        fields = branches.fields[at]
        unit, place = fields[lexicon_tree.UNIT], fields[lexicon_tree.PLACE]
        if units.fans.allows[followers, units.table.right_class[unit]] and not _start(
            graph,
            paths,
            fields[lexicon_tree.START],
            fields[lexicon_tree.STOP],
            _LEAF if place & LAST else depth + 1,
            left,
            unit,
            place,
            branches.onward[at],
            promise,
            record,
            ahead,
        ):
            return False
    return True


@helper
def _split_node(graph: Graph, paths: Paths, start: int, stop: int, depth: int) -> int:
    """A node's position among those whose branches are at hand."""
    nodes, (listed, mapped) = paths.nodes, graph.tree.said
    used = nodes.rows[nodes.size[0] - 1, _END_BRANCH] if nodes.size[0] else 0
    spare = len(paths.branches.promises) - used - 2 * (len(listed.units) + len(mapped.units))
    if spare < 0 or nodes.size[0] == len(nodes.rows):
        clear(nodes)
        used = 0
    known = nodes.size[0]
    node = find_or_add(nodes, start, depth, 0, 0)
    if node == known:
        table = graph.units.table
        classes = table.right_class[: len(table.right_class) * (table.choice.shape[2] > 1)]
        nodes.rows[node, _FIRST_BRANCH] = used
        nodes.rows[node, _END_BRANCH] = split(
            graph.tree, start, stop, depth, classes, paths.branches, used
        )
    return node


@helper
def _start(
    graph: Graph,
    paths: Paths,
    start: int,
    stop: int,
    depth: int,
    left: int,
    unit: int,
    place: int,
    onward: Array,
    promise: float,
    record: int,
    ahead: Floats,
) -> bool:
    """Enter each automaton that the unit has for the right classes in `onward`."""
    fans, first_state, pool = graph.units.fans, graph.units.table.first_state, paths.instances
    score, automata = paths.trace.scores[record] + promise, graph.units.table.automata
    for option in range(fans.bounds[left, unit, place, 0], fans.bounds[left, unit, place, 1]):
        chosen, followers, known = fans.automata[option], fans.followers[option], pool.size[0]
        first, end, prospect = first_state[chosen], first_state[chosen + 1], -np.inf
        for arc in range(automata.first_arc[first], automata.first_arc[first + 1]):
            node = graph.units.loop.node[unsigned(automata.targets[unsigned(arc)])]
            prospect = max(prospect, score + automata.weights[unsigned(arc)] + ahead[node])
        if prospect <= paths.threshold[0] or not fans.bits[followers] & onward:
            continue
        instance = find_or_add(pool, start, depth, first, followers)
        if instance == NONE:
            return False
        if instance == known:
            row = pool.rows[instance]
            row[LAST_STATE], row[STOP], row[UNIT] = end - 1, stop, unit
            paths.promises[instance], paths.prospects[instance] = promise, -np.inf
            for local in range(end - first):
                paths.scores[instance, local] = -np.inf
        if score > paths.scores[instance, 0]:
            paths.scores[instance, 0], paths.backs[instance, 0] = score, record
            paths.prospects[instance] = max(paths.prospects[instance], prospect)
    return True
