"""Setting some recordings aside, and choosing the search settings on them."""

from __future__ import annotations

import math
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import msgspec
import numpy as np
from rapidfuzz.distance import Levenshtein

from vymova.features.front_end import Features
from vymova.language.lexicon import Entry, Lexicon
from vymova.language.spelling import fold
from vymova.parallel import Executor
from vymova.progress import track
from vymova.recognition.decoding import MOST_INSTANCES, decode, score_blocks, search_graph
from vymova.recognition.model import Model
from vymova.recognition.settings import SearchSettings
from vymova.recognition.vocabulary import free_vocabulary
from vymova.search.beam import Pruning
from vymova.search.graph import Graph
from vymova.training.preparation import Clip
from vymova.training.units import unit_names

_DEV_SHARE = 0.1
_MOST_DEV_SECONDS = 240.0
_FEWEST_DEV_CLIPS = 5
_SPEAKERS_FOR_WHOLE_VOICES = 20
_MOST_WORDS = 300
_BEAM = 130.0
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
    heard_as = [fold(each) for each in words.spellings]
    said = [[fold(word.spelling) for word in each] for each, _ in dev]
    scored = list(run(lambda each: list(score_blocks(model, each[1])), dev))
    pruning = Pruning(_BEAM, MOST_INSTANCES, 0.0)

    def wrong(graphs: list[Graph], clip: int) -> list[int]:
        lattices = (decode(graph, pruning, lambda: scored[clip]) for graph in graphs)
        spans = (each.best_words() if each else [] for each in lattices)
        heard = ([heard_as[span.label] for span in each] for each in spans)
        return [Levenshtein.distance(said[clip], each) for each in heard]

    best = model.search
    measured: dict[SearchSettings, int] = {}
    for name, values in _CANDIDATES.items():
        options = [msgspec.structs.replace(best, **{name: value}) for value in values]
        fresh = [each for each in options if each not in measured]
        graphs = [
            search_graph(model.units, each, words.automaton, words.pronunciations) for each in fresh
        ]
        by_clip = run(partial(wrong, graphs), range(len(dev)))
        errors = np.sum(list(track(by_clip, f"Tuning the {name.replace('_', ' ')}", len(dev))), 0)
        measured.update(zip(fresh, errors.tolist(), strict=True))
        counts = [measured[each] for each in options]
        best = options[_surest(counts, values.index(getattr(best, name)))]
    return best, measured[best]


def _surest(errors: list[int], default: int) -> int:
    """The best option, where each step from the default must pay for itself against chance."""
    step_cost = 0.25 * math.sqrt(min(errors) + 1)
    return min(range(len(errors)), key=lambda at: errors[at] + step_cost * abs(at - default))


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
