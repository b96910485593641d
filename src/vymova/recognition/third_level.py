"""Level 3: the choice among a search's best sentences, by knowledge of the language."""

from __future__ import annotations

import math
import numbers
import os
import threading
from collections.abc import Callable, Container, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from rapidfuzz.distance import Levenshtein

from vymova.errors import VymovaError
from vymova.formats.files import PathLike, as_path
from vymova.language.pronunciations import Coded, flatten
from vymova.language.word_automaton import word_chain
from vymova.recognition.decoding import decode, pruning_for, search_graph
from vymova.recognition.searches import SHARE_SCALE, Blocks, Found, Sentence
from vymova.results import Meaning
from vymova.search.lattice import Span
from vymova.search.lexicon_tree import lexicon_tree

if TYPE_CHECKING:
    from vymova.language.grammar import Grammar
    from vymova.language.language_model import LanguageModel
    from vymova.recognition.model import Model
    from vymova.recognition.vocabulary import Vocabulary

Scorer: TypeAlias = Callable[[list[str]], float]
Knowledge: TypeAlias = "Scorer | LanguageModel | PathLike"

CANDIDATES = 20
"""How many sentences a search should offer."""


class Interpreter:
    """Adds to each sentence's score `weight` times the log scores of all that is given.

    It knows nothing of the search. Threads can share it, and take turns at the `scorer`.
    """

    def __init__(
        self,
        weight: float,
        *,
        lm: LanguageModel | None = None,
        grammar: Grammar | None = None,
        scorer: Scorer | None = None,
    ) -> None:
        self._weight, self.lm, self.grammar, self._scorer = weight, lm, grammar, scorer
        self._turn = threading.Lock()

    def choose(
        self,
        candidates: Sequence[tuple[Sequence[str], float]],
        priors: Sequence[Sequence[float]] | None = None,
    ) -> list[tuple[int, float]]:
        """The places of the candidates that are not ruled out, with new scores, best first.

        `priors` are the log probabilities that the search gave each candidate's words, and then
        its end. An n-gram replaces them.
        """
        priors = priors or [[0.0] * (len(words) + 1) for words, _ in candidates]
        totals = [
            score + self._weight * self._score(words, own)
            for (words, score), own in zip(candidates, priors, strict=True)
        ]
        allowed = [(at, total) for at, total in enumerate(totals) if total > -math.inf]
        return sorted(allowed, key=lambda each: -each[1])

    def _score(self, words: Sequence[str], priors: Sequence[float]) -> float:
        total = self.lm.score_beside(words, priors[:-1]) - sum(priors) if self.lm else 0.0
        if self.grammar and words:  # whether silence may win is for the search to say
            parse = self.grammar.parser.parse(words)
            total += parse.score if parse else -math.inf
        if self._scorer is None or total == -math.inf:
            return total
        with self._turn:
            own: object = self._scorer(list(words))
        if isinstance(own, bool) or not isinstance(own, numbers.Real) or not own < math.inf:
            cause = f"it gave {own!r} for '{' '.join(words)}'"
            raise VymovaError("the scorer", cause, "Give a log score, or -math.inf to rule one out")
        return total + float(own)


def interpreter_of(given: Knowledge, weight: float) -> Interpreter:
    """A path names a grammar if it ends in `.jsgf` or `.gram`, and else an n-gram."""
    from vymova.language.grammar import read_grammar
    from vymova.language.language_model import LanguageModel, load_lm

    if isinstance(given, str | os.PathLike):
        if (path := as_path(given)).suffix.lower() in (".jsgf", ".gram"):
            return Interpreter(weight, grammar=read_grammar(path))
        given = load_lm(path)
    if isinstance(given, LanguageModel):
        return Interpreter(weight, lm=given)
    if not callable(given):
        fix = "Pass a function from a list of words to a log score, an n-gram or a grammar"
        raise VymovaError(f"the {type(given).__name__} given", "it is not a scorer", fix)
    return Interpreter(weight, scorer=given)


def meaning_of(grammar: Grammar, words: Sequence[str]) -> Meaning:
    """No words, or none that the grammar has, have no intent."""
    parse = grammar.parser.parse(words) if words else None
    return parse.meaning if parse else Meaning(None, {})


def agreement(ranking: Sequence[tuple[Sentence, float]]) -> list[float]:
    """For each word of the first sentence, the share of the sentences that have it there too."""
    winner, best = ranking[0]
    shares = np.exp([SHARE_SCALE * (score - best) for _, score in ranking])
    totals = np.zeros(len(winner))
    for (sentence, _), share in zip(ranking, shares / shares.sum(), strict=True):
        for run in Levenshtein.editops(winner, sentence).as_matching_blocks():
            totals[run.a : run.a + run.size] += share
    return [min(each, 1.0) for each in totals.tolist()]


class Interpreted:
    """Any search, with an interpreter after it. A new winner is aligned to get its times."""

    def __init__(
        self,
        search: Callable[[Blocks, int], Found | None],
        interpreter: Interpreter,
        model: Model,
        words: Vocabulary,
    ) -> None:
        self._search, self._interpreter = search, interpreter
        self._model, self._words = model, words

    def __call__(self, blocks: Blocks, nbest: int) -> Found | None:
        if (found := self._search(blocks, max(nbest, CANDIDATES))) is None:
            return None
        scores: dict[Sentence, float] = {}
        for sentence, score in found.ranking:
            scores.setdefault(sentence, score)
        offered = list(scores.items())
        spelling = found.spelling(self._words.spelling)
        spelled = [([*map(spelling, each)], score) for each, score in offered]
        replaces = self._interpreter.lm and not self._words.grammar
        priors = [self._priors(each, found.spelled) for each in scores] if replaces else None
        chosen = self._interpreter.choose(spelled, priors)
        ranking = [(offered[at][0], total) for at, total in chosen]
        if ranking and ranking[0][0] == offered[0][0]:
            return replace(found, ranking=ranking)
        words = self._aligned(ranking[0][0], found, blocks) if ranking and ranking[0][0] else []
        if not words:
            silence = ranking[0][1] if ranking else 0.0
            return replace(found, words=[], shares=[], ranking=[((), silence), *ranking])
        return replace(found, words=words, shares=agreement(ranking), ranking=ranking)

    def _priors(self, sentence: Sentence, new: Container[int]) -> list[float]:
        automaton, state, found = self._words.automaton, 0, []
        for word in sentence:
            steps = (
                [(automaton.others.target, 0.0)] if word in new else automaton.steps(state, word)
            )
            state, weight = max(steps, key=lambda each: each[1])
            found.append(weight)
        return [*found, automaton.final.item(state) if sentence else 0.0]

    def _aligned(self, sentence: Sentence, found: Found, blocks: Blocks) -> list[Span]:
        model, said = self._model, self._words.pronunciations.of(set(sentence))
        said |= {label: [Coded(each.units, 0.0)] for label, each in found.spelled.items()}
        tree = lexicon_tree(word_chain(len(sentence)), flatten(said[each] for each in sentence))
        graph = search_graph(model.aligning_units, model.search, tree)
        lattice = decode(graph, pruning_for(graph, 2 * model.search.beam), blocks)
        spans = lattice.best_words() if lattice else []
        return [each._replace(label=sentence[each.label - 1]) for each in spans]
