"""The words that a recogniser or an aligner may use, in a model's units."""

from __future__ import annotations

import logging
import os
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np
from msgspec import structs

from vymova.arrays import NONE, ints
from vymova.errors import VymovaError, listing
from vymova.formats.files import PathLike, as_path
from vymova.formats.mapped_arrays import release_pages
from vymova.language.entries import Entry
from vymova.language.forms import Forms
from vymova.language.inventory import Inventory
from vymova.language.lexicon import Lexicon
from vymova.language.lexicon_sources import given_lexicon, with_additions
from vymova.language.pronunciations import Coded, Pronunciations, Variants, flatten
from vymova.language.spelling import fold
from vymova.language.word_automaton import WordAutomaton, one_word, word_loop
from vymova.language.word_weights import with_language_model, word_weights
from vymova.recognition.decoding import LARGE_VOCABULARY
from vymova.recognition.settings import SearchSettings

if TYPE_CHECKING:
    from vymova.language.grammar import Grammar
    from vymova.language.language_model import LanguageModel

_log = logging.getLogger(__name__)
_NOTABLE_SHARE = 0.1
_EXAMPLES = 3
_COUNTED_WEIGHT = 1.6
_ISOLATED_WEIGHT = 2.0  # no word can be lost to it


@dataclass(frozen=True)
class Vocabulary:
    spelling: Callable[[int], str]
    """By word number."""
    pronunciations: Pronunciations
    automaton: WordAutomaton
    counted: bool = False
    """Whether the words' probabilities come from a text."""
    grammar: Grammar | None = None

    def settings(self, tuned: SearchSettings, *, free: bool, isolated: bool) -> SearchSettings:
        """A model's settings were tuned in a small `free` loop of equally likely words."""
        if sum(len(each.words) for each in self.pronunciations) >= LARGE_VOCABULARY or (
            self.counted and free
        ):
            tuned = structs.replace(tuned, beam=max(tuned.beam, SearchSettings().beam))
        elif not free:  # in a loop, a path that lost its way can take another word
            tuned = structs.replace(tuned, beam=2 * tuned.beam)
        if not self.counted:
            return tuned
        weight = tuned.language_weight * (_ISOLATED_WEIGHT if isolated else _COUNTED_WEIGHT)
        return structs.replace(tuned, language_weight=weight, word_penalty=0.0)


class Phonetic(Protocol):
    """A model, or a post-processor."""

    @property
    def unit_names(self) -> tuple[str, ...]: ...

    @property
    def lexicon(self) -> Lexicon: ...


def chosen_vocabulary(
    model: Phonetic,
    lexicon: PathLike | None,
    lm: LanguageModel | PathLike | None,
    grammar: PathLike | None,
    isolated: bool,
) -> tuple[Lexicon, Vocabulary]:
    """What the options of recognition allow to be said."""
    given = {"--lm": lm is not None, "--grammar": grammar is not None, "--isolated": isolated}
    if len(both := [name for name in given if given[name]]) > 1:
        raise VymovaError(" and ".join(both), "these exclude each other", "Give one")
    if grammar is not None:
        coder = WordCoder(model, with_additions(model.lexicon, lexicon))
        return coder.lexicon, coder.grammar_vocabulary(as_path(grammar))
    where = "the model's vocabulary" if lexicon is None else as_path(lexicon)
    coder = WordCoder(model, given_lexicon(lexicon, model.lexicon), where)
    words = coder.free_vocabulary(isolated) if lm is None else coder.ngram_vocabulary(lm)
    return coder.lexicon, words


class WordCoder:
    """Says a lexicon's words in a model's units."""

    def __init__(
        self, model: Phonetic, lexicon: Lexicon, where: object = "the model", *, warns: bool = True
    ) -> None:
        self._warns = warns
        self._model, self._lexicon, self._where = model, lexicon, where
        alike = lexicon.kind == model.lexicon.kind != "words"
        self._inventory = Inventory(model.unit_names, lexicon if alike else None)
        self._noted: set[str] = set()

    @property
    def lexicon(self) -> Lexicon:
        return self._lexicon

    def pronounce(self, words: list[str], where: object) -> list[tuple[str, tuple[Coded, ...]]]:
        """The spelling and the pronunciations of each typed word that is not just a pause."""
        said = []
        for entry in self._lexicon.entries_for(words, where):
            if not (coded := self._inventory.code(entry)):
                raise VymovaError(where, self._never_heard(entry), self._how_to_say(entry))
            if (key := fold(entry.spelling)) not in self._noted:
                self._noted.add(key)
                self._note(entry, where)
            said.append((entry.spelling, coded))
        return said

    def free_vocabulary(self, isolated: bool) -> Vocabulary:
        weights, forms = word_weights(self._lexicon), self._lexicon.forms
        return self._whole(
            one_word(weights) if isolated else word_loop(weights),
            bool(forms and len(forms.chances)),
        )

    def ngram_vocabulary(self, given: LanguageModel | str | os.PathLike[str]) -> Vocabulary:
        from vymova.language.language_model import LanguageModel, load_lm

        where = "the language model" if isinstance(given, LanguageModel) else given
        ngrams = given if isinstance(given, LanguageModel) else load_lm(as_path(given))
        automaton, missing = with_language_model(self._lexicon, ngrams)
        fix = "Give a --lexicon that has them; 'vymova lexicon build --text' makes one"
        if not (automaton.words != NONE).any():
            raise VymovaError(where, f"none of its words is in {self._where}", fix)
        if missing > _NOTABLE_SHARE:
            _log.warning(f"{where}: {missing:.0%} of its words are not in {self._where}. {fix}.")
        release_pages()
        return self._whole(automaton, True)

    def grammar_vocabulary(self, path: Path) -> Vocabulary:
        from vymova.language.grammar import read_grammar

        grammar = read_grammar(path)
        said = [self.pronounce([each.text], f"{path}, line {each.line}") for each in grammar.words]
        for word, found in zip(grammar.words, said, strict=True):
            if not found:
                where = f"{path}, line {word.line}"
                raise VymovaError(where, f"'{word.text}' is a pause, not a word", "Remove it")
        spellings = ["", *(found[0][0] for found in said)]
        coded = flatten(each[0][1] for each in said)
        return Vocabulary(spellings.__getitem__, coded, grammar.automaton, grammar=grammar)

    def _whole(self, automaton: WordAutomaton, counted: bool) -> Vocabulary:
        """Every word of the lexicon that the model can say."""
        if not len(self._lexicon):
            raise VymovaError(self._where, "it has no word that the model knows", "Add some")
        forms, entries = self._lexicon.forms, list(self._lexicon.entries.values())
        coded = [self._inventory.code(each) for each in entries]
        first = 1 + len(entries)
        if forms:
            units = ints([self._inventory.number(each) or NONE for each in forms.phones])
            said = flatten(coded, Variants(forms.said, units, forms.words, first, forms.weights))
        else:
            said = flatten(coded)
        self._check_units(forms, entries, any(coded))

        def spelling(word: int) -> str:
            return (
                forms.spelling(word - first)
                if forms and word >= first
                else entries[word - 1].spelling
            )

        return Vocabulary(spelling, said, automaton, counted)

    def _check_units(self, forms: Forms | None, entries: list[Entry], has_words: bool) -> None:
        known, stand_in = set(self._model.unit_names), self._inventory.stand_in
        users: dict[str, list[str]] = {}
        for entry in entries:
            for unit in {unit for each in entry.pronunciations for unit in each.units} - known:
                users.setdefault(unit, []).append(entry.spelling)
        for symbol, unit in enumerate(forms.phones if forms else ()):
            if forms and unit not in known:
                users.setdefault(unit, []).extend(
                    map(forms.spelling, forms.words_with(symbol, _EXAMPLES))
                )
        if self._warns and (replaced := [unit for unit in users if stand_in(unit)]):
            notes = (
                f"'{e}' as '{stand_in(e)}' ({listing(users[e][:_EXAMPLES])})" for e in replaced
            )
            kind = self._model.lexicon.kind
            _log.warning(f"Training never had some {kind}, so it says {', '.join(notes)}.")
        lost = sorted(unit for unit in users if not stand_in(unit))
        if forms and not has_words:
            lacking = np.isin(forms.phones, lost)
            has_words = len(forms.words) > 0 and not (
                lost
                and np.logical_or.reduceat(lacking[forms.said.symbols], forms.said.first[:-1]).all()
            )
        words = listing(dict.fromkeys(word for unit in lost for word in users[unit]))
        cause = (
            f"words such as {words} cannot be recognised, as training never had {self._named(lost)}"
            if lost
            else ""
        )
        if not has_words:
            fix = f"Use the model's own: {listing(self._model.unit_names[1:])}"
            if self._lexicon.kind == "phones" and self._model.lexicon.kind != "phones":
                fix = "Give a plain word list, or train the model with this lexicon"
            raise VymovaError(self._where, cause, fix)
        if lost and self._warns:
            _log.warning(f"{self._where}: {cause}. Train on recordings that have them.")

    def _note(self, entry: Entry, where: object) -> None:
        if entry.guessed and not entry.heard:
            phones = " ".join(entry.pronunciations[0].units)
            _log.warning(f"{where}: the dictionary lacks '{entry.spelling}'. Guessed: {phones}.")
        for unit in sorted({unit for each in entry.pronunciations for unit in each.units}):
            if other := self._inventory.stand_in(unit):
                _log.warning(
                    f"{where}: training never had {self._named([unit])} of '{entry.spelling}', "
                    f"so '{other}' stands in."
                )

    def _never_heard(self, entry: Entry) -> str:
        if self._model.lexicon.kind == "words":
            return f"training never had the word '{entry.spelling}'"
        units = self._named(self._inventory.missing(entry))
        return f"training never had {units} of '{entry.spelling}'"

    def _named(self, units: list[str]) -> str:
        kind = self._model.lexicon.kind
        if len(units) > 1:
            return f"the {kind} {listing(units)}"
        # A Latin a in a Greek word looks like no mistake.
        is_letter = kind == "letters" and len(units[0]) == 1
        name = f" ({unicodedata.name(units[0], 'unnamed').lower()})" if is_letter else ""
        return f"the {kind[:-1]} '{units[0]}'{name}"

    def _how_to_say(self, entry: Entry) -> str:
        if entry.spelling.isdigit():
            return "Write numbers out in words"
        heard = (word for word, each in self._model.lexicon.entries.items() if each.heard)
        if nearest := get_close_matches(fold(entry.spelling), heard, n=1, cutoff=0.75):
            return f"Write '{nearest[0]}' if that is what you meant, or train on more recordings"
        return "Train on recordings that have it"
