"""The words that a recogniser or an aligner may use, in a model's units."""

from __future__ import annotations

import logging
import math
import unicodedata
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from vymova.arrays import Doubles
from vymova.corpus.reading import PathLike
from vymova.errors import VymovaError, counted, listing
from vymova.formats.files import as_path
from vymova.language.inventory import Coded, Pronunciations, flatten
from vymova.language.lexicon import Entry, Lexicon, read_lexicon
from vymova.language.spelling import fold
from vymova.language.word_automaton import WordAutomaton, one_word, word_loop

if TYPE_CHECKING:
    from vymova.recognition.model import Model

_log = logging.getLogger(__name__)
_LEAST_NOVELTY = 0.1


@dataclass(frozen=True)
class Vocabulary:
    spellings: list[str]
    """By word number. Number 0 is the pause."""
    pronunciations: Pronunciations
    automaton: WordAutomaton


def free_vocabulary(model: Model, lexicon: Lexicon, where: object, isolated: bool) -> Vocabulary:
    """Every word of `lexicon` that the model can say."""
    # Of homophones the first wins, so the commoner in training comes first.
    entries = sorted(lexicon.entries.values(), key=lambda each: -each.heard)
    coded = [(each, model.inventory.code(each)) for each in entries if each.pronunciations]
    usable = [(entry, said) for entry, said in coded if said]
    if lost := [entry for entry, said in coded if not said]:
        units = sorted({unit for each in lost for unit in model.inventory.missing(each)})
        cause = (
            f"{counted(len(lost), 'word')} ({listing(each.spelling for each in lost)}) cannot be "
            f"recognised, as training never had {_named(model, units)}"
        )
        if not usable:
            raise VymovaError(where, cause, f"Use the model's own: {listing(model.unit_names[1:])}")
        _log.warning(f"{where}: {cause}. Train on recordings that have them.")
    if not usable:
        raise VymovaError(where, "none of its words has a pronunciation", _how_to_add(model))
    weights = _log_probabilities(np.array([entry.heard for entry, _ in usable]))
    return Vocabulary(
        ["", *(entry.spelling for entry, _ in usable)],
        flatten(said for _, said in usable),
        one_word(weights) if isolated else word_loop(weights),
    )


def grammar_vocabulary(model: Model, lexicon: Lexicon, path: Path) -> Vocabulary:
    from vymova.language.grammar import read_grammar

    grammar = read_grammar(path)
    said = [
        pronounce(model, lexicon, [each.text], f"{path}, line {each.line}")
        for each in grammar.words
    ]
    for word, found in zip(grammar.words, said, strict=True):
        if not found:
            where = f"{path}, line {word.line}"
            raise VymovaError(where, f"'{word.text}' is a pause, not a word", "Remove it")
    spellings = ["", *(found[0][0] for found in said)]
    return Vocabulary(spellings, flatten(found[0][1] for found in said), grammar.automaton)


def pronounce(
    model: Model, lexicon: Lexicon, words: list[str], where: object
) -> list[tuple[str, tuple[Coded, ...]]]:
    """The spelling and the pronunciations of each typed word that is not just a pause."""
    said = []
    for entry in lexicon.entries_for(words, where):
        if not (coded := model.inventory.code(entry)):
            raise VymovaError(where, _never_heard(model, entry), _how_to_say(model, entry))
        said.append((entry.spelling, coded))
    return said


def given_lexicon(model: Model, path: PathLike) -> Lexicon:
    """The dictionary at `path`, or the word list there as the model would pronounce it."""
    lexicon, unknown = read_lexicon(as_path(path), model.lexicon)
    if unknown:
        _log.warning(f"{path}: no pronunciation for {listing(unknown)}. {_how_to_add(model)}.")
    return lexicon


def with_additions(model: Model, path: PathLike | None) -> Lexicon:
    if path is None:
        return model.lexicon
    return Lexicon(model.lexicon.kind, model.lexicon.entries | given_lexicon(model, path).entries)


def _never_heard(model: Model, entry: Entry) -> str:
    if model.lexicon.kind == "words":
        return f"training never had the word '{entry.spelling}'"
    return (
        f"training never had {_named(model, model.inventory.missing(entry))} of '{entry.spelling}'"
    )


def _named(model: Model, units: list[str]) -> str:
    kind = model.lexicon.kind
    if len(units) > 1:
        return f"the {kind} {listing(units)}"
    # A Latin a in a Cyrillic word looks like no mistake.
    name = (
        f" ({unicodedata.name(units[0], 'unnamed').lower()})"
        if kind == "letters" and len(units[0]) == 1
        else ""
    )
    return f"the {kind[:-1]} '{units[0]}'{name}"


def _how_to_say(model: Model, entry: Entry) -> str:
    if entry.spelling.isdigit():
        return "Write numbers out in words"
    heard = (word for word, each in model.lexicon.entries.items() if each.heard)
    if nearest := get_close_matches(fold(entry.spelling), heard, n=1, cutoff=0.75):
        return (
            f"Write '{nearest[0]}' if that is what you meant, or train on recordings that have it"
        )
    return "Train on recordings that have it"


def _how_to_add(model: Model) -> str:
    if model.lexicon.kind == "phones":
        return "Give a dictionary with each word's phones"
    return "Spell the words in letters"


def _log_probabilities(heard: Doubles) -> Doubles:
    """Equal for all the words of training. The rest of a large dictionary must not swamp them,
    so those words share the chance of a new word (Good-Turing), and are never likelier."""
    seen = heard > 0
    weights = np.ones(len(heard))
    if seen.any() and not seen.all():
        novelty = (np.count_nonzero(heard == 1) + 1) / (heard.sum() + 2)
        share = max(novelty / (1 - novelty), _LEAST_NOVELTY)
        weights[~seen] = min(1.0, share * seen.sum() / (~seen).sum())
    return np.log(weights) - math.log(weights.sum())
