"""Shares out each pronunciation among its word's letters, by expectation-maximisation.

A graphone is one letter and the run of phones that it makes, which may be empty.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from vymova.arrays import Array, Doubles, Flags, Ints, ints, offsets_of
from vymova.jit import helper, kernel, unsigned
from vymova.language.rows import Rows, repeats, sorted_order, taken

LONGEST_WORD = 80
"""In letters or in phones. The probabilities of longer words would underflow."""

LONGEST_RUN = 12
_PASSES = 10
_UNEVEN = 0.1  # what a graphone starts with, for each phone more or less than one
_NEGLIGIBLE = 1e-9
_MIXER = 0x9E3779B97F4A7C15


class Graphones(NamedTuple):
    """Numbered from 1, in the order of their letters."""

    letters: Ints
    sounds: Rows
    """Row k - 1 has the phones of graphone k."""


class _Table(NamedTuple):
    """A hash table of every graphone that some alignment could use."""

    codes: Array
    letters: Ints
    chances: Doubles
    """Of the phones, given the letter."""
    counts: Doubles


class _Lattice(NamedTuple):
    """One word's work space, by how many letters and phones are used up."""

    slots: Ints
    """Letters × phones × length of the run."""
    forward: Doubles
    backward: Doubles
    """For the best path, the length of the run that led to each point."""


def can_align(spellings: Rows, phones: Rows) -> Flags:
    letters, sounds = np.diff(spellings.first), np.diff(phones.first)
    short = np.maximum(letters, sounds) <= LONGEST_WORD
    fits: Flags = short & (sounds > 0) & (sounds <= LONGEST_RUN * letters)
    return fits


def align(spellings: Rows, phones: Rows) -> tuple[Graphones, Ints]:
    """The graphones, and the one that each letter of `spellings` makes. All rows `can_align`."""
    spellings, phones = (Rows(each.first, ints(each.symbols)) for each in (spellings, phones))
    shape = (LONGEST_WORD + 1, LONGEST_WORD + 1)
    lattice = _Lattice(
        np.empty((*shape, LONGEST_RUN + 1), np.int32), np.empty(shape), np.empty(shape)
    )
    size = 1 << 12
    while True:
        table = _Table(
            np.zeros(size, np.uint64), np.zeros(size, np.int32), np.zeros(size), np.zeros(size)
        )
        if _collect(spellings, phones, table):
            break
        size *= 4
    for _ in range(_PASSES):
        table.counts[:] = 0
        _count(spellings, phones, table, lattice)
        totals = np.bincount(table.letters, table.counts)[table.letters]
        table.chances[:] = table.counts / np.maximum(totals, _NEGLIGIBLE)
        table.chances[table.counts < _NEGLIGIBLE] = 0
    runs = np.empty(len(spellings.symbols), np.int32)
    _best_runs(spellings, phones, table, lattice, runs)
    return _numbered(spellings.symbols, Rows(offsets_of(runs), phones.symbols))


def _numbered(letters: Ints, runs: Rows) -> tuple[Graphones, Ints]:
    spelled = np.insert(runs.symbols, runs.first[:-1], letters)
    pairs = Rows(ints(runs.first + np.arange(len(runs.first))), spelled)
    order = sorted_order(pairs)
    new = ~repeats(taken(pairs, order))
    numbers = np.empty(len(letters), np.int32)
    numbers[order] = np.cumsum(new)
    return Graphones(letters[order[new]], taken(runs, order[new])), numbers


@helper
def _longest_run(letters: int, phones: int) -> int:
    return min(max(phones - letters + 2, 2), LONGEST_RUN)


@helper
def _mixed(code: int, symbol: int) -> int:
    code = (code ^ (code >> unsigned(29))) * unsigned(_MIXER)
    return (code + unsigned(symbol + 1)) * unsigned(_MIXER)  # type: ignore[no-any-return]


@helper
def _slot(table: _Table, code: int) -> int:
    slot = np.int64(code >> unsigned(32)) & (len(table.codes) - 1)
    while table.codes[slot] != code and table.codes[slot]:
        slot = (slot + 1) & (len(table.codes) - 1)
    return int(slot)


@helper
def _band(letters: int, phones: int, letter: int) -> tuple[int, int]:
    """The range of how many phones the letters before `letter` can have made."""
    most = _longest_run(letters, phones)
    return max(phones - most * (letters - letter), 0), min(most * letter, phones) + 1


@kernel
def _collect(spellings: Rows, phones: Rows, table: _Table) -> bool:
    """False if the table is too small."""
    used = 0
    for number in range(len(spellings.first) - 1):
        word = spellings.symbols[spellings.first[number] : spellings.first[number + 1]]
        said = phones.symbols[phones.first[number] : phones.first[number + 1]]
        for at in range(len(word)):
            low, high = _band(len(word), len(said), at)
            for start in range(low, high):
                code = _mixed(unsigned(0), word[at])
                for run in range(min(_longest_run(len(word), len(said)), len(said) - start) + 1):
                    if run:
                        code = _mixed(code, said[start + run - 1])
                    slot = _slot(table, code)
                    if not table.codes[slot]:
                        table.codes[slot], table.letters[slot] = code, word[at]
                        table.chances[slot] = _UNEVEN ** abs(run - 1)
                        used += 1
                        if 2 * used > len(table.codes):
                            return False
    return True


@helper
def _go_forward(word: Array, said: Array, table: _Table, lattice: _Lattice, best: bool) -> None:
    """Sum over the paths to each point, or take the `best` one, and note the arcs' slots."""
    forward = lattice.forward
    for at in range(len(word) + 1):
        for start in range(len(said) + 1):
            forward[at, start] = lattice.backward[at, start] = 0
    forward[0, 0] = 1
    for at in range(len(word)):
        low, high = _band(len(word), len(said), at)
        for start in range(low, high):
            if forward[at, start] == 0:
                continue
            code = _mixed(unsigned(0), word[at])
            for run in range(min(_longest_run(len(word), len(said)), len(said) - start) + 1):
                if run:
                    code = _mixed(code, said[start + run - 1])
                lattice.slots[at, start, run] = slot = _slot(table, code)
                chance, rival = (
                    forward[at, start] * table.chances[slot],
                    forward[at + 1, start + run],
                )
                if not best:
                    forward[at + 1, start + run] = chance + rival
                elif chance > rival * (1 + 1e-9):  # so that rounding never settles a tie
                    forward[at + 1, start + run] = chance
                    lattice.backward[at + 1, start + run] = run


@kernel
def _count(spellings: Rows, phones: Rows, table: _Table, lattice: _Lattice) -> None:
    forward, backward = lattice.forward, lattice.backward
    for number in range(len(spellings.first) - 1):
        word = spellings.symbols[spellings.first[number] : spellings.first[number + 1]]
        said = phones.symbols[phones.first[number] : phones.first[number + 1]]
        _go_forward(word, said, table, lattice, False)
        if forward[len(word), len(said)] < 1e-300:
            continue
        backward[len(word), len(said)] = 1 / forward[len(word), len(said)]
        for at in range(len(word) - 1, -1, -1):
            low, high = _band(len(word), len(said), at)
            for start in range(low, high):
                if forward[at, start] == 0:
                    continue
                for run in range(min(_longest_run(len(word), len(said)), len(said) - start) + 1):
                    slot = lattice.slots[at, start, run]
                    rest = table.chances[slot] * backward[at + 1, start + run]
                    backward[at, start] += rest
                    table.counts[slot] += forward[at, start] * rest


@kernel
def _best_runs(spellings: Rows, phones: Rows, table: _Table, lattice: _Lattice, runs: Ints) -> None:
    for number in range(len(spellings.first) - 1):
        word = spellings.symbols[spellings.first[number] : spellings.first[number + 1]]
        said = phones.symbols[phones.first[number] : phones.first[number + 1]]
        _go_forward(word, said, table, lattice, True)
        left, found = len(said), lattice.forward[len(word), len(said)] > 0
        for at in range(len(word), 0, -1):
            # A word whose every path underflows has its phones dealt out evenly.
            run = int(lattice.backward[at, left]) if found else left // at
            runs[spellings.first[number] + at - 1] = run
            left -= run
