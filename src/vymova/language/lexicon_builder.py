"""Word lists, pronouncing dictionaries and running texts to a lexicon in flat arrays."""

from __future__ import annotations

import bisect
import itertools
import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from vymova.arrays import NONE, Doubles, Flags, Ints, ints, offsets_of
from vymova.errors import VymovaError, counted, listing
from vymova.formats.dictionary import MOST_CHARACTERS, Dictionary
from vymova.formats.files import blocks, read_text
from vymova.language.entries import RAREST_PRONUNCIATION, SILENT_PHONES, Entry, stress_place
from vymova.language.forms import Forms
from vymova.language.lexicon import JOINTS, Lexicon
from vymova.language.rows import (
    as_lines,
    equal,
    narrowed,
    parted,
    repeats,
    rows_of_lines,
    sorted_order,
    symbol_type,
    taken,
)
from vymova.language.sayings import Sayings, by_spelling, from_forms, one_by_one, together
from vymova.language.spelling import (
    bare_all,
    count_words,
    marked_lines,
    without_stress_lines,
)
from vymova.language.word_chances import word_chances
from vymova.language.word_files import read_words

_log = logging.getLogger(__name__)
_USUAL_CASE = 0.1
_ENTRIES_AT_ONCE = 1 << 16
_CHARACTERS_AT_ONCE = 1 << 22


def read_lexicon(paths: Sequence[Path], speller: Lexicon, texts: Sequence[Path] = ()) -> Lexicon:
    """The words of dictionaries, lists and texts. Dictionaries and `speller` pronounce them."""
    files = [(path, read_words(path, speller.language)) for path in paths]
    given = [each for _, each in files if each.phones is not None]
    lists = [(path, each) for path, each in files if each.phones is None]
    typed = [word for each in given for word in each.words]
    starts = offsets_of([len(each.words) for each in given])
    said = [_phones_of(each, start) for each, start in zip(given, starts.tolist(), strict=False)]
    if given:
        forms, _ = _assemble(_Spellings(typed), said, len(typed))
        behind = speller if speller.kind == "phones" else None
        speller = Lexicon("phones", forms=forms, language=speller.language, behind=behind)
        if not (lists or texts):
            return speller

    in_dictionaries = len(typed)
    counts = [np.zeros(in_dictionaries)]
    for _, each in lists:
        typed += _bare(each.words, speller)
        counts.append(np.zeros(len(each.words)) if each.counts is None else each.counts)
        each.words.clear()  # millions of strings
    in_lists = len(typed)
    running: Counter[str] = Counter()
    for path in texts:
        if not (found := count_words(read_text(path))):
            raise VymovaError(path, "it has no words", "Give running text")
        running.update(found)
    common = [each for each in running.most_common() if len(each[0]) <= MOST_CHARACTERS]
    typed += [word for word, _ in common]
    counts.append(np.array([count for _, count in common], float))

    spellings = _Spellings(typed)
    for some, words in spellings.marked(spellings.to_pronounce(in_dictionaries)):
        said += (each.renumbered(some) for each in _pronounce(speller, words))
    forms, kept = _assemble(spellings, said, in_dictionaries, np.concatenate(counts), in_lists)
    lost = np.flatnonzero(~kept[:in_lists]).tolist()
    if not len(forms):
        where, fix = [*paths, *texts][0], speller.how_to_add(typed[0])
        raise VymovaError(where, "none of its words has a pronunciation", fix)
    _name_lost(lists, [(at - in_dictionaries, typed[at]) for at in lost], speller)
    if share := float(np.concatenate(counts)[in_lists:] @ ~kept[in_lists:]):
        examples = listing((typed[in_lists + e] for e in np.flatnonzero(~kept[in_lists:])[:5]), 5)
        _log.warning(
            f"{share / running.total():.1%} of the text, such as {examples}, has no pronunciation "
            "and was left out."
        )
    return Lexicon(speller.kind, forms=forms, language=speller.language, behind=speller)


def forms_of(entries: Iterable[Entry]) -> Forms:
    listed = list(entries)
    said = one_by_one(enumerate(each.pronunciations for each in listed))
    return _assemble(_Spellings([each.spelling for each in listed]), [said], len(listed))[0]


class _Spellings:
    """Typed words, sorted by their keys."""

    def __init__(self, typed: list[str]) -> None:
        self.typed, lines = typed, as_lines(typed)
        self._marked = marked_lines(lines)
        keys, self.alphabet = rows_of_lines(without_stress_lines(self._marked))
        self.has_marks = np.diff(rows_of_lines(self._marked)[0].first) > np.diff(keys.first)
        self.is_key = equal(keys, rows_of_lines(without_stress_lines(lines), self.alphabet)[0])
        order = sorted_order(keys)
        is_new = ~repeats(taken(keys, order))
        self.keys = taken(keys, order[is_new])
        self.words = np.empty_like(order)
        """For each typed word, the number of its key."""
        self.words[order] = is_new.cumsum() - 1
        self.first_typed = order[is_new]

    def to_pronounce(self, in_dictionaries: int) -> Ints:
        """Each typed word with stress marks, or else a word's first, if no dictionary has it."""
        given, stressed = np.zeros((2, self.keys.size), bool)
        given[self.words[:in_dictionaries]] = stressed[self.words[self.has_marks]] = True
        wanted = self.has_marks.copy()
        wanted[self.first_typed[~stressed]] = True
        return ints(np.flatnonzero(wanted & ~given[self.words]))

    def marked(self, numbers: Ints) -> Iterator[tuple[Ints, list[str]]]:
        """Some of the ascending `numbers` at a time, with their marked spellings."""
        start = 0
        for block in blocks(self._marked, _CHARACTERS_AT_ONCE):
            lines = block.split("\n")[:-1]
            some = numbers[slice(*numbers.searchsorted([start, start + len(lines)]))]
            yield some, [lines[at] for at in (some - start).tolist()]
            start += len(lines)


def _phones_of(dictionary: Dictionary, start: int) -> Sayings:
    assert dictionary.phones is not None
    places: dict[str, int] = defaultdict(itertools.count(1).__next__)
    places["\0"], found = 0, []  # no text has this mark between entries
    for first in range(0, len(dictionary.phones), _ENTRIES_AT_ONCE):
        text = " \0 ".join([*dictionary.phones[first : first + _ENTRIES_AT_ONCE], ""])
        found.append(np.fromiter(map(places.__getitem__, text.split()), np.int32))
    symbols = np.concatenate(found).astype(symbol_type(len(places)))
    symbols = symbols[np.array([name not in SILENT_PHONES for name in places])[symbols]]
    rows = parted(symbols, symbols == 0)
    chances = np.ones(rows.size) if dictionary.probabilities is None else dictionary.probabilities
    return Sayings(
        np.arange(start, start + rows.size, dtype=np.int32),
        rows,
        tuple(places),
        np.log(np.maximum(chances, RAREST_PRONUNCIATION), dtype=np.float32),
        np.zeros(rows.size, np.uint8),
    ).chosen(np.flatnonzero(np.diff(rows.first)))


def _bare(words: list[str], speller: Lexicon) -> list[str]:
    """Without the punctuation around them, unless a dictionary spells them with it."""
    found = bare_all(words)
    for at in [at for at, word in enumerate(found) if len(word) < len(words[at])]:
        entry = speller.listed_as_typed(words[at])
        found[at] = entry.spelling if entry else found[at] or words[at]
    return found


def _pronounce(speller: Lexicon, words: list[str]) -> Iterable[Sayings]:
    """As `Lexicon.look_up` would, for marked words."""
    waiting = np.ones(len(words), bool)
    if any(each.entries or each.forms for each in speller.layers()):
        keys = without_stress_lines(as_lines(words)).split("\n")[:-1]
        special = [
            key != word or key in speller.removed or bool(JOINTS.search(key))
            for key, word in zip(keys, words, strict=True)
        ]
        known = np.array(special, bool)
        for lexicon in speller.layers():
            known |= np.array([key in lexicon.entries for key in keys], bool) & waiting
            if lexicon.forms:
                found = np.where(known | ~waiting, NONE, lexicon.forms.find(keys))
                waiting &= found == NONE
                yield from_forms(lexicon.forms, found)
        listed = {at: speller.listed_or_joined(words[at]) for at in np.flatnonzero(known).tolist()}
        waiting[[at for at, each in listed.items() if each]] = False
        yield one_by_one((at, each.pronunciations) for at, each in listed.items() if each)
    rest = np.flatnonzero(waiting)
    said = by_spelling(speller, words if waiting.all() else [words[at] for at in rest.tolist()])
    if speller.kind == "phones" and not speller.language and len(said.sources):
        names = listing(words[at] for at in rest[said.sources[:9]])
        _log.warning(f"Guessed the phones of {counted(len(said.sources), 'word')}: {names}.")
    yield said.renumbered(rest)


def _assemble(
    spellings: _Spellings,
    parts: list[Sayings],
    in_dictionaries: int,
    counts: Doubles | None = None,
    in_lists: int | None = None,
) -> tuple[Forms, Flags]:
    """The forms, and which of the typed words are among them."""
    said = together(parts)
    for at in np.flatnonzero(spellings.has_marks[said.sources] & (said.sources < in_dictionaries)):
        said.stresses[at] = stress_place(spellings.typed[said.sources[at]])
    kept = np.zeros(spellings.keys.size, bool)
    kept[spellings.words[said.sources]] = kept[spellings.words[:in_dictionaries]] = True
    numbers = ints(kept.cumsum() - 1)
    said = said.renumbered(numbers[spellings.words])
    said = said.chosen(np.argsort(said.sources, kind="stable"))
    order = sorted_order(said.rows)
    order = order[
        ~repeats(taken(said.rows, order)) | (np.diff(said.sources[order], prepend=NONE) != 0)
    ]
    said = said.chosen(order)
    best = np.full(kept.sum(), -np.inf, np.float32)
    np.maximum.at(best, said.sources, said.weights)

    plain = np.zeros(len(kept), bool)
    plain[spellings.words[:in_lists][spellings.is_key[:in_lists]]] = True
    totals = np.zeros(0) if counts is None else np.bincount(spellings.words, counts).astype(float)
    if counts is not None:  # sentences start with capitals, and names are mistyped without
        plain |= np.bincount(spellings.words, counts * spellings.is_key) > _USUAL_CASE * totals
    respelled = np.flatnonzero(kept & ~plain)
    first = spellings.first_typed[respelled]
    shown = without_stress_lines(as_lines([spellings.typed[at] for at in first.tolist()]))
    data = np.frombuffer(shown.encode(errors="replace"), np.uint8)
    keys, alphabet = narrowed(taken(spellings.keys, np.flatnonzero(kept)), spellings.alphabet)
    forms = Forms(
        alphabet,
        keys,
        numbers[respelled],
        parted(data, data == ord("\n")),
        np.empty(0, np.float32),
        said.phones,
        said.rows,
        said.sources,
        said.weights - best[said.sources],
        said.stresses,
        ints(np.argsort(order)),
    )
    if len(totals) and totals[kept].any():
        forms = replace(forms, chances=word_chances(forms, totals[kept]))
    return forms, kept[spellings.words]


def _name_lost(
    lists: list[tuple[Path, Dictionary]], lost: list[tuple[int, str]], speller: Lexicon
) -> None:
    """`lost` has the words of the lists that got no pronunciation, each with its number."""
    start = 0
    for path, each in lists:
        stop = start + len(each.lines)
        own = lost[bisect.bisect(lost, (start, "")) : bisect.bisect(lost, (stop, ""))]
        if own := [(at, word) for at, word in own if not speller.is_pause(word)]:
            shown = ", ".join(f"'{word}' (line {each.lines[at - start]})" for at, word in own[:5])
            more = f" and {len(own) - 5:,} more" if len(own) > 5 else ""
            fix = speller.how_to_add(own[0][1])
            _log.warning(f"{path}: no pronunciation for {shown}{more}. {fix}.")
        start = stop
