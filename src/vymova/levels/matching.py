"""Level 2's kernel: a lexicon tree against a lattice of observed phones, node by node.

A token is a path that has just said a hidden phone. Its next phone takes it along an edge to a
later node, or is not heard at all and leaves it where it is. Each word takes at least one edge.
The trace is the beam search's, with nodes for frames and one more than a choice for a word.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from vymova.arrays import NONE
from vymova.automata.unit_table import LAST, PAUSE
from vymova.jit import helper, kernel
from vymova.language.ngrams import START as WORD_START
from vymova.levels.edges import Edges
from vymova.levels.tokens import (
    BACK,
    BINS,
    DEPTH,
    ENDED,
    NEW_WORD,
    NEXT,
    ORIGIN,
    PAID,
    PAUSED,
    SCORE,
    SPELLED,
    SPELLING,
    START,
    STOP,
    UNIT,
    Front,
    Limits,
    Maze,
    Workspace,
    branches_of,
    put,
    take,
)
from vymova.search import lexicon_tree
from vymova.search.pool import clear, find_or_add
from vymova.search.trace import FRAME, PREVIOUS, RIVAL, add_record

# A junction's row. One that was reached by backing off leads only to words.
STATE, BACKED_OFF, _, _, WINNER, NEWEST = range(6)
_BEST_TOKEN = 4
_CROWDING = 10  # times the limit, before a beam narrows to less than half
_wide: Any = np.int64  # the numbers of a tuple must be of one type
_MOST_CONTEXT_GAIN = 1.0


@kernel
def match(
    maze: Maze, limits: Limits, edges: Edges, space: Workspace, front: Front, nodes: int
) -> bool:
    """Move the tokens on from the first `nodes`. False if room ran out."""
    tokens, heads = space.tokens, front.heads
    for node in range(nodes):
        clear(space.junctions)
        floor = front.levels[node] - _narrowed_beam(limits, edges, space, front, node)
        if not _merge(limits, space, front, node, floor - edges.outlook[node]):
            return False
        # However few go on, they must have the leeway to pay for a phone.
        floor = min(floor, front.levels[node] - limits.beam / 2)
        for fresh in range(2):
            if fresh and not _leave_junctions(maze, edges, space, front, node, floor):
                return False
            while heads[node] != NONE:
                token = take(tokens, heads, node)
                if tokens.rows[token, DEPTH] > ENDED:
                    fits = _go_on(maze, limits, edges, space, front, node, floor, token, fresh)
                else:
                    fits = _end_words(maze, space, front, node, floor - edges.outlook[node], token)
                if not fits:
                    return False
    return True


@helper
def _narrowed_beam(
    limits: Limits, edges: Edges, space: Workspace, front: Front, node: int
) -> float:
    """About the beam that leaves `most_tokens` alive at a node."""
    tokens, histogram, token = space.tokens, space.histogram, front.heads[node]
    for index in range(BINS):
        histogram[index] = 0
    while token != NONE:
        behind = front.levels[node] - edges.outlook[node] - tokens.scores[token, SCORE]
        if behind < limits.beam:
            histogram[int(max(behind, 0.0) / limits.beam * (BINS - 1))] += 1
        token = tokens.rows[token, NEXT]
    total = 0
    for index in range(BINS):
        total += histogram[index]
        if total > limits.most_tokens * (1 if 2 * (index + 1) >= BINS else _CROWDING):
            return limits.beam * (index + 1) / BINS
    return limits.beam


@helper
def _merge(limits: Limits, space: Workspace, front: Front, node: int, least: float) -> bool:
    """Of a node's tokens that are at the same place, keep the best.

    No beam thins out a crowd of equals, so their number is bounded too.
    """
    tokens, merged, heads = space.tokens, space.merged, front.heads
    clear(merged)
    while heads[node] != NONE:
        token = loser = heads[node]
        row, known = tokens.rows[token], merged.size[0]
        heads[node] = row[NEXT]
        if tokens.scores[token, SCORE] > least and known < 2 * _CROWDING * limits.most_tokens:
            at = find_or_add(merged, row[START], row[DEPTH], row[ORIGIN], row[UNIT])
            if at == NONE:
                return False
            rival = NONE if at == known else merged.rows[at, _BEST_TOKEN]
            if rival == NONE or tokens.scores[token, SCORE] > tokens.scores[rival, SCORE]:
                merged.rows[at, _BEST_TOKEN], loser = token, rival
        if loser != NONE:
            tokens.rows[loser, NEXT], tokens.spare[0] = tokens.spare[0], loser
    for at in range(merged.size[0]):
        token = merged.rows[at, _BEST_TOKEN]
        tokens.rows[token, NEXT], heads[node] = heads[node], token
    return True


@helper
def _go_on(
    maze: Maze,
    limits: Limits,
    edges: Edges,
    space: Workspace,
    front: Front,
    node: int,
    floor: float,
    token: int,
    fresh: int,
) -> bool:
    """Say each phone that may come next. A `fresh` word has taken no edge yet."""
    tokens, found, costs = space.tokens, space.branches, maze.costs
    row = tokens.rows[token]
    depth, left, origin, back = _wide(row[DEPTH]), row[UNIT], _wide(row[ORIGIN]), row[BACK]
    score = tokens.scores[token, SCORE] - tokens.scores[token, PAID]
    first, end = branches_of(maze, space, row[START], row[STOP], depth)
    if left != PAUSE:
        back = add_record(front.trace, back, front.first_node + node, left, NONE, score)
        if back == NONE:
            return False
    origin = origin if left != PAUSE or limits.apart else 0
    for at in range(first, end):
        fields, promise = found.fields[at], costs.scale * found.promises[at]
        unit, ends = _wide(fields[lexicon_tree.UNIT]), fields[lexicon_tree.PLACE] & LAST
        value, deletion = score + promise, maze.deletions[unit] + edges.outlook[node]
        if value + max(edges.best[node, unit], deletion) + _MOST_CONTEXT_GAIN <= floor:
            continue
        if depth == SPELLING:
            kind, paid = SPELLED if ends else SPELLING, 0.0
            history = (origin * 1_000_003 + unit) % NEW_WORD if limits.apart else 0
        else:
            kind, paid, history = ENDED if ends else depth + 1, promise, origin
        start, stop = _wide(fields[lexicon_tree.START]), _wide(fields[lexicon_tree.STOP])
        place = start, stop, kind, unit, history
        if not _cross(maze, edges, space, front, node, floor, place, left, back, value, paid):
            return False
        value += maze.deletions[unit] + maze.contexts[len(maze.deletions) + unit, left]
        # A new word could go on unheard for ever, so it never skips two phones in a row.
        barred = (fresh and ends) or (depth == SPELLING and _was_unheard(front, back, left))
        if not barred and value + edges.outlook[node] > floor:  # noqa: SIM102
            if not put(tokens, front.heads, node, place, back, value, paid):
                return False
    return True


@helper
def _was_unheard(front: Front, record: int, unit: int) -> bool:
    links = front.trace.links
    return unit != PAUSE and links[record, FRAME] == links[links[record, PREVIOUS], FRAME]


@helper
def _cross(
    maze: Maze,
    edges: Edges,
    space: Workspace,
    front: Front,
    node: int,
    floor: float,
    place: tuple[int, int, int, int, int],
    left: int,
    back: int,
    score: float,
    paid: float,
) -> bool:
    unit = place[UNIT]
    for edge in range(edges.first[node], edges.first[node + 1]):
        target, value = edges.targets[edge], score + edges.values[edge, unit]
        if value + edges.outlook[target] + _MOST_CONTEXT_GAIN <= floor:
            continue
        value += maze.contexts[edges.models[edge, unit], left]
        prospect = value + edges.outlook[target]
        if prospect > floor:
            if not put(space.tokens, front.heads, target, place, back, value, paid):
                return False
            while target > node and front.levels[target] < prospect:
                front.levels[target] = prospect
                target -= 1
    return True


@helper
def _end_words(
    maze: Maze, space: Workspace, front: Front, node: int, least: float, token: int
) -> bool:
    """Join the junction of each word's state, and of those that it backs off to."""
    tree, scale, trace, junctions = maze.tree, maze.costs.scale, front.trace, space.junctions
    row = space.tokens.rows[token]
    score = space.tokens.scores[token, SCORE] - space.tokens.scores[token, PAID]
    for choice in range(row[START], row[STOP] if row[DEPTH] == ENDED else row[START] + 1):
        word, state, value, backed_off = PAUSE, choice, score, 0
        if row[DEPTH] == ENDED:
            word, state, value = (
                choice + 1,
                tree.targets[choice],
                score + scale * tree.weights[choice],
            )
        elif row[DEPTH] == SPELLED:
            word, state = NEW_WORD, maze.spelling.target
        while state != NONE and value > least:
            known = junctions.size[0]
            at = find_or_add(junctions, state, backed_off, 0, 0)
            record = add_record(trace, row[BACK], front.first_node + node, row[UNIT], word, value)
            if at == NONE or record == NONE:
                return False
            key = junctions.rows[at]
            trace.links[record, RIVAL] = NONE if at == known else key[NEWEST]
            if at == known or value > trace.scores[key[WINNER]]:
                key[WINNER] = record
            key[NEWEST] = record
            value += scale * tree.backoff_weights[state]
            state, backed_off = tree.backoff_targets[state], 1
    return True


@helper
def _leave_junctions(
    maze: Maze, edges: Edges, space: Workspace, front: Front, node: int, floor: float
) -> bool:
    """Record each junction, and start a pause, a word and a new word from it."""
    tokens, heads, trace, costs = space.tokens, front.heads, front.trace, maze.costs
    for at in range(space.junctions.size[0]):
        key = space.junctions.rows[at]
        state, score = _wide(key[STATE]), trace.scores[key[WINNER]]
        record = _wide(add_record(trace, key[WINNER], front.first_node + node, NONE, NONE, score))
        if record == NONE:
            return False
        trace.links[record, RIVAL], key[WINNER] = key[NEWEST], record
        if not key[BACKED_OFF]:
            place, value = (state, 0, PAUSED, PAUSE, record), score - costs.pause_penalty
            if not _cross(maze, edges, space, front, node, floor, place, PAUSE, record, value, 0.0):
                return False
        score -= costs.word_penalty
        start, stop = maze.tree.first_choice[state], maze.tree.first_choice[state + 1]
        place = _wide(start), _wide(stop), 0, PAUSE, record
        if start < stop and not put(tokens, heads, node, place, record, score, 0.0):
            return False
        if state == maze.spelling.source:
            place = WORD_START, 0, SPELLING, PAUSE, record
            value = score + costs.scale * maze.spelling.weight
            if not put(tokens, heads, node, place, record, value, 0.0):
                return False
    return True
