"""Words, the commonest first, or sentences that could be recorded, each with its phones."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vymova.arrays import NONE, Array, Doubles, Ints, ints, members, offsets_of, owners
from vymova.errors import VymovaError
from vymova.formats.dictionary import read_dictionary
from vymova.formats.files import read_text
from vymova.language.forms import Forms
from vymova.language.lexicon import Lexicon
from vymova.language.lexicon_builder import forms_of, read_lexicon
from vymova.language.lexicon_sources import given_lexicon
from vymova.language.rows import Rows, as_lines, taken
from vymova.language.spelling import bare_all, fold_lines, key, tokens

LONGEST_SENTENCE = 40
_SAMPLE = 200_000  # characters
_MOST_PHONES, _LONGEST_PHONE = 250, 3.0  # on average


class Candidates(NamedTuple):
    text: Callable[[int], str]
    said: Rows
    """Places in `phones`."""
    phones: tuple[str, ...]
    chances: Doubles
    """How often each is said, beside the others."""
    is_ranked: bool = True


def read_candidates(path: Path, speller: Lexicon) -> list[Candidates]:
    """From a built lexicon, a list, a dictionary, or a text with a sentence on each line."""
    if path.is_dir():
        return _of_lexicon(given_lexicon(path, speller))
    if _is_running_text(text := read_text(path)):
        return [_sentences(path, text, _forms(read_lexicon([], speller, [path])))]
    forms = _forms(read_lexicon([path], speller))
    if len(forms.chances):
        return [_words(forms, np.argsort(-forms.chances, kind="stable"))]
    keys = fold_lines(as_lines(bare_all(read_dictionary(path).words))).split("\n")[:-1]
    listed = forms.find(keys)
    listed = listed[listed != NONE]
    return [_words(forms, listed[np.sort(np.unique(listed, return_index=True)[1])])]


def _is_running_text(text: str) -> bool:
    """Most lines have several words, and those after the first are no small set of short ones."""
    lines = [tokens(each) for each in text[:_SAMPLE].split("\n")]
    rows = [[word for word in each if any(map(str.isalpha, word))] for each in lines if each]
    later = [word for each in rows for word in each[1:]]
    if 2 * sum(len(each) > 1 for each in rows) <= len(rows):
        return False
    short = sum(sum(map(str.isalpha, each)) for each in later) < _LONGEST_PHONE * len(later)
    return not (short and len(set(later)) <= _MOST_PHONES)


def _forms(lexicon: Lexicon) -> Forms:
    assert lexicon.forms is not None
    return lexicon.forms


def _of_lexicon(lexicon: Lexicon) -> list[Candidates]:
    """With no frequencies, short words come first. Words added by hand come last."""
    forms = _forms(lexicon)
    ranks = -forms.chances if len(forms.chances) else np.diff(forms.keys.first)
    shown = np.ones(len(forms), bool)
    shown[lexicon.hidden_forms()] = False
    order = np.argsort(ranks, kind="stable")
    found = [_words(forms, order[shown[order]])]
    if entries := [each for each in lexicon.entries.values() if each.pronunciations]:
        added = _words(forms_of(entries), np.arange(len(entries)))
        usual = found[0].chances.mean() if len(found[0].chances) else 1.0
        found.append(added._replace(chances=usual * added.chances))
    return found


def _likeliest_variants(forms: Forms) -> Ints:
    """For each word, or `NONE` for one that is a pause."""
    variants, best = np.full(len(forms), NONE, np.int32), np.flatnonzero(forms.weights == 0)
    variants[forms.words[best]] = best
    return variants


def _words(forms: Forms, order: Array) -> Candidates:
    variants = _likeliest_variants(forms)[order]
    order, variants = order[variants != NONE], variants[variants != NONE]
    chances = (
        np.exp(forms.chances[order], dtype=float) if len(forms.chances) else np.ones(len(order))
    )
    said = taken(forms.said, variants)
    return Candidates(lambda at: forms.spelling(order.item(at)), said, forms.phones, chances)


def _sentences(path: Path, text: str, forms: Forms) -> Candidates:
    numbers: dict[str, int] = defaultdict(count().__next__)
    found: list[int] = []
    lines, sizes = [], []
    for line in text.split("\n"):
        if 0 < len(typed := tokens(line)) <= LONGEST_SENTENCE:
            lines.append(line)
            sizes.append(len(typed))
            found += map(numbers.__getitem__, typed)
    words, first = forms.find([key(each) for each in numbers])[ints(found)], offsets_of(sizes)
    variants = np.where(words == NONE, NONE, _likeliest_variants(forms)[words])
    order = ints(np.setdiff1d(np.arange(len(lines)), owners(first)[variants == NONE]))
    if not len(order):
        cause = f"no line has at most {LONGEST_SENTENCE} words that can all be pronounced"
        raise VymovaError(path, cause, "Put one sentence on each line, with numbers in words")
    places, first = members(first, order)
    said = taken(forms.said, variants[places])
    return Candidates(
        lambda at: " ".join(lines[order[at]].split()),
        Rows(said.first[first], said.symbols),
        forms.phones,
        np.ones(len(order)),
        is_ranked=False,
    )
