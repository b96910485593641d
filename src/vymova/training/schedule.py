"""The order of Baum-Welch's passes, from flat units to grown mixtures."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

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
_MIXTURE_PASSES = 3
_DOUBLINGS_PER_FULL_PASS = 2
_LAST_PASSES = 1


def fit(flat: Acoustics, examples: Sequence[Example], recipe: Recipe, run: Executor) -> BaumWelch:
    """Train on `examples`, which must be in no telling order."""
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

    doublings = (recipe.max_gaussians - 1).bit_length()
    for done in track(range(1, doublings + 1), "Growing the mixtures", doublings):
        if trainer.grow(recipe.max_gaussians):
            _mixture_passes(trainer)
            if done % _DOUBLINGS_PER_FULL_PASS == 0:
                trainer.full_pass()
    return trainer


def finish(trainer: BaumWelch, more: Sequence[Example]) -> None:
    """The last passes, which also take in the examples that tuning had borrowed."""
    trainer.add(more)
    _full_passes(trainer, _LAST_PASSES, "Finishing")
    _mixture_passes(trainer)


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
