"""How likely each word of a lexicon is: in a free loop, or beside a language model.

Words are numbered as the search sees them: the pause, the lexicon's entries, then its forms.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from vymova.arrays import NONE, Flags, Floats, Ints, ints
from vymova.language.lexicon import Lexicon
from vymova.language.rows import as_lines
from vymova.language.spelling import fold_lines
from vymova.language.word_automaton import OtherWords, WordAutomaton

if TYPE_CHECKING:
    from vymova.language.language_model import LanguageModel

_LEAST_NOVELTY = 0.1
_ADDED_WORD = math.log(1e-3)  # beside the commonest one


def word_weights(lexicon: Lexicon) -> Floats:
    """Log probabilities by word number, and minus infinity for what cannot be recognised."""
    forms, entries = lexicon.forms, lexicon.entries.values()
    weights = np.full(1 + len(entries) + len(forms or ()), -np.inf, np.float32)
    listed, mapped = weights[1 : 1 + len(entries)], weights[1 + len(entries) :]
    spoken = np.array([bool(each.pronunciations) for each in entries], bool)
    heard = np.array([each.heard for each in entries], int)
    if forms and len(forms.chances):
        own = forms.find(list(lexicon.entries))
        added = max(forms.chances.max() + _ADDED_WORD, forms.chances.mean())
        chances = np.where(own == NONE, -np.inf, forms.chances[own])
        listed[spoken] = np.where((heard > 0) & (own != NONE), chances, np.maximum(chances, added))[
            spoken
        ]
        mapped[forms.words] = 0.0
        mapped += forms.chances
    else:
        # The words of training are equally likely. The rest of a large dictionary must not swamp
        # them, so those share the chance of a new word (Good-Turing), and are never likelier.
        trained = np.count_nonzero(heard[spoken])
        others = len(lexicon) - trained
        novelty = (np.count_nonzero(heard == 1) + 1) / (heard.sum() + 2)
        share = max(novelty / (1 - novelty), _LEAST_NOVELTY)
        other = min(0.999, share * trained / others) if trained and others else 1.0
        total = trained + other * others or 1.0
        # Of words that sound the same, the commoner in training must win.
        listed[spoken] = np.log(np.where(heard > 0, 1 - 1e-3 / (heard + 1), other) / total)[spoken]
        mapped[forms.words if forms else []] = math.log(other / total)
    mapped[lexicon.hidden_forms()] = -np.inf
    return weights


def with_language_model(lexicon: Lexicon, model: LanguageModel) -> tuple[WordAutomaton, float]:
    """The model's sentences in the lexicon's words, and the share of its words that are missing.

    Words that the model lacks share its `<unk>`, each at most as likely as its rarest word.
    """
    from vymova.language.ngrams import EMPTY

    ngrams, weights = model.ngrams, word_weights(lexicon)
    numbers = _numbers(lexicon, model)
    numbers[weights[numbers] == -np.inf] = NONE
    singles = slice(*ngrams.first_arc[EMPTY : EMPTY + 2].tolist())
    symbols, chances = ngrams.words[singles], ngrams.weights[singles]
    is_word = (symbols != model.unknown) & (chances > -50)
    missing = float(np.exp(chances[is_word & (numbers[symbols] == NONE)]).sum())
    automaton = WordAutomaton(ngrams.first_arc, numbers[ngrams.words], *ngrams[2:7])
    if len(unknown := np.flatnonzero(symbols == model.unknown)) and is_word.any():
        rarest = chances[is_word].min()
        known = numbers[symbols] != NONE
        if lexicon.forms and not len(lexicon.forms.chances):
            _by_likeness(lexicon, numbers[symbols[known]], chances[known] > rarest + 0.1, weights)
        weights[numbers[symbols[known]]] = -np.inf
        if (total := float(np.exp(weights).sum())) > 0:
            weights += chances[unknown[0]] - np.float32(math.log(total))
            target = int(ngrams.targets[singles][unknown[0]])
            others = OtherWords(EMPTY, target, np.minimum(weights, rarest, out=weights))
            automaton = automaton._replace(others=others)
    return automaton, missing / float(np.exp(chances[is_word]).sum() or 1.0)


def _numbers(lexicon: Lexicon, model: LanguageModel) -> Ints:
    """For each symbol of the model, its word's number, or `NONE`."""
    keys = fold_lines(as_lines(model.words)).split("\n")[:-1]
    listed = {key: number for number, key in enumerate(lexicon.entries, 1)}
    numbers = ints([listed.get(key, NONE) for key in keys])
    if lexicon.forms:
        found = lexicon.forms.find(keys)
        numbers = np.where((numbers == NONE) & (found != NONE), found + 1 + len(listed), numbers)
    numbers = ints(np.append(NONE, numbers))
    numbers[model.unknown or 0] = NONE
    return numbers


def _by_likeness(lexicon: Lexicon, known: Ints, is_common: Flags, weights: Floats) -> None:
    """For a lexicon with no frequencies, the language model shows which forms are likely."""
    from vymova.language.word_chances import likeness

    assert lexicon.forms is not None
    seen, common = np.zeros((2, len(weights)), bool)
    seen[known], common[known[is_common]] = True, True
    mapped = slice(len(weights) - len(lexicon.forms), None)
    if (seen & ~common)[mapped].any():
        shares = likeness(lexicon.forms, seen[mapped], common[mapped])
        weights[1 : mapped.start] += np.log(shares.max())
        weights[mapped] += np.log(shares)
