"""The second half of each frame: paths that left a unit go on to the next ones."""

from __future__ import annotations

import numpy as np

from vymova.arrays import NONE, Floats
from vymova.automata.unit_table import LAST, PAUSE
from vymova.jit import helper, unsigned
from vymova.search import lexicon_tree
from vymova.search.graph import ANY_FOLLOWER, Graph
from vymova.search.lexicon_tree import word_of
from vymova.search.nodes import branches_of
from vymova.search.paths import (
    DEPTH,
    DEPTHS,
    FIRST_STATE,
    FOLLOWERS,
    HISTORIES,
    LAST_STATE,
    LEAF,
    LEFT,
    NEWEST,
    START,
    STATE,
    STOP,
    TO_PAUSE,
    UNIT,
    WINNER,
    Paths,
    Pruning,
)
from vymova.search.pool import clear, find_or_add
from vymova.search.trace import RIVAL, WORD, add_record


@helper
def pass_on(graph: Graph, pruning: Pruning, paths: Paths, ahead: Floats, by_unit: Floats) -> bool:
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
            if turn < 0 or row[DEPTH] % DEPTHS == LEAF:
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
            history = DEPTHS * (trace.links[row[WINNER], WORD] % HISTORIES) * (apart > 0)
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
    first, end = branches_of(graph.tree, paths.nodes, start, stop, depth % DEPTHS, table)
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
                pool, own, depth - depth % DEPTHS if place & LAST else deeper, entry, after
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
