"""Choosing the search settings on the dev set."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import TypeVar

import msgspec
from rapidfuzz.distance import Levenshtein

from vymova.features.front_end import Features
from vymova.language.entries import Entry
from vymova.language.inventory import Inventory
from vymova.language.lexicon import Lexicon
from vymova.language.spelling import fold, key
from vymova.parallel import Executor, in_chunks
from vymova.progress import track
from vymova.recognition.decoding import decode, pruning_for, search_graph, search_units
from vymova.recognition.model import Model
from vymova.recognition.scoring import Evidence, evidence
from vymova.recognition.settings import SearchSettings
from vymova.recognition.vocabulary import WordCoder
from vymova.search.lexicon_tree import lexicon_tree

Dev = Sequence[tuple[Sequence[Entry], Features]]
_Option = TypeVar("_Option")

_WEIGHT_FACTORS = (1 / 64, 1 / 16, 1 / 4, 1 / 2, 1, 2, 4, 16, 64)
_WEIGHT_CAUTION = 0.75  # any change of weights moves many words either way
_LEAST_MERIT = 1 / 32
_MOST_WORDS = 300
_NARROWER_BEAMS = (95.0, 140.0)
_HARMLESS_SHARE = 0.015
_DOUBT = 2  # words
_COMPARING = SearchSettings(word_penalty=20.0, beam=_NARROWER_BEAMS[0])
_CANDIDATES = {
    "word_penalty": (-10.0, 10.0, 30.0, 50.0, 80.0),
    "transition_weight": (1.5, 3.0, 6.0),
}


class _Trial:
    """Recordings that are scored once, and searched in a free loop under any settings."""

    def __init__(self, model: Model, dev: Dev, run: Executor) -> None:
        self._model, self._run = model, run
        lexicon = dev_lexicon(model, dev)
        words = WordCoder(model, lexicon, "the dev set").free_vocabulary(isolated=False)
        self._tree = lexicon_tree(words.automaton, words.pronunciations)
        self._heard_as = ["", *(key(each.spelling) for each in lexicon.entries.values())]
        self._evidence = list(run(lambda each: list(evidence(model, each[1])), dev))
        self.said = [[key(word.spelling) for word in each] for each, _ in dev]
        self.heard = functools.cache(self._heard)

    def _heard(self, settings: SearchSettings, weights: tuple[float, ...]) -> list[list[str]]:
        model, heard_as = self._model, self._heard_as
        graph = search_graph(search_units(model.product, settings), settings, self._tree)
        pruning = pruning_for(graph, settings.beam)

        def best_words(parts: list[Evidence]) -> list[str]:
            blocks = [each.weighed(weights, model.first_column) for each in parts]
            lattice = decode(graph, pruning, lambda: blocks)
            return [heard_as[span.label] for span in (lattice.best_words() if lattice else [])]

        return list(in_chunks(self._run, best_words, self._evidence))


def word_errors(model: Model, dev: Dev, run: Executor) -> int:
    """In a free loop, under settings that suit any stage of training about as well."""
    trial = _Trial(model, dev, run)
    return _distance(trial.said, trial.heard(_COMPARING, model.weights))


def weighed_by_merit(model: Model, free: Sequence[str], dev: Dev, run: Executor) -> Model:
    """The weight of each track in `free`, times the share of words that it gets right alone.

    A good model of the sound makes too few errors on dev to show that a poor track harms it.
    """
    weights, words = {}, sum(len(said) for said, _ in dev)
    for index, stream in enumerate(model.streams):
        if stream.name in free and model.track_of(index):
            others = {each.name: 0.0 for each in model.streams if each is not stream}
            right = 1 - word_errors(model.adjusted(weights=others), dev, run) / words
            weights[stream.name] = stream.weight * max(right, _LEAST_MERIT)
    return model.adjusted(weights=weights)


def tune_weights(
    model: Model, free: Sequence[str], dev: Dev, noisy: Dev, run: Executor
) -> tuple[Model, int]:
    """The streams named in `free`, one at a time, weighed for the fewest word errors in all.

    Also gives the errors on `dev` alone.
    """
    trial = _Trial(model, [*dev, *noisy], run)
    settings = _with(model.search, "beam", min(model.search.beam, _NARROWER_BEAMS[-1]))

    def errors(option: Model, clips: int | None = None) -> int:
        return _distance(trial.said[:clips], trial.heard(settings, option.weights))

    for name in track(free, "Weighing the streams", len(free)):
        weight = next(each.weight for each in model.streams if each.name == name)
        options = [model.adjusted(weights={name: weight * each}) for each in _WEIGHT_FACTORS]
        model = _descend(options, options[_WEIGHT_FACTORS.index(1)], errors, _WEIGHT_CAUTION)
    return model, errors(model, len(dev))


def tune(model: Model, dev: Dev, run: Executor) -> tuple[SearchSettings, int]:
    """The settings with the fewest word errors in a free loop, and those errors."""
    trial = _Trial(model, dev, run)
    said = trial.said

    def heard(settings: SearchSettings) -> list[list[str]]:
        return trial.heard(settings, model.weights)

    # A narrower beam is quicker, and is taken where enough words show that it changes little.
    allowed = _HARMLESS_SHARE * sum(map(len, said)) - _DOUBT
    harmless = (
        beam
        for beam in _NARROWER_BEAMS
        if allowed >= 0
        and _distance(heard(model.search), heard(_with(model.search, "beam", beam))) <= allowed
    )
    beam = next(harmless, model.search.beam)

    best = _with(model.search, "beam", min(beam, _NARROWER_BEAMS[-1]))
    for name, values in track(_CANDIDATES.items(), "Tuning the search", len(_CANDIDATES)):
        options = [_with(best, name, value) for value in values]
        best = _descend(options, best, lambda each: _distance(said, heard(each)))
    return _with(best, "beam", beam), _distance(said, heard(best))


def _with(settings: SearchSettings, name: str, value: float) -> SearchSettings:
    return msgspec.structs.replace(settings, **{name: value})


def _distance(first: list[list[str]], second: list[list[str]]) -> int:
    return sum(map(Levenshtein.distance, first, second))


def _descend(
    options: list[_Option], start: _Option, errors: Callable[[_Option], int], caution: float = 0.25
) -> _Option:
    """Step along `options` from `start` while each step saves more errors than chance would."""
    at = options.index(start)
    while (now := errors(options[at])) > 0:
        nearby = [each for each in (at - 1, at + 1) if 0 <= each < len(options)]
        better = min(nearby, key=lambda each: errors(options[each]))
        if now - errors(options[better]) <= caution * math.sqrt(now):
            break
        at = better
    return options[at]


def dev_lexicon(model: Model, dev: Dev) -> Lexicon:
    """The dev words and the commonest others, so that tuning stays quick on a large lexicon."""
    common = sorted(model.lexicon.entries.items(), key=lambda item: -item[1].heard)
    entries = dict(common[:_MOST_WORDS])
    for words, _ in dev:
        entries |= {
            fold(each.spelling): each for each in words if fold(each.spelling) not in entries
        }
    inventory = Inventory(model.unit_names)
    sayable = {
        word: each._replace(heard=max(each.heard, 1))
        for word, each in entries.items()
        if inventory.code(each) and not inventory.missing(each)
    }
    return Lexicon(model.lexicon.kind, sayable)
