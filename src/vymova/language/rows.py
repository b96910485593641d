"""Millions of short sequences, such as spellings or pronunciations, in two flat arrays."""

from __future__ import annotations

import itertools
import sys
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vymova.arrays import NONE, Array, Flags, Ints, ints, offsets_of
from vymova.formats.files import blocks
from vymova.jit import helper, kernel, sized, unsigned

_BLOCK = 1 << 18  # characters
_NEARBY = 64


class Rows(NamedTuple):
    first: Ints
    """Offsets of each row's symbols."""
    symbols: Array
    """Of the narrowest unsigned type that holds them."""

    @property
    def size(self) -> int:
        return len(self.first) - 1

    def row(self, number: int) -> list[int]:
        found: list[int] = self.symbols[self.first[number] : self.first[number + 1]].tolist()
        return found


def symbol_type(count: int) -> np.dtype[np.generic]:
    """The type for symbols from 0 up to `count`."""
    return np.min_scalar_type(max(count - 1, 0))


def rows_of(sequences: Sequence[Sequence[int]]) -> Rows:
    symbols = np.fromiter(itertools.chain.from_iterable(sequences), np.int32)
    narrow = symbols.astype(symbol_type(int(symbols.max(initial=0)) + 1))
    return Rows(offsets_of([len(each) for each in sequences]), narrow)


def as_lines(words: Sequence[str]) -> str:
    return "\n".join(words) + "\n" if words else ""


def parted(symbols: Array, is_end: Flags) -> Rows:
    """The rows of `symbols`, in which a mark follows each."""
    ends = np.flatnonzero(is_end)
    return Rows(ints(np.append(0, ends - np.arange(len(ends)))), symbols[~is_end])


def rows_of_lines(lines: str, alphabet: str | None = None) -> tuple[Rows, str]:
    """Each line, which must end in a newline, as its characters' places in the alphabet.

    That is by default the text's own characters in order. Any other one gets the place after it.
    """
    if alphabet is None:
        used = np.zeros(sys.maxunicode + 1 if len(lines) > _BLOCK else 0, bool)
        for block in blocks(lines, _BLOCK) if len(used) else ():
            used[_points(block)] = True
        found = map(chr, np.flatnonzero(used)) if len(used) else sorted(set(lines))
        alphabet = "".join(found).replace("\n", "")
    letters = _points(alphabet)
    # The last place serves all characters beyond the alphabet's highest.
    places = np.full(int(letters.max(initial=0)) + 2, len(alphabet), symbol_type(len(alphabet) + 1))
    places[letters] = np.arange(len(letters))
    parts = [
        parted(places.take(points, mode="clip"), points == ord("\n"))
        for points in map(_points, [*blocks(lines, _BLOCK)] or [""])
    ]
    return parts[0] if len(parts) == 1 else joined(parts), alphabet


def narrowed(rows: Rows, alphabet: str) -> tuple[Rows, str]:
    """With only the characters that occur."""
    used = np.zeros(len(alphabet), bool)
    used[rows.symbols] = True
    places = (used.cumsum() - 1).astype(symbol_type(int(used.sum()) + 1))
    return Rows(rows.first, places[rows.symbols]), "".join(itertools.compress(alphabet, used))


def _points(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def joined(parts: Sequence[Rows]) -> Rows:
    sizes = np.concatenate([np.diff(each.first) for each in parts])
    return Rows(offsets_of(sizes), np.concatenate([each.symbols for each in parts]))


def taken(rows: Rows, numbers: Array) -> Rows:
    numbers = ints(numbers)
    first = offsets_of(rows.first[numbers + 1] - rows.first[numbers])
    result = Rows(first, np.empty(first[-1], rows.symbols.dtype))
    sized(_take, len(numbers))(rows, numbers, result)
    return result


def sorted_order(rows: Rows) -> Ints:
    """The rows' numbers in dictionary order. Equal rows keep theirs."""
    order, spare = np.arange(rows.size, dtype=np.int32), np.empty(rows.size, np.int32)
    width = 1
    while width < rows.size:
        sized(_merge, rows.size)(rows, order, spare, width)
        order, spare, width = spare, order, 2 * width
    return order


def shared_starts(rows: Rows) -> Ints:
    """How many symbols each row has in common with the one before it, from their starts."""
    shared = np.zeros(rows.size, np.int32)
    sized(_share, rows.size)(rows, shared)
    return shared


def repeats(rows: Rows) -> Array:
    """Whether each of some sorted rows equals the one before it."""
    sizes = np.diff(rows.first)
    same: Array = (shared_starts(rows) == sizes) & (np.diff(sizes, prepend=NONE) == 0)
    return same


def equal(rows: Rows, others: Rows) -> Flags:
    """Row by row."""
    same = np.empty(rows.size, bool)
    sized(_match, rows.size)(rows, others, same)
    return same


def positions(rows: Rows, wanted: Rows) -> Ints:
    """Where each of `wanted` stands among the sorted `rows`, or `NONE`."""
    found = np.empty(wanted.size, np.int32)
    sized(_find, wanted.size)(rows, wanted, found)
    return found


@helper
def _in_common(rows: Rows, number: int, others: Rows, other: int) -> int:
    start, other_start = rows.first[number], others.first[other]
    most: int = min(rows.first[number + 1] - start, others.first[other + 1] - other_start)
    for at in range(most):
        if rows.symbols[unsigned(start + at)] != others.symbols[unsigned(other_start + at)]:
            return at
    return most


@helper
def _compare(rows: Rows, number: int, others: Rows, other: int) -> int:
    """Below 0 if the first row sorts first, and 0 if they are equal."""
    shared = _in_common(rows, number, others, other)
    at, other_at = rows.first[number] + shared, others.first[other] + shared
    left, other_left = rows.first[number + 1] - at, others.first[other + 1] - other_at
    if left and other_left:
        return -1 if rows.symbols[at] < others.symbols[other_at] else 1
    return left - other_left  # type: ignore[no-any-return]


@kernel
def _take(rows: Rows, numbers: Ints, result: Rows) -> None:
    for index in range(len(numbers)):
        shift = rows.first[numbers[index]] - result.first[index]
        for at in range(result.first[index], result.first[index + 1]):
            result.symbols[unsigned(at)] = rows.symbols[unsigned(at + shift)]


@kernel
def _merge(rows: Rows, order: Ints, merged: Ints, width: int) -> None:
    for start in range(0, len(order), 2 * width):
        middle, stop = min(start + width, len(order)), min(start + 2 * width, len(order))
        left, right = start, middle
        in_order = middle == stop or _compare(rows, order[middle - 1], rows, order[middle]) <= 0
        for at in range(start, stop):
            if left < middle and (
                in_order or right == stop or _compare(rows, order[left], rows, order[right]) <= 0
            ):
                merged[at], left = order[left], left + 1
            else:
                merged[at], right = order[right], right + 1


@kernel
def _share(rows: Rows, shared: Ints) -> None:
    for number in range(1, len(shared)):
        shared[number] = _in_common(rows, number - 1, rows, number)


@kernel
def _find(rows: Rows, wanted: Rows, found: Ints) -> None:
    count, low = len(rows.first) - 1, 0
    for index in range(len(found)):
        # Wanted rows often come in order, so the next one is first sought just after the last.
        high = min(low + _NEARBY, count)
        if low and _compare(rows, low - 1, wanted, index) >= 0:
            low, high = 0, low - 1
        elif high < count and _compare(rows, high, wanted, index) < 0:
            low, high = high + 1, count
        while low < high:
            middle = (low + high) >> 1
            before = _compare(rows, middle, wanted, index) < 0
            low, high = (middle + 1, high) if before else (low, middle)
        found[index] = low if low < count and _compare(rows, low, wanted, index) == 0 else NONE


@kernel
def _match(rows: Rows, others: Rows, same: Flags) -> None:
    for number in range(len(same)):
        same[number] = _compare(rows, number, others, number) == 0
