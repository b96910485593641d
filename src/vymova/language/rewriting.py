"""Rewrite rules over numbered symbols, and the tables by which kernels apply them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from vymova.arrays import Array, Ints, ints, offsets_of
from vymova.jit import helper

EDGE = 0
"""The symbol before and after a word. The others are numbered from 1."""
MOST_ITEMS = 30
"""In a pattern, which has one bit for each."""
TRIGGER_BITS = 62
TOO_LONG = -1


class Item(NamedTuple):
    """One place in a pattern."""

    symbols: frozenset[int]
    repeats: bool = False
    """Whether it stands for any number of them, or none."""


class Output(NamedTuple):
    place: int
    """The place in the focus whose symbol decides what is written."""
    symbols: Mapping[int, int]


class Rule(NamedTuple):
    """`focus` becomes `outputs` between `left` and `right`."""

    left: tuple[Item, ...]
    focus: tuple[Item, ...]
    right: tuple[Item, ...]
    outputs: tuple[Output, ...] = ()


class Tables(NamedTuple):
    """Pattern 2r is rule r's left context, backwards; pattern 2r + 1 is the rest of it."""

    takes: Ints
    """Patterns × symbols: a bit for each item that takes the symbol."""
    repeats: Ints
    """For each pattern, a bit for each item that repeats."""
    done: Ints
    """For each pattern, the bit after its last item's."""
    next_rule: Ints
    """Rules × symbols: the first rule from this one on whose focus may start with the symbol."""
    widths: Ints
    first_output: Ints
    output_places: Ints
    outputs: Ints
    """Outputs × symbols."""


def tables_of(rules: Sequence[Rule], symbol_count: int) -> Tables:
    patterns = [each for rule in rules for each in (rule.left[::-1], rule.focus + rule.right)]
    takes = np.zeros((len(patterns), symbol_count), np.int32)
    for row, pattern in zip(takes, patterns, strict=True):
        for bit, item in enumerate(pattern):
            row[list(item.symbols)] |= 1 << bit
    starting = np.full((len(rules) + 1, symbol_count), len(rules))
    numbers, symbols = np.nonzero(takes[1::2] & 1)
    starting[numbers, symbols] = numbers
    outputs = [output for rule in rules for output in rule.outputs]
    written = np.zeros((len(outputs), symbol_count), np.int32)
    for row, output in zip(written, outputs, strict=True):
        row[list(output.symbols)] = list(output.symbols.values())
    return Tables(
        takes,
        ints([sum(item.repeats << bit for bit, item in enumerate(each)) for each in patterns]),
        ints([1 << len(each) for each in patterns]),
        ints(np.minimum.accumulate(starting[::-1])[::-1]),
        ints([len(rule.focus) for rule in rules]),
        offsets_of([len(rule.outputs) for rule in rules]),
        ints([output.place for output in outputs]),
        written,
    )


def triggers_of(rules: Sequence[Rule], symbol_count: int) -> Array:
    """Symbols × symbols. A word can match rule r only if two neighbours in it have r's bit.

    Rules past `TRIGGER_BITS` share bits with earlier ones.
    """
    triggers = np.zeros((symbol_count, symbol_count), np.int64)
    everything = frozenset(range(symbol_count))
    for number, rule in enumerate(rules):
        items = rule.left + rule.focus + rule.right
        pairs, following = [], everything
        for item in reversed(items):
            if item.repeats:
                following |= item.symbols
                continue
            if EDGE not in item.symbols or following != everything:  # the last edge has no next
                pairs.append((item.symbols, following))
            following = item.symbols
        before, after = min(pairs, key=lambda pair: len(pair[0]) * len(pair[1]))
        triggers[np.ix_(list(before), list(after))] |= 1 << number % TRIGGER_BITS
    return triggers


@helper
def fits(tables: Tables, pattern: int, text: Ints, at: int, stop: int, step: int) -> bool:
    """Whether the text from `at` towards `stop` starts with the pattern.

    Each bit of the state is an item that may take the next symbol, so nothing backtracks.
    """
    repeats, done = tables.repeats[pattern], tables.done[pattern]
    state = 1 | ((1 & repeats) + repeats) ^ repeats  # the carry runs past items that repeat
    while state and state < done and at != stop:
        taken = state & tables.takes[pattern, text[at]]
        state = (taken & repeats) | (taken & ~repeats) << 1
        state |= ((state & repeats) + repeats) ^ repeats
        at += step
    return state >= done  # type: ignore[no-any-return]


@helper
def rewrite(
    tables: Tables, first: int, stop: int, keep: bool, text: Ints, length: int, result: Ints
) -> int:
    """One pass of the rules from `first` to `stop` over a text that has an edge at each end.

    At each place the first rule that fits wins. Where none does, the symbol stays if `keep`.
    Gives the result's length, or `TOO_LONG`.
    """
    at, size = 1, 1
    result[0] = EDGE
    while at < length - 1:
        symbol = text[at]
        rule = tables.next_rule[first, symbol]
        while rule < stop and not (
            fits(tables, 2 * rule + 1, text, at, length, 1)
            and fits(tables, 2 * rule, text, at - 1, -1, -1)
        ):
            rule = tables.next_rule[rule + 1, symbol]
        if size + MOST_ITEMS >= len(result):
            return TOO_LONG
        if rule < stop:
            for output in range(tables.first_output[rule], tables.first_output[rule + 1]):
                result[size] = tables.outputs[output, text[at + tables.output_places[output]]]
                size += 1
            at += tables.widths[rule]
        else:
            result[size] = symbol
            at, size = at + 1, size + keep
    result[size] = EDGE
    return size + 1
