"""The order of Baum-Welch's passes, from flat units to grown mixtures."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from vymova.errors import VymovaError
from vymova.parallel import Executor
from vymova.progress import track
from vymova.training.baum_welch import BaumWelch
from vymova.training.first_guess import cut_off_pauses
from vymova.training.recipe import Recipe
from vymova.training.shards import Example
from vymova.training.units import Acoustics, shorten_brief_units, split_by_place

_FIRST_PASSES = 6
_FIRST_EXAMPLES_PER_UNIT = 60
_PASSES_PER_SHAPE = 2
_STREAM_PASSES = 3
_MIXTURE_PASSES = 3
_DOUBLINGS_PER_FULL_PASS = 2
_LAST_PASSES = 1


def fit(
    flat: Acoustics, examples: Sequence[Example], recipe: Recipe, most: int, run: Executor
) -> BaumWelch:
    """Up to `most` Gaussians for a state, on `examples`, which must be in no telling order."""
    # The first passes are the slowest, and single Gaussians need few examples.
    first = BaumWelch(flat, cut_off_pauses(list(_enough_of_each_unit(examples))), run)
    _full_passes(first, _FIRST_PASSES, "Finding the units")
    acoustics = first.acoustics
    if not recipe.whole_words:
        words = (word for each in examples for word in each.words)
        acoustics = split_by_place(acoustics, words, tied=not recipe.by_place)

    trainer = BaumWelch(acoustics, examples, run)
    _full_passes(trainer, _PASSES_PER_SHAPE, "Aligning the corpus")
    if recipe.by_place and not (recipe.whole_words or recipe.states):
        trainer.reshape(shorten_brief_units(trainer.acoustics))
        _full_passes(trainer, _PASSES_PER_SHAPE, "Shortening brief units")

    grow(trainer, [most])
    return trainer


def fit_streams(
    start: Acoustics, examples: Sequence[Example], most: Sequence[int], joint: bool, run: Executor
) -> list[BaumWelch]:
    """Train several streams from single Gaussians: in their product, or each by itself."""
    groups = [slice(None)] if joint else [slice(at, at + 1) for at in range(len(start.streams))]
    trainers = []
    for group in groups:
        heaviest = max(each.weight for each in start.streams[group])
        streams = tuple(
            replace(each, weight=each.weight / heaviest) for each in start.streams[group]
        )
        trainers.append(
            BaumWelch(Acoustics(streams, start.units[group], start.drift), examples, run)
        )
        _full_passes(trainers[-1], _STREAM_PASSES, "Aligning the streams")
        if trainers[-1].share_with_a_path < 0.5:
            cause = "most recordings are too short for the states of their units"
            raise VymovaError("the recipe", cause, "Give the streams fewer states")
        grow(trainers[-1], most[group])
    return trainers


def finish(trainer: BaumWelch, more: Sequence[Example]) -> None:
    """The last passes, which also take in the examples that tuning had borrowed."""
    trainer.add(more)
    _full_passes(trainer, _LAST_PASSES, "Finishing")
    _mixture_passes(trainer)


def grow(trainer: BaumWelch, most: Sequence[int]) -> None:
    """Double the mixtures until each stream's have `most` Gaussians, or lack the frames."""
    now = max(int(np.diff(e.mixtures.first_gaussian).max()) for e in trainer.acoustics.streams)
    doublings = ((max(most) - 1) // now).bit_length()
    for done in track(range(1, doublings + 1), "Growing the mixtures", doublings):
        if trainer.grow(most):
            _mixture_passes(trainer)
            if done % _DOUBLINGS_PER_FULL_PASS == 0:
                trainer.full_pass()


def _full_passes(trainer: BaumWelch, count: int, description: str) -> None:
    for _ in track(range(count), description, count):
        trainer.full_pass()


def _mixture_passes(trainer: BaumWelch) -> None:
    for _ in range(_MIXTURE_PASSES):
        trainer.mixture_pass()


def _enough_of_each_unit(examples: Sequence[Example]) -> Iterator[Example]:
    counts: Counter[int] = Counter()
    for each in examples:
        units = [unit for word in each.words for unit in word[0].units]
        if min(counts[unit] for unit in units) < _FIRST_EXAMPLES_PER_UNIT:
            counts.update(units)
            yield each
