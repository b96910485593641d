"""A hash table of rows of numbers, which kernels can empty at no cost."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from vymova.arrays import NONE, Ints, doubled
from vymova.jit import helper, unsigned

ROW_WIDTH = 8


class Pool(NamedTuple):
    """Rows in the order of their arrival. The first four numbers of each are its key."""

    rows: Ints
    size: Ints
    slots: Ints
    """A stamp and a position in `rows`. A slot with an old stamp is free."""
    stamp: Ints


def empty_pool(room: int) -> Pool:
    """`room` is a power of two."""
    slots = np.zeros((4 * room, 2), np.int32)
    size, stamp = np.zeros(1, np.int32), np.ones(1, np.int32)
    return Pool(np.empty((room, ROW_WIDTH), np.int32), size, slots, stamp)


def is_full(pool: Pool) -> bool:
    return bool(pool.size[0] == len(pool.rows))


def larger(pool: Pool) -> Pool:
    """With the same rows, which have to be indexed again."""
    return empty_pool(2 * len(pool.rows))._replace(rows=doubled(pool.rows), size=pool.size)


@helper
def clear(pool: Pool) -> int:
    """Empty the pool, and give the size that it had."""
    size: int = pool.size[0]
    pool.size[0] = 0
    pool.stamp[0] += 1
    return size


@helper
def find_or_add(pool: Pool, first: int, second: int, third: int, fourth: int) -> int:
    """The key's position, or `NONE` if it is new and there is no room."""
    mask = len(pool.slots) - 1
    mixed = (first + 40503 * second + 7919 * third + 104729 * fourth) * 2654435761 >> 12
    slot = unsigned(mixed & mask)
    while pool.slots[slot, 0] == pool.stamp[0]:
        found: int = pool.slots[slot, 1]
        row = pool.rows[unsigned(found)]
        if row[0] == first and row[1] == second and row[2] == third and row[3] == fourth:
            return found
        slot = slot + unsigned(1) & unsigned(mask)
    added: int = pool.size[0]
    if added == len(pool.rows):
        return NONE
    pool.slots[slot, 0], pool.slots[slot, 1] = pool.stamp[0], added
    row = pool.rows[unsigned(added)]
    row[0], row[1], row[2], row[3] = first, second, third, fourth
    pool.size[0] += 1
    return added
