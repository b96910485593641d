"""Spellings to phones by a pack's rules, once for each place where the stress may fall."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from vymova.arrays import Array, Ints, offsets_of
from vymova.errors import VymovaError
from vymova.jit import helper, kernel, sized, unsigned
from vymova.language.pack_file import Pack
from vymova.language.pack_rules import STRESS_MARK
from vymova.language.rewriting import (
    EDGE,
    MOST_ITEMS,
    TOO_LONG,
    TRIGGER_BITS,
    Tables,
    rewrite,
    tables_of,
    triggers_of,
)
from vymova.language.rows import Rows, symbol_type

MOST_PRONUNCIATIONS = 16
MOST_PHONES_PER_LETTER = 8
_BLOCK = 1 << 16  # pronunciations
_FOREIGN, _MARK = -1, -2


class _Rules(NamedTuple):
    tables: Tables
    """The letter rules, then the phone rules."""
    letter_rules: int
    triggers: Array
    stressed: Ints
    """Each letter's stressed twin, or `EDGE`."""
    plain: Ints
    """Each stressed letter's plain twin. Others are their own."""
    always: Array
    """Whether a letter is always stressed."""


class _Work(NamedTuple):
    letters: Ints
    text: Ints
    spare: Ints
    words: Ints
    first: Ints
    phones: Array


class Pronouncer:
    def __init__(self, pack: Pack) -> None:
        letters, phones = pack.letters, pack.phones
        self._where, self._phone_type = pack.where, symbol_type(phones.count - 1)
        self._symbols = {**letters.numbers, "-": EDGE, STRESS_MARK: _MARK}
        stressed, plain = (
            np.zeros(letters.count, np.int32),
            np.arange(letters.count, dtype=np.int32),
        )
        for letter, twin in letters.stressed.items():
            stressed[letter], plain[twin] = twin, letter
        self._rules = _Rules(
            tables_of(pack.letter_rules + pack.phone_rules, max(letters.count, phones.count)),
            len(pack.letter_rules),
            triggers_of(pack.phone_rules, phones.count),
            stressed,
            plain,
            np.array([letter in pack.always_stressed for letter in range(letters.count)]),
        )

    def __call__(self, words: Rows, alphabet: str) -> tuple[Ints, Rows]:
        # The place after the alphabet stands for any other character.
        known = [self._symbols.get(char, _FOREIGN) for char in alphabet]
        symbols = np.array([*known, _FOREIGN], np.int32)
        longest = int(np.diff(words.first).max(initial=0))
        room = MOST_PHONES_PER_LETTER * longest + MOST_ITEMS + 2
        block = min(words.size, _BLOCK) + MOST_PRONUNCIATIONS
        letters, text, spare = np.empty((3, room), np.int32)
        work = _Work(
            letters,
            text,
            spare,
            np.empty(block, np.int32),
            np.zeros(block + 1, np.int32),
            np.empty(16 * block + MOST_PRONUNCIATIONS * room, self._phone_type),
        )
        owners, sizes, phones = [work.words[:0]], [work.first[:0]], [work.phones[:0]]
        word = 0
        while word < words.size:
            word, count = sized(_pronounce, words.size)(self._rules, words, symbols, word, work)
            if count == TOO_LONG:
                spelled = "".join(alphabet[place] for place in words.row(word))
                raise VymovaError(
                    self._where,
                    f"its rules give '{spelled}' over {MOST_PHONES_PER_LETTER} phones a letter",
                    "Look for rules that add phones again and again",
                )
            owners.append(work.words[:count].copy())
            sizes.append(np.diff(work.first[: count + 1]))
            phones.append(work.phones[: work.first[count]].copy())
        first = offsets_of(np.concatenate(sizes))
        return np.concatenate(owners), Rows(first, np.concatenate(phones))


@helper
def _read(rules: _Rules, words: Rows, word: int, symbols: Ints, letters: Ints) -> int:
    """A word's letters between edges, with each mark joined to its letter. 0 if it is foreign."""
    letters[0], length = EDGE, 1
    for at in range(words.first[word], words.first[word + 1]):
        letter = symbols[words.symbols[unsigned(at)]]
        if letter == _FOREIGN:
            return 0
        if letter != _MARK:
            letters[length] = letter
            length += 1
        elif rules.stressed[letters[length - 1]] != EDGE:
            letters[length - 1] = rules.stressed[letters[length - 1]]
    letters[length] = EDGE
    return length + 1


@helper
def _stress(rules: _Rules, letters: Ints, length: int, variant: int, text: Ints) -> int:
    """Write one way to stress the word, and give the number of ways."""
    ways, start = 1, 1
    text[0] = EDGE
    while start < length:
        end, marks, vowels, fixed = start, 0, 0, False
        while letters[end] != EDGE:
            plain = rules.plain[letters[end]]
            marks += plain != letters[end]
            vowels += rules.stressed[plain] != EDGE
            fixed |= rules.always[plain]
            text[end] = rules.stressed[plain] if rules.always[plain] else plain
            end += 1
        text[end] = EDGE
        if marks or (vowels and not fixed):
            choices = marks if marks else max(vowels, 2)  # a lone vowel may go unstressed
            wanted = variant % choices
            for at in range(start, end):
                plain = rules.plain[letters[at]]
                if plain != letters[at] if marks else rules.stressed[plain] != EDGE:
                    if wanted == 0:
                        text[at] = rules.stressed[plain]
                    wanted -= 1
            ways, variant = min(ways * choices, MOST_PRONUNCIATIONS), variant // choices
        start = end + 1
    return ways


@helper
def _triggered(triggers: Array, text: Ints, length: int) -> int:
    bits = 0
    for at in range(1, length):
        bits |= triggers[text[at - 1], text[at]]
    return bits


@helper
def _apply_rules(rules: _Rules, text: Ints, length: int, phones: Ints) -> int:
    """Turn the letters in `text`, which is then spoilt, into `phones`."""
    first, stop = rules.letter_rules, len(rules.tables.widths)
    length = rewrite(rules.tables, 0, first, False, text, length, phones)
    bits = _triggered(rules.triggers, phones, length)
    for rule in range(first, stop):
        if not bits:
            break
        if bits >> (rule - first) % TRIGGER_BITS & 1:
            length = rewrite(rules.tables, rule, rule + 1, True, phones, length, text)
            for at in range(length):
                phones[at] = text[at]
            bits = _triggered(rules.triggers, phones, length)
    return length


@helper
def _is_new(work: _Work, earliest: int, count: int) -> bool:
    """Whether pronunciation `count` differs from each one since `earliest`."""
    start, size = work.first[count], work.first[count + 1] - work.first[count]
    for other in range(earliest, count):
        if work.first[other + 1] - work.first[other] == size:
            at = 0
            while at < size and work.phones[start + at] == work.phones[work.first[other] + at]:
                at += 1
            if at == size:
                return False
    return True


@kernel
def _pronounce(
    rules: _Rules, words: Rows, symbols: Ints, start: int, work: _Work
) -> tuple[int, int]:
    """Fill `work` with the words from `start` on. Gives the next word and the count filled."""
    count = 0
    for word in range(start, len(words.first) - 1):
        if count + MOST_PRONUNCIATIONS > len(work.words):
            return word, count
        if work.first[count] + MOST_PRONUNCIATIONS * len(work.text) > len(work.phones):
            return word, count
        length = _read(rules, words, word, symbols, work.letters)
        earliest, variant, ways = count, 0, min(length, 1)
        while variant < ways:
            ways = _stress(rules, work.letters, length, variant, work.text)
            size = _apply_rules(rules, work.text, length, work.spare)
            if size == TOO_LONG:
                return word, TOO_LONG
            first = work.first[count]
            for at in range(size - 2):
                work.phones[unsigned(first + at)] = work.spare[at + 1] - 1
            work.words[count], work.first[count + 1] = word, first + size - 2
            if size > 2 and _is_new(work, earliest, count):
                count += 1
            variant += 1
    return len(words.first) - 1, count
