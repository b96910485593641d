"""From a corpus to a model."""

from __future__ import annotations

import logging
import os
from dataclasses import replace

from vymova.corpus.reading import Source, read_corpus
from vymova.errors import VymovaError
from vymova.features.front_end import FrontEnd
from vymova.features.front_ends import FrontEnds
from vymova.formats.files import PathLike
from vymova.language.inventory import Inventory
from vymova.parallel import Executor, workers
from vymova.recognition.model import Model
from vymova.recognition.settings import SearchSettings, TrainingSummary
from vymova.recognition.track_sources import Streams
from vymova.training import schedule, stages
from vymova.training.calibrating import calibrate
from vymova.training.dev_set import choose_dev, limit_dev, shuffled
from vymova.training.examples import ExampleMaker
from vymova.training.first_guess import first_acoustics
from vymova.training.fitted import Fitted
from vymova.training.networks import fit_networks
from vymova.training.preparation import Clip, Prepared, prepare
from vymova.training.recipe import find_recipe
from vymova.training.several_streams import fit_several, join_streams
from vymova.training.stream_plans import is_plain
from vymova.training.stress import with_heard_stress
from vymova.training.tuning import tune, tune_weights, weighed_by_merit, word_errors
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
    language: PathLike | None = None,
    recipe: PathLike = "default",
    encoder: PathLike | None = None,
    streams: Streams | None = None,
    face_model: PathLike | None = None,
    jobs: int | None = None,
) -> Model:
    """Train on a manifest, a folder or a list of them.

    Where the corpus has splits, `split` defaults to `train`, and `dev` serves for tuning. The
    units are the phones of `lexicon` and `language`, or else letters. Recordings that cannot be
    used are named in warnings on the `vymova` logger. `streams` names further tracks to train on.
    `encoder` is a folder with Whisper's weights, through which the model then hears.
    The model is the same for any number of `jobs`.
    """
    plan = find_recipe(recipe, encoder)
    rows = read_corpus(corpus, split=split, default_split="train", also=["dev"])
    with workers(jobs) as run:
        prepared = prepare(rows, lexicon, language, plan, run, streams, face_model)
        for problem in prepared.problems:
            _log.warning(f"Set aside: {problem}")
        dev_split = None if (split or "").lower() == "dev" else "dev"
        return train_prepared(corpus, prepared, dev_split, run)


def train_prepared(
    source: Source,
    prepared: Prepared,
    dev_split: str | None,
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
    model = _train(prepared, clips, dev, run)
    if not prepared.recipe.levels:
        return model
    from vymova.training.post_processing import with_fold_mistakes

    return with_fold_mistakes(model, clips, lambda rest: _train(prepared, rest, dev, run), run)


def _train(prepared: Prepared, clips: list[Clip], dev: list[Clip], run: Executor) -> Model:
    recipe = prepared.recipe
    lexicon = prepared.lexicon.with_words(word.spelling for each in clips for word in each.words)
    names = unit_names(word for each in clips for word in each.words)
    borrowed = [] if dev else sorted(choose_dev(clips))
    lent = set(borrowed)
    kept = [clips[index] for index in shuffled(clips) if index not in lent]
    later = [clips[index] for index in borrowed]
    dev = limit_dev(dev or later)

    sound = FrontEnd.fit(prepared.rate, (each.spectrum for each in clips))
    maker = ExampleMaker(FrontEnds(sound), Inventory(names), run)
    examples = maker.examples(kept)
    spoken = ((each.words, int(each.spectrum.speech.sum())) for each in clips)
    sample = [each.values for each in examples[:_CLIPS_FOR_FIRST_VALUES]]
    flat = first_acoustics(unit_shapes(names, recipe, spoken), sample)
    if lexicon.language:
        pairs = (each for each in lexicon.language.unstressed.items() if {*each} <= {*names})
        twins = {names.index(stressed): names.index(twin) for stressed, twin in pairs}
        examples = with_heard_stress(flat, examples, twins, run)
    plain = is_plain(prepared.plans, recipe)
    if plain or prepared.whisper or recipe.stages:
        most = stages.early_gaussians(recipe) if recipe.stages else recipe.max_gaussians
        fitted = Fitted(maker, [schedule.fit(flat, examples, recipe, most, run)])
    if prepared.whisper:
        fitted = stages.with_encoder(fitted, prepared.whisper, most)
    if not (plain or recipe.stages):
        if prepared.whisper:
            maker, examples = fitted.maker, fitted.maker.examples(kept)
            flat = fitted.trainers[0].acoustics
        fitted = fit_several(flat, maker, kept, examples, dev, prepared, names)
    del examples, sample
    networks = fit_networks(fitted.trainers, fitted.with_networks, run)

    def model(fitted: Fitted, search: SearchSettings, dev_errors: int) -> Model:
        summary = TrainingSummary(
            recipe=recipe.name,
            recordings=len(clips),
            seconds=round(sum(each.seconds for each in clips), 2),
            speakers=len({each.utterance.speaker for each in clips}),
            set_aside=len(prepared.problems),
            log_likelihoods=tuple(round(e, 4) for e in fitted.trainers[0].log_likelihoods),
            dev_words=sum(len(each.words) for each in dev),
            dev_errors=dev_errors,
            stages=fitted.stages,
            dropped_stages=fitted.dropped,
        )
        return Model(
            fitted.maker.front_ends,
            fitted.streams(networks),
            fitted.tables(),
            names,
            lexicon,
            search,
            summary,
            fitted.trainers[0].acoustics.drift,
            fitted.reliability,
            fitted.aligning_lag,
            fitted.state_counts(),
        )

    def errors_of(fitted: Fitted) -> int:
        if not dev:
            return 0
        tried = model(fitted, SearchSettings(), 0)
        return word_errors(tried, fitted.maker.dev_features(tried, dev, noisy=False), run)

    if recipe.stages:
        fitted = stages.run_stages(fitted, recipe, errors_of)
        if not plain:
            fitted = join_streams(fitted, kept, dev, prepared, names)
            networks = fit_networks(fitted.trainers, fitted.with_networks, run)
    tuned, dev_errors = model(fitted, SearchSettings(), 0), 0
    search, heard = tuned.search, []
    if dev:
        heard = fitted.maker.dev_features(tuned, dev, noisy=False)
        if fitted.sound:
            tuned = weighed_by_merit(tuned, fitted.free_weights, heard, run)
        search, dev_errors = tune(tuned, heard, run)
        if fitted.free_weights:  # last, or they would make up for a wrong word penalty
            noisy = fitted.maker.dev_features(tuned, dev, noisy=True) if recipe.noise else []
            tuned, dev_errors = tune_weights(
                replace(tuned, search=search), fitted.free_weights, heard, noisy, run
            )
    calibration = calibrate(replace(tuned, search=search), clips, heard, run)
    fitted = stages.finish(replace(fitted, weights=tuned.weights), later)
    if later:
        networks = fit_networks(fitted.trainers, fitted.with_networks, run)
    return replace(model(fitted, search, dev_errors), calibration=calibration)
