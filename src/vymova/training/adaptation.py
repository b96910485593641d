"""A model fitted to a new voice or microphone from a few recordings."""

from __future__ import annotations

import contextlib
import itertools
import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np

from vymova.acoustic.estimation import moved_means
from vymova.acoustic.lessons import Lesson
from vymova.acoustic.voices import VoiceFitter, chained
from vymova.arrays import Doubles, Floats, transformed
from vymova.corpus.reading import Source, read_corpus
from vymova.corpus.utterance import Corpus, Utterance
from vymova.errors import Problem, VymovaError, counted
from vymova.features.audio import Sound
from vymova.features.front_end import Features
from vymova.features.front_ends import FrontEnds
from vymova.features.spectrum import FRAME_RATE, spectrum
from vymova.formats.files import PathLike
from vymova.language.lexicon_sources import with_additions
from vymova.language.pronunciations import Coded
from vymova.language.spelling import tokens
from vymova.parallel import Executor, workers
from vymova.recognition.aligner import check_speech, too_short
from vymova.recognition.hearing import features_of
from vymova.recognition.inputs import each_sound
from vymova.recognition.model import Model
from vymova.recognition.vocabulary import WordCoder
from vymova.training.baum_welch import BaumWelch
from vymova.training.preparation import check_length
from vymova.training.shards import Example, expect, make_shard
from vymova.training.units import Acoustics
from vymova.training.wrong_transcripts import Proofreader

_log = logging.getLogger(__name__)

_ROUNDS = 3
_PRIOR_FRAMES = 3.0
_FEWEST_STEPS = 150
_RATE = 1e-3
_LEAST_COVERAGE = 0.95
_MOST_DOUBTED_SHARE = 1 / 3


class _Clip(NamedTuple):
    where: str
    words: tuple[tuple[Coded, ...], ...]
    features: Features


def adapt(
    model: Model,
    corpus: Source,
    *,
    split: str | None = None,
    lexicon: PathLike | None = None,
    jobs: int | None = None,
) -> Model:
    """A copy of `model` that suits the voice or the microphone of `corpus`.

    Where the corpus has splits, `split` defaults to `train`. With no transcripts, only the
    features' transform is fitted. `lexicon` adds pronunciations for the transcripts.
    Recordings that cannot be used, or that do not fit their transcripts, are named in warnings on
    the `vymova` logger.
    """
    where = corpus if isinstance(corpus, str | os.PathLike) else "the corpus"
    if all(model.track_of(at) or not len(e.dimensions) for at, e in enumerate(model.streams)):
        raise VymovaError("the model", "none of its streams hears the sound", "Train it again")
    rows = _read(corpus, split)
    coder = WordCoder(model, with_additions(model.lexicon, lexicon))

    def clip(each: Utterance, sound: Sound) -> _Clip:
        features = features_of(model, spectrum(sound, model.front_ends.sound.rate), {})
        words = tuple(coded for _, coded in coder.pronounce(tokens(each.text or ""), each.where))
        check_speech(each.where, features, 1 if each.text is None else len(words))
        found = Example(words, features.audible)
        if words:
            check_length(each, sound)
            if not expect(make_shard([found], model.product), _of(model)).frames:
                raise too_short(each.where, len(found.values), len(words))
        return _Clip(each.where, words, features)

    with workers(jobs) as run:
        outcomes = [*rows.problems, *each_sound(clip, rows.utterances, run, "Reading")]
        clips = [each for each in outcomes if isinstance(each, _Clip)]
        for problem in (each for each in outcomes if isinstance(each, Problem)):
            _log.warning(f"Set aside: {problem}")
        if not clips:
            cause = f"no recording can be used for adapting ({len(outcomes)} set aside)"
            raise VymovaError(where, cause, "Mend the problems above")
        if any(each.words for each in clips):
            clips = _rightly_transcribed(model, clips, where, run)
        elif not (model.voice_fitter or _fitter(model)):
            raise VymovaError(where, "a model of several streams needs transcripts", "Add them")
        else:
            _log.warning(f"{where} has no transcripts. With them, adapting helps much more.")
        examples = [Example(each.words, each.features.audible) for each in clips]
        staged = len(model.streams) > 1 and model.voice_fitter
        adapted = (_fit_sound_apart if staged else fit)(model, examples, run)
    seconds = model.training.adapted_seconds + sum(len(e.values) for e in examples) / FRAME_RATE
    summary = msgspec.structs.replace(model.training, adapted_seconds=round(seconds, 2))
    # Any post-processor knows the mistakes of the sounds as they were.
    summary = msgspec.structs.replace(summary, search="direct")
    return replace(adapted, training=summary)


def fit(model: Model, examples: Sequence[Example], run: Executor) -> Model:
    """One transform for all the frames; then the means and any network move towards them."""
    said = [each for each in examples if each.words]
    trainer = BaumWelch(_of(model), said, run)
    if fitter := _fitter(model):
        transform = fitter.unsupervised(np.concatenate([each.values for each in examples]))
        if said:
            transform = _supervised(fitter, trainer, transform)
        sound = model.front_ends.sound
        sound = replace(sound, voice=chained(sound.voice, transform))
        model = replace(model, front_ends=replace(model.front_ends, sound=sound))
    if not said:
        return model
    trainer.align()
    streams = [
        replace(each, mixtures=moved_means(each.mixtures, sums, _PRIOR_FRAMES))
        for each, sums in zip(model.streams, trainer.sums(), strict=True)
    ]
    if len(streams) == 1 and (network := streams[0].network):
        recordings = [([each.values], states) for each, states in trainer.labelled()]
        lesson = Lesson.of(recordings, model.pause_columns[0], streams[0].mixtures.deviations)
        # From part of the vocabulary, a network learns that this voice says nothing else.
        if _coverage(model, lesson) >= _LEAST_COVERAGE:
            steps = max(lesson.usual_steps // 2, _FEWEST_STEPS)
            streams[0] = replace(streams[0], network=lesson.teach(network, steps, _RATE))
    return replace(model, streams=tuple(streams))


def _fit_sound_apart(model: Model, examples: Sequence[Example], run: Executor) -> Model:
    """The sound adapts as it would alone. Any bands only move their means."""
    sound, first = model.front_ends.sound, model.streams[0]
    alone = replace(
        model,
        front_ends=FrontEnds(sound),
        streams=(replace(first, weight=1.0),),
        units=model.units[:1],
    )
    alone = fit(alone, [replace(e, values=e.values[:, : sound.size]) for e in examples], run)
    others = (fit(model, examples, run) if model.front_ends.bands else model).streams[1:]
    return replace(
        model,
        front_ends=replace(model.front_ends, sound=alone.front_ends.sound),
        streams=(replace(alone.streams[0], weight=first.weight), *others),
    )


def _rightly_transcribed(
    model: Model, clips: list[_Clip], where: PathLike, run: Executor
) -> list[_Clip]:
    said = [each for each in clips if each.words]
    reader = Proofreader(model, [each.words for each in said])
    size, voice = model.front_ends.sound.size, None
    if fitter := model.voice_fitter or _fitter(model):
        voice = fitter.unsupervised(np.concatenate([e.features.audible[:, :size] for e in said]))

    def doubts(clip: _Clip) -> bool:
        values = clip.features.values.copy()
        if voice is not None:
            values[:, :size] = transformed(values[:, :size], voice)
        return bool(clip.words) and reader.doubts(clip.words, replace(clip.features, values=values))

    doubted = list(run(doubts, clips))
    for each in itertools.compress(clips, doubted):
        problem = Problem(each.where, "other words fit it far better", "Check its transcript")
        _log.warning(f"Set aside: {problem}")
    if sum(doubted) > max(1, _MOST_DOUBTED_SHARE * len(said)) or all(doubted):
        cause = f"{sum(doubted):,} of {counted(len(said), 'transcript')} do not fit their sound"
        raise VymovaError(where, cause, "Check that each recording has its own transcript")
    return [each for each, wrong in zip(clips, doubted, strict=True) if not wrong]


def _coverage(model: Model, lesson: Lesson) -> float:
    """The share of the model's speech whose states the lesson has."""
    counts = _state_counts(model).copy()
    counts[model.pause_columns[0]] = 0
    return float(counts[np.unique(lesson.states)].sum() / max(counts.sum(), 1))


def _state_counts(model: Model) -> Doubles:
    if model.voice_fitter:
        return model.voice_fitter.counts
    # A mixture's size follows the root of its frames.
    return np.diff(model.streams[0].mixtures.first_gaussian) ** 2.0


def _supervised(fitter: VoiceFitter, trainer: BaumWelch, transform: Floats) -> Floats:
    """Align and refit in turn. The trainer is left with its frames under the last transform."""
    heard = [each.values for each in trainer.examples]
    values = np.concatenate(heard)
    for done in range(_ROUNDS + 1):
        trainer.rehear([transformed(each, transform) for each in heard])
        if done < _ROUNDS:
            trainer.align()
            states = np.concatenate([each for _, each in trainer.labelled()])
            transform = fitter.supervised(values, transformed(values, transform), states)
    return transform


def _of(model: Model) -> Acoustics:
    return Acoustics(model.streams, model.units, model.drift)


def _fitter(model: Model) -> VoiceFitter | None:
    """`None` for several streams, since a transform would mix their features."""
    stream = model.streams[0]
    if len(model.streams) > 1 or len(stream.dimensions) < model.front_ends.first_dimension[-1]:
        return None
    return model.voice_fitter or VoiceFitter(stream, model.pause_columns[0], _state_counts(model))


def _read(corpus: Source, split: str | None) -> Corpus:
    """With its transcripts, if it has any."""
    corpus = corpus if isinstance(corpus, str | os.PathLike | Utterance) else list(corpus)
    with contextlib.suppress(VymovaError):  # any other fault shows again below
        rows = read_corpus(corpus, split=split, default_split="train")
        if any((each.text or "").strip() for each in rows.utterances):
            return rows
    rows = read_corpus(corpus, split=split, default_split="train", transcribed=False)
    return replace(rows, utterances=tuple(replace(each, text=None) for each in rows.utterances))
