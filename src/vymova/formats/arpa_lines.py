"""The kernel that reads the millions of n-gram lines of an ARPA file from its bytes."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from vymova.arrays import NONE, Array, Floats, Ints
from vymova.jit import helper, kernel, unsigned

BLOCK_END, HEADING, TOO_MANY, WEIGHT, BACKOFF, FIELDS, NEW_WORD, REPEATED_WORD = range(8)
"""Why the kernel stopped."""

NEVER = -99.0
"""The format's log10 of zero."""

LOG_TEN = math.log(10)
_ROUNDING = 1e-3  # IRSTLM writes some certainties as a little more than that
_TENS = 10.0 ** np.arange(-300, 301)
_NEWLINE, _SPACE, _BACKSLASH, _MINUS, _PLUS, _POINT, _ZERO, _NINE, _E, _I, _N, _F = (
    b"\n \\-+.09einf"
)
_LOWER_CASE = 32


class Section(NamedTuple):
    """The n-grams of one order. Weights are natural logs."""

    words: Ints
    """N-grams × order, as places among the unigrams."""
    weights: Floats
    backoffs: Floats
    """Empty in the last section."""
    lines: Ints
    """Where each n-gram stood in the file that was read."""


class WordTable(NamedTuple):
    letters: Array
    """The words' bytes, each followed by a newline."""
    first: Ints
    slots: Ints
    """A hash table of the words' numbers. Its size is a power of two."""


@helper
def _is_blank(byte: int) -> bool:
    return byte == _SPACE or 9 <= byte <= 13


@helper
def _next_field(text: Array, at: int) -> int:
    while text[unsigned(at)] != _NEWLINE and _is_blank(text[unsigned(at)]):
        at += 1
    return at


@helper
def _digits(text: Array, at: int, value: float) -> tuple[float, int]:
    while _ZERO <= text[unsigned(at)] <= _NINE:
        value = 10 * value + (text[unsigned(at)] - _ZERO)
        at += 1
    return value, at


@helper
def _number(text: Array, at: int) -> tuple[float, int]:
    """The field's value, or NaN, and where the next field starts."""
    negative = text[at] == _MINUS
    start = at + (negative or text[at] == _PLUS)
    if (
        negative
        and text[start] | _LOWER_CASE == _I
        and text[start + 1] | _LOWER_CASE == _N
        and text[start + 2] | _LOWER_CASE == _F
    ):
        while not _is_blank(text[at]):
            at += 1
        return NEVER, _next_field(text, at)
    value, at = _digits(text, start, 0.0)
    sound, power = at > start, 0.0
    if text[at] == _POINT:
        start = at + 1
        value, at = _digits(text, start, value)
        sound, power = sound or at > start, start - at
    if text[at] | _LOWER_CASE == _E:
        small = text[at + 1] == _MINUS
        start = at + 1 + (small or text[at + 1] == _PLUS)
        exponent, at = _digits(text, start, 0.0)
        sound, power = sound and at > start, power + (-exponent if small else exponent)
    if not (sound and _is_blank(text[at])):
        return np.nan, at
    value *= _TENS[int(min(max(power + 300, 0), 600))]
    return max(-value, NEVER) if negative else value, _next_field(text, at)


@helper
def _slot(table: WordTable, text: Array, start: int) -> tuple[int, int]:
    """The slot that has the word at `start`, or is free for it, and where the word ends."""
    stop, code = start, unsigned(0)
    while not _is_blank(text[unsigned(stop)]):
        code = code * unsigned(257) + unsigned(text[unsigned(stop)])
        stop += 1
    slot = np.int64((code * unsigned(0x9E3779B97F4A7C15)) >> unsigned(32))
    while True:
        slot = (slot + 1) & (len(table.slots) - 1)
        word = table.slots[slot]
        if word == NONE:
            return int(slot), stop
        at, shift = start, table.first[word] - start
        while at < stop and text[unsigned(at)] == table.letters[unsigned(at + shift)]:
            at += 1
        if at == stop and table.letters[at + shift] == _NEWLINE:
            return int(slot), stop


@kernel
def read_lines(
    text: Array, at: int, line: int, table: WordTable, section: Section, row: int
) -> tuple[int, int, int, int]:
    """Fill `section` from `row` on. Gives the reason to stop, and `at`, `line` and `row` there.

    `text` ends in a newline. For unigrams, `table.letters` must have room for all of it.
    """
    order = section.words.shape[1]
    while at < len(text):
        start = at = _next_field(text, at)
        if text[at] == _BACKSLASH:
            return HEADING, start, line, row
        if text[at] != _NEWLINE:
            weight, at = _number(text, at)
            if not weight <= _ROUNDING:
                return WEIGHT, start, line, row
            if row == len(section.weights):
                return TOO_MANY, start, line, row
            for place in range(order):
                if text[at] == _NEWLINE:
                    return FIELDS, start, line, row
                slot, stop = _slot(table, text, at)
                if order == 1:
                    if table.slots[slot] != NONE:
                        return REPEATED_WORD, at, line, row
                    shift = table.first[row] - at
                    for index in range(at, stop):
                        table.letters[index + shift] = text[index]
                    table.letters[stop + shift] = _NEWLINE
                    table.slots[slot], table.first[row + 1] = row, stop + shift + 1
                elif table.slots[slot] == NONE:
                    return NEW_WORD, at, line, row
                section.words[row, place] = table.slots[slot]
                at = _next_field(text, stop)
            backoff = 0.0
            if text[at] != _NEWLINE:
                start = at
                backoff, at = _number(text, at)
                if not backoff <= 1000:
                    return BACKOFF, start, line, row
                if text[at] != _NEWLINE:
                    return FIELDS, start, line, row
            section.weights[row], section.lines[row] = min(weight, 0.0) * LOG_TEN, line
            if len(section.backoffs):
                section.backoffs[row] = backoff * LOG_TEN
            row += 1
        at, line = at + 1, line + 1
    return BLOCK_END, at, line, row
