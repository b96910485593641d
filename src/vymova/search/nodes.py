"""The branches of the tree nodes that searches have met, kept so that each is split only once."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from vymova.automata.unit_table import ALONE, PAUSE, UnitTable
from vymova.jit import helper
from vymova.search.lexicon_tree import BRANCH_FIELDS, PLACE, UNIT, Branches, LexiconTree, split
from vymova.search.pool import Pool, clear, empty_pool, find_or_add

_FIRST_BRANCH, _END_BRANCH = 4, 5  # in a node's row
_MOST_NODES = 1 << 16


class Nodes(NamedTuple):
    """When they are full, all are forgotten. Branch 0 is the pause."""

    known: Pool
    branches: Branches


def empty_nodes(tree: LexiconTree, most: int = _MOST_NODES) -> Nodes:
    room = min(most, 1 << (8 * len(tree.variants)).bit_length())
    size = 5 * room + tree.most_branches + 1
    branches = Branches(
        np.empty((size, len(BRANCH_FIELDS)), np.int32),
        np.empty(size, np.float32),
        np.empty(size, np.uint64),
    )
    branches.fields[0, UNIT], branches.fields[0, PLACE] = PAUSE, ALONE
    branches.promises[0], branches.onward[0] = 0.0, ~np.uint64(0)
    return Nodes(empty_pool(room), branches)


@helper
def branches_of(
    tree: LexiconTree, nodes: Nodes, start: int, stop: int, depth: int, table: UnitTable
) -> tuple[int, int]:
    """Where a node's branches start and end. Below 0, `start` stands for the way to a pause."""
    if start < 0:
        return 0, 1
    pool, (listed, mapped) = nodes.known, tree.said
    used = pool.rows[pool.size[0] - 1, _END_BRANCH] if pool.size[0] else 1
    spare = len(nodes.branches.promises) - used - 2 * (len(listed.units) + len(mapped.units))
    if spare < 0 or pool.size[0] == len(pool.rows):
        clear(pool)
        used = 1
    known = pool.size[0]
    node = find_or_add(pool, start, depth, 0, 0)
    if node == known:
        classes = table.right_class[: len(table.right_class) * (table.choice.shape[2] > 1)]
        pool.rows[node, _FIRST_BRANCH] = used
        pool.rows[node, _END_BRANCH] = split(
            tree, start, stop, depth, classes, nodes.branches, used
        )
    return pool.rows[node, _FIRST_BRANCH], pool.rows[node, _END_BRANCH]
