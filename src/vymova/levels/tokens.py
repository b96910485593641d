"""What level 2's search walks, and all that it has to remember."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from vymova.arrays import NONE, Doubles, Floats, Ints
from vymova.automata.unit_table import LAST
from vymova.jit import helper
from vymova.language.ngrams import Ngrams, step
from vymova.search import lexicon_tree
from vymova.search.graph import Costs
from vymova.search.lexicon_tree import BRANCH_FIELDS, Branches, LexiconTree, split
from vymova.search.pool import Pool, clear, empty_pool, find_or_add
from vymova.search.trace import Trace

# A token's row. Its depth counts the phones of its word so far, or is one of the kinds below.
START, STOP, DEPTH, UNIT, ORIGIN, BACK, NEXT = _FIELDS = range(7)
SCORE, PAID = range(2)
SPELLING = -1  # within a new word; the start is a state of the phone n-grams
ENDED, SPELLED, PAUSED = -2, -3, -4  # after a word, a new word or a pause
NEW_WORD = 2**31 - 1
"""The label of a word that the lexicon lacks."""

BINS = 32
_KEPT_NODES = 1 << 16
_FIRST_BRANCH, _END_BRANCH = 4, 5


class Spelling(NamedTuple):
    """New words: any phones, between two states of the word automaton."""

    ngrams: Ngrams
    source: int
    """`NONE` allows no new words."""
    target: int
    weight: float
    """The log probability of one, before that of its phones."""


class Maze(NamedTuple):
    tree: LexiconTree
    costs: Costs
    spelling: Spelling
    deletions: Floats
    contexts: Floats


class Limits(NamedTuple):
    beam: float
    most_tokens: int
    """At one node."""
    apart: bool
    """Never merge paths inside a word unless they began it together and say the same."""

    def widened(self, factor: float) -> Limits:
        """Tokens grow about exponentially with the beam, so it widens slowly."""
        most = min(round(factor * self.most_tokens), 2**31 - 1)
        return self._replace(beam=self.beam * factor**0.3, most_tokens=most)


class Tokens(NamedTuple):
    """Paths that wait at the nodes ahead, in one list for each node."""

    rows: Ints
    scores: Doubles
    """The score, and how much of it was paid ahead for the word."""
    spare: Ints
    """The first of a list of rows that were freed, and the first row that was never used."""


class Workspace(NamedTuple):
    """Serves one search at a time, in one tree."""

    tokens: Tokens
    merged: Pool
    junctions: Pool
    nodes: Pool
    """Those whose branches are at hand. When it is full, all are forgotten."""
    branches: Branches
    histogram: Ints


class Front(NamedTuple):
    heads: Ints
    """The first token of each node."""
    levels: Doubles
    """For each node, the best score with its outlook of any token there or further on."""
    trace: Trace
    first_node: int
    """How many nodes earlier pieces had."""


def empty_workspace(maze: Maze, room: int) -> Workspace:
    """`room` is a power of two."""
    nodes = min(_KEPT_NODES, 2 << len(maze.tree.variants).bit_length() + 6)
    branches = 6 * nodes + maze.tree.most_branches + 2 * len(maze.deletions)
    return Workspace(
        Tokens(
            np.empty((4 * room, len(_FIELDS)), np.int32),
            np.empty((4 * room, 2)),
            np.array([NONE, 0], np.int32),
        ),
        empty_pool(room),
        empty_pool(room),
        empty_pool(nodes),
        Branches(
            np.empty((branches, len(BRANCH_FIELDS)), np.int32),
            np.empty(branches, np.float32),
            np.empty(branches, np.uint64),
        ),
        np.empty(BINS, np.int32),
    )


@helper
def put(
    tokens: Tokens,
    heads: Ints,
    node: int,
    place: tuple[int, int, int, int, int],
    back: int,
    score: float,
    paid: float,
) -> bool:
    """`place` has the fields up to the origin. False if there is no room."""
    token = tokens.spare[0]
    if token != NONE:
        tokens.spare[0] = tokens.rows[token, NEXT]
    elif tokens.spare[1] < len(tokens.rows):
        token = tokens.spare[1]
        tokens.spare[1] += 1
    else:
        return False
    row = tokens.rows[token]
    row[START], row[STOP], row[DEPTH], row[UNIT], row[ORIGIN] = place
    row[BACK], row[NEXT], heads[node] = back, heads[node], token
    tokens.scores[token, SCORE], tokens.scores[token, PAID] = score, paid
    return True


@helper
def take(tokens: Tokens, heads: Ints, node: int) -> int:
    """A node's first token. Its row may be read until the next `put`."""
    token: int = heads[node]
    heads[node] = tokens.rows[token, NEXT]
    tokens.rows[token, NEXT], tokens.spare[0] = tokens.spare[0], token
    return token


@helper
def branches_of(maze: Maze, space: Workspace, start: int, stop: int, depth: int) -> tuple[int, int]:
    """Where the branches of a tree's node, or of a state of the phone n-grams, begin and end."""
    nodes, found, (listed, mapped) = space.nodes, space.branches, maze.tree.said
    used = nodes.rows[nodes.size[0] - 1, _END_BRANCH] if nodes.size[0] else 0
    most = 2 * (len(listed.units) + len(mapped.units) + len(maze.deletions))
    if used + most > len(found.promises) or nodes.size[0] == len(nodes.rows):
        clear(nodes)
        used = 0
    known = nodes.size[0]
    node = find_or_add(nodes, start, depth, stop, 0)
    if node == known:
        nodes.rows[node, _FIRST_BRANCH] = used
        if depth == SPELLING:
            for unit in range(1, len(maze.deletions)):
                state, weight = step(maze.spelling.ngrams, start, unit)
                for ends in range(2 * (state != NONE)):
                    fields = found.fields[used]
                    fields[lexicon_tree.START], fields[lexicon_tree.STOP] = state, 0
                    fields[lexicon_tree.UNIT], fields[lexicon_tree.PLACE] = unit, LAST * ends
                    found.promises[used] = weight + ends * maze.spelling.ngrams.final[state]
                    used += 1
        else:
            used = split(maze.tree, start, stop, depth, space.histogram[:0], found, used)
        nodes.rows[node, _END_BRANCH] = used
    return nodes.rows[node, _FIRST_BRANCH], nodes.rows[node, _END_BRANCH]
