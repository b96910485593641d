"""The beam search's kernel: a word automaton, a lexicon tree and a unit table, joined on the fly.

An instance is one unit being heard: a state of the word automaton, a tree node, and the classes
of the units to its left and right. It holds a score and a back-pointer for each of its states.
Each frame first moves paths within the instances, then passes those that left on to the next.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from vymova.arrays import Doubles, Floats, Ints
from vymova.automata.automaton import emission, emits
from vymova.automata.unit_table import PAUSE
from vymova.jit import helper, kernel, unsigned
from vymova.language.word_automaton import WordAutomaton
from vymova.search.graph import Graph
from vymova.search.lexicon_tree import NONE
from vymova.search.trace import RIVAL, Trace, add_record

# The fields of a key. A junction has no node, and keeps two records in the last two.
STATE, NODE, LEFT, RIGHT, FIRST_STATE, LAST_STATE = KEY_FIELDS = range(6)
WINNER, NEWEST = FIRST_STATE, LAST_STATE
_KEY_WIDTH = len(KEY_FIELDS)
BINS = 64
WIDENINGS = (1, 3, 10, 100)
"""The factors by which a search that lost every path tries again."""


class Pruning(NamedTuple):
    beam: float
    most_instances: int
    lattice_beam: float
    """How far behind a junction's winner a rival is still kept. 0 keeps none."""


class Pool(NamedTuple):
    """Keys in the order of their arrival, with an open-addressed index that is never cleared."""

    keys: Ints
    size: Ints
    slots: Ints
    """Rows of a stamp and a position in `keys`. A slot with an old stamp is free."""
    stamp: Ints


class Paths(NamedTuple):
    """All that a search has to remember between frames."""

    instances: Pool
    scores: Doubles
    """Instances × the states of a unit."""
    backs: Ints
    junctions: Pool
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
def advance(graph: Graph, pruning: Pruning, paths: Paths, scores: Floats, resume: bool) -> int:
    """Hear the rows of `scores`, and give minus one.

    If room runs out, give the number of rows heard. The caller then makes room and calls again
    with the other rows and `resume`, which is also how a search starts.
    """
    for row in range(-1 if resume else 0, len(scores)):
        if row >= 0:
            _move_within_units(graph, pruning, paths, scores, row)
        records = paths.trace.size[0]
        if not (_leave_units(graph, paths) and _start_words(graph, pruning, paths)):
            paths.trace.size[0] = records
            for instance in range(paths.instances.size[0]):
                paths.scores[instance, 0] = -np.inf
            return row + 1
    return -1


@helper
def _move_within_units(
    graph: Graph, pruning: Pruning, paths: Paths, scores: Floats, row: int
) -> None:
    """Each state takes the best of its arrivals. Instances with no live state are dropped."""
    arrivals, keys, heard = graph.arrivals, paths.instances.keys, scores[row]
    work, work_backs = paths.work, paths.work_backs
    threshold, best, kept = paths.threshold[0], -np.inf, unsigned(0)
    new = unsigned(paths.scores.shape[1])
    for instance in range(unsigned(paths.instances.size[0])):
        first = unsigned(keys[instance, FIRST_STATE])
        last = unsigned(keys[instance, LAST_STATE]) - first
        top = -np.inf
        for local in range(last):
            work[local] = paths.scores[instance, local]
            work_backs[local] = paths.backs[instance, local]
            top = max(top, work[local])
        if top <= threshold:
            continue
        for step in range(first + unsigned(1), first + last + unsigned(1)):
            score, source = -np.inf, arrivals.sources[0]
            for arc in range(arrivals.first_arc[step], arrivals.first_arc[step + unsigned(1)]):
                value = work[arrivals.sources[arc]] + arrivals.weights[arc]
                source = arrivals.sources[arc] if value > score else source
                score = value if value > score else score
            local = arrivals.states[step]
            if emits(graph.units.automata, first + local):
                score += emission(graph.units.automata, first + local, heard)
                best = score if score > best else best
            work[new + local] = paths.scores[kept, local] = score
            work_backs[new + local] = paths.backs[kept, local] = work_backs[source]
        paths.scores[kept, 0] = -np.inf
        for field in range(_KEY_WIDTH):
            keys[kept, field] = keys[instance, field]
        kept += unsigned(1)
    paths.instances.size[0] = kept
    paths.frame[0] += 1
    paths.threshold[0] = best - pruning.beam
    if kept > pruning.most_instances:
        paths.threshold[0] = best - _narrowed_beam(pruning, paths, best)


@helper
def _narrowed_beam(pruning: Pruning, paths: Paths, best: float) -> float:
    """About the beam that leaves `most_instances` alive."""
    keys, histogram = paths.instances.keys, paths.histogram
    for index in range(BINS):
        histogram[index] = 0
    for instance in range(paths.instances.size[0]):
        behind = np.inf
        for local in range(keys[instance, LAST_STATE] - keys[instance, FIRST_STATE]):
            behind = min(behind, best - paths.scores[instance, local])
        if behind < pruning.beam:
            histogram[int(max(behind, 0.0) / pruning.beam * (BINS - 1))] += 1
    total = 0
    for index in range(BINS):
        total += histogram[index]
        if total >= pruning.most_instances:
            return pruning.beam * (index + 1) / BINS
    return pruning.beam


@helper
def _leave_units(graph: Graph, paths: Paths) -> bool:
    """Pass finished units on to their children or to junctions. False if room ran out."""
    words, tree, trace = graph.words, graph.tree, paths.trace
    frame, threshold = paths.frame[0], paths.threshold[0]
    _clear(paths.junctions)
    survivors = unsigned(_clear(paths.instances))
    for instance in range(survivors):  # index them where they now stand
        key = paths.instances.keys[instance]
        _find_or_add(paths.instances, key[STATE], key[NODE], key[LEFT], key[RIGHT])
    if frame == 0:
        for right in range(graph.units.choice.shape[2]):
            if not _join(paths, 0, graph.units.left_class[PAUSE], right, 0):
                return False
    for instance in range(unsigned(paths.instances.size[0])):
        key = paths.instances.keys[instance]
        exit_state = unsigned(key[LAST_STATE] - key[FIRST_STATE])
        if paths.scores[instance, exit_state] <= threshold:
            continue
        node, state, back = key[NODE], key[STATE], paths.backs[instance, exit_state]
        score = paths.scores[instance, exit_state] - tree.look_ahead[node]
        unit = tree.units[node]
        left = graph.units.left_class[unit]
        if tree.first_child[node] != NONE:
            record = add_record(trace, back, frame, unit, NONE, score)
            if record == NONE or not _enter(graph, paths, state, node, left, key[RIGHT], record):
                return False
        ending = tree.first_ending[node]
        while ending != NONE:
            word = tree.ending_words[ending]
            arc = _first_arc_with(words, state, word)
            while arc < words.first_arc[state + 1] and words.words[arc] == word:
                value = score + tree.ending_weights[ending] + words.weights[arc]
                if value > threshold:
                    record = add_record(trace, back, frame, unit, word, value)
                    if record == NONE or not _join(
                        paths, words.targets[arc], left, key[RIGHT], record
                    ):
                        return False
                arc += 1
            ending = tree.next_ending[ending]
    return True


@helper
def _first_arc_with(words: WordAutomaton, state: int, word: int) -> int:
    low: int = words.first_arc[state]
    high: int = words.first_arc[state + 1]
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if words.words[middle] < word else (low, middle)
    return low


@helper
def _join(paths: Paths, state: int, left: int, right: int, record: int) -> bool:
    known = paths.junctions.size[0]
    junction = _find_or_add(paths.junctions, state, NONE, left, right)
    if junction == NONE:
        return False
    key, trace = paths.junctions.keys[junction], paths.trace
    if junction < known:
        trace.links[record, RIVAL] = key[NEWEST]
    if junction == known or trace.scores[record] > trace.scores[key[WINNER]]:
        key[WINNER] = record
    key[NEWEST] = record
    return True


@helper
def _start_words(graph: Graph, pruning: Pruning, paths: Paths) -> bool:
    """Record each junction, and enter its tree. False if room ran out."""
    trace = paths.trace
    for junction in range(paths.junctions.size[0]):
        key = paths.junctions.keys[junction]
        winner, record = key[WINNER], 0
        if paths.frame[0] > 0:
            score = trace.scores[winner]
            record = add_record(trace, winner, paths.frame[0], NONE, NONE, score)
            if record == NONE:
                return False
            kept, rival = record, key[NEWEST]
            while rival != NONE:
                if rival == winner or trace.scores[rival] > score - pruning.lattice_beam:
                    trace.links[kept, RIVAL], kept = rival, rival
                rival = trace.links[rival, RIVAL]
            trace.links[kept, RIVAL] = NONE
        key[WINNER] = record
        root = graph.tree.roots[key[STATE]]
        if not _enter(graph, paths, key[STATE], root, key[LEFT], key[RIGHT], record):
            return False
    return True


@helper
def _enter(
    graph: Graph, paths: Paths, state: int, parent: int, left: int, promised: int, record: int
) -> bool:
    """Start the children of `parent` whose class is the right context that was `promised`."""
    tree, units, pool = graph.tree, graph.units, paths.instances
    node = tree.first_child[parent]
    while node != NONE:
        unit, score = tree.units[node], paths.trace.scores[record] + tree.look_ahead[node]
        if units.right_class[unit] == promised and score > paths.threshold[0]:
            for right in range(units.choice.shape[2]):
                if not _may_follow(graph, node, right):
                    continue
                known = pool.size[0]
                instance = _find_or_add(pool, state, node, left, right)
                if instance == NONE:
                    return False
                if instance == known:
                    chosen = units.choice[left, unit, right, tree.places[node]]
                    first, stop = units.first_state[chosen], units.first_state[chosen + 1]
                    pool.keys[instance, FIRST_STATE] = first
                    pool.keys[instance, LAST_STATE] = stop - 1
                    for local in range(stop - first):
                        paths.scores[instance, local] = -np.inf
                if score > paths.scores[instance, 0]:
                    paths.scores[instance, 0], paths.backs[instance, 0] = score, record
        node = tree.next_sibling[node]
    return True


@helper
def _may_follow(graph: Graph, node: int, right: int) -> bool:
    """A word's last unit fans out to every class, and an inner one to its children's."""
    child = graph.tree.first_child[node]
    if child == NONE:
        return True
    while child != NONE and graph.units.right_class[graph.tree.units[child]] != right:
        child = graph.tree.next_sibling[child]
    return child != NONE  # type: ignore[no-any-return]


@helper
def _clear(pool: Pool) -> int:
    """Empty the pool, and give the size that it had."""
    size: int = pool.size[0]
    pool.size[0] = 0
    pool.stamp[0] += 1
    return size


@helper
def _find_or_add(pool: Pool, state: int, node: int, left: int, right: int) -> int:
    """The key's position, or `NONE` if it is new and there is no room."""
    mask = len(pool.slots) - 1
    mixed = (node + 40503 * state + 7919 * left + 104729 * right) * 2654435761 >> 8
    slot = unsigned(mixed & mask)
    while pool.slots[slot, 0] == pool.stamp[0]:
        found: int = pool.slots[slot, 1]
        key = pool.keys[unsigned(found)]
        if key[NODE] == node and key[STATE] == state and key[LEFT] == left and key[RIGHT] == right:
            return found
        slot = slot + unsigned(1) & unsigned(mask)
    added: int = pool.size[0]
    if added == len(pool.keys):
        return NONE
    pool.slots[slot, 0], pool.slots[slot, 1] = pool.stamp[0], added
    key = pool.keys[unsigned(added)]
    key[STATE], key[NODE], key[LEFT], key[RIGHT] = state, node, left, right
    pool.size[0] += 1
    return added
