"""Setting some recordings aside, and choosing the search settings on them."""

from __future__ import annotations

import functools
import math
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import msgspec
import numpy as np
from rapidfuzz.distance import Levenshtein

from vymova.arrays import Floats
from vymova.features.front_end import Features
from vymova.language.lexicon import Entry, Lexicon
from vymova.language.spelling import fold, key
from vymova.parallel import Executor, in_chunks
from vymova.progress import track
from vymova.recognition.decoding import decode, pruning_for, score_blocks, search_graph
from vymova.recognition.model import Model
from vymova.recognition.settings import SearchSettings
from vymova.recognition.vocabulary import free_vocabulary
from vymova.training.preparation import Clip
from vymova.training.units import unit_names

_DEV_SHARE = 0.1
_MOST_DEV_SECONDS = 240.0
_FEWEST_DEV_CLIPS = 5
_SPEAKERS_FOR_WHOLE_VOICES = 20
_MOST_WORDS = 300
_NARROWER_BEAMS = (95.0, 140.0)
_HARMLESS_SHARE = 0.015
_DOUBT = 2  # words
_CANDIDATES = {
    "word_penalty": (-10.0, 10.0, 30.0, 50.0, 80.0),
    "transition_weight": (1.5, 3.0, 6.0),
}


def shuffled(clips: Sequence[Clip], by_speaker: bool = False) -> list[int]:
    """The clips' positions in an order that looks random, and is the same on every run."""
    names = [
        (each.utterance.speaker if by_speaker else None) or each.utterance.id for each in clips
    ]
    return sorted(
        range(len(clips)), key=lambda index: zlib.crc32(names[index].encode(errors="replace"))
    )


def choose_dev(clips: Sequence[Clip]) -> list[int]:
    """About a tenth of the clips, whole voices if there are many, leaving most of every unit."""
    units = [unit_names(each.words)[1:] for each in clips]
    spare = Counter(unit for each in units for unit in each)
    spare = Counter({unit: count // 3 for unit, count in spare.items()})
    voices = len({each.utterance.speaker for each in clips})
    seconds = min(_DEV_SHARE * sum(each.seconds for each in clips), _MOST_DEV_SECONDS)
    chosen = []
    for index in shuffled(clips, by_speaker=voices >= _SPEAKERS_FOR_WHOLE_VOICES):
        if seconds > 0 and all(spare[unit] for unit in units[index]):
            spare.subtract(units[index])
            seconds -= clips[index].seconds
            chosen.append(index)
    return chosen if len(chosen) >= _FEWEST_DEV_CLIPS else []


def limit_dev(clips: Sequence[Clip]) -> list[Clip]:
    order = shuffled(clips)
    before = np.cumsum([0.0, *(clips[index].seconds for index in order)])
    return [clips[index] for index in order[: np.searchsorted(before, _MOST_DEV_SECONDS)]]


def tune(
    model: Model, dev: Sequence[tuple[Sequence[Entry], Features]], run: Executor
) -> tuple[SearchSettings, int]:
    """The settings with the fewest word errors in a free loop, and those errors."""
    words = free_vocabulary(model, _dev_lexicon(model, dev), "the dev set", isolated=False)
    heard_as = [key(each) for each in words.spellings]
    said = [[key(word.spelling) for word in each] for each, _ in dev]
    scored = list(run(lambda each: list(score_blocks(model, each[1])), dev))

    @functools.cache
    def heard(settings: SearchSettings) -> list[list[str]]:
        graph = search_graph(model.units, settings, words.automaton, words.pronunciations)
        pruning = pruning_for(graph, settings.beam)

        def best_words(blocks: list[Floats]) -> list[str]:
            lattice = decode(graph, pruning, lambda: blocks)
            return [heard_as[span.label] for span in (lattice.best_words() if lattice else [])]

        return list(in_chunks(run, best_words, scored))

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
    options: list[SearchSettings], start: SearchSettings, errors: Callable[[SearchSettings], int]
) -> SearchSettings:
    """Step along `options` from `start` while each step saves more errors than chance would."""
    at = options.index(start)
    while (now := errors(options[at])) > 0:
        nearby = [each for each in (at - 1, at + 1) if 0 <= each < len(options)]
        better = min(nearby, key=lambda each: errors(options[each]))
        if now - errors(options[better]) <= 0.25 * math.sqrt(now):
            break
        at = better
    return options[at]


def _dev_lexicon(model: Model, dev: Sequence[tuple[Sequence[Entry], Features]]) -> Lexicon:
    """The dev words and the commonest others, so that tuning stays quick on a large lexicon."""
    common = sorted(model.lexicon.entries.items(), key=lambda item: -item[1].heard)
    entries = dict(common[:_MOST_WORDS])
    for words, _ in dev:
        entries |= {
            fold(each.spelling): each for each in words if fold(each.spelling) not in entries
        }
    sayable = {
        word: each._replace(heard=max(each.heard, 1))
        for word, each in entries.items()
        if model.inventory.code(each)
    }
    return replace(model.lexicon, entries=sayable)
