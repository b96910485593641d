"""From a corpus to a model."""

from __future__ import annotations

import logging
import os

from vymova.corpus.reading import PathLike, Source, read_corpus
from vymova.errors import VymovaError
from vymova.features.front_end import FrontEnd
from vymova.language.inventory import Inventory
from vymova.language.lexicon import Lexicon
from vymova.parallel import Executor, in_chunks, workers
from vymova.recognition.model import Model
from vymova.recognition.settings import SearchSettings, TrainingSummary
from vymova.training import schedule
from vymova.training.dev_set import choose_dev, limit_dev, shuffled
from vymova.training.first_guess import first_acoustics
from vymova.training.preparation import Clip, Prepared, prepare, starting_lexicon
from vymova.training.recipe import Recipe, find_recipe
from vymova.training.shards import Example
from vymova.training.tuning import tune
from vymova.training.units import (
    unit_names,
    unit_shapes,
)

_log = logging.getLogger(__name__)

_CLIPS_FOR_FIRST_VALUES = 100


def train(
    corpus: Source,
    *,
    split: str | None = None,
    lexicon: PathLike | None = None,
    recipe: PathLike = "default",
    jobs: int | None = None,
) -> Model:
    """Train on a manifest, a folder or a list of them.

    Where the corpus has splits, `split` defaults to `train`, and `dev` serves for tuning. The
    units are the phones of `lexicon`, or else letters. Recordings that cannot be used are named
    in warnings on the `vymova` logger. The model is the same for any number of `jobs`.
    """
    plan = find_recipe(recipe)
    words = starting_lexicon(lexicon, plan)
    rows = read_corpus(corpus, split=split, default_split="train", also=["dev"])
    with workers(jobs) as run:
        prepared = prepare(rows, words, plan, run)
        for problem in prepared.problems:
            _log.warning(f"Set aside: {problem}")
        dev_split = None if (split or "").lower() == "dev" else "dev"
        return train_prepared(corpus, prepared, dev_split, words, plan, run)


def train_prepared(
    source: Source,
    prepared: Prepared,
    dev_split: str | None,
    lexicon: Lexicon,
    recipe: Recipe,
    run: Executor,
) -> Model:
    """With no `dev_split`, every clip is for training."""
    clips: list[Clip] = []
    dev: list[Clip] = []
    for each in prepared.clips:
        (dev if dev_split and each.utterance.split == dev_split else clips).append(each)
    if not clips:
        raise VymovaError(
            source if isinstance(source, str | os.PathLike) else "the corpus",
            f"no recording can be used for training ({len(prepared.problems)} set aside)",
            "Mend the problems that 'vymova check' lists",
        )
    return _train(prepared, clips, dev, lexicon, recipe, run)


def _train(
    prepared: Prepared,
    clips: list[Clip],
    dev: list[Clip],
    lexicon: Lexicon,
    recipe: Recipe,
    run: Executor,
) -> Model:
    lexicon = lexicon.with_words(word.spelling for each in clips for word in each.words)
    names = unit_names(word for each in clips for word in each.words)
    inventory = Inventory(names, stand_ins=False)
    front_end = FrontEnd.fit(prepared.rate, (each.spectrum for each in clips))
    coded = {word: inventory.code(word) for word in {w for each in clips for w in each.words}}

    def example(clip: Clip) -> Example:
        features = front_end.normalised(clip.spectrum)
        values = features.values[~features.blank] if features.blank.any() else features.values
        return Example(tuple(coded[word] for word in clip.words), values)

    examples = list(in_chunks(run, example, clips))
    borrowed = set() if dev else set(choose_dev(clips))
    dev = limit_dev(dev or [clips[index] for index in sorted(borrowed)])
    kept = [examples[index] for index in shuffled(clips) if index not in borrowed]

    spoken = ((each.words, int(each.spectrum.speech.sum())) for each in clips)
    sample = [each.values for each in kept[:_CLIPS_FOR_FIRST_VALUES]]
    acoustics = first_acoustics(unit_shapes(names, recipe, spoken), sample)
    trainer = schedule.fit(acoustics, kept, recipe, run)

    def model(search: SearchSettings, dev_errors: int) -> Model:
        summary = TrainingSummary(
            recipe=recipe.name,
            recordings=len(clips),
            seconds=round(sum(each.seconds for each in clips), 2),
            speakers=len({each.utterance.speaker for each in clips}),
            set_aside=len(prepared.problems),
            log_likelihoods=tuple(round(each, 4) for each in trainer.log_likelihoods),
            dev_words=sum(len(each.words) for each in dev),
            dev_errors=dev_errors,
        )
        streams, units = trainer.acoustics.streams, trainer.acoustics.units
        return Model(front_end, streams, units, names, lexicon, search, summary)

    tuned = SearchSettings(), 0
    if dev:
        heard = [(each.words, front_end.normalised(each.spectrum)) for each in dev]
        tuned = tune(model(*tuned), heard, run)
    schedule.finish(trainer, [examples[index] for index in sorted(borrowed)])
    return model(*tuned)
