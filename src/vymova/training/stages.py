"""What follows the monophones of the sound. A stage that is clearly worse on dev is not kept."""

from __future__ import annotations

import copy
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from vymova.acoustic.estimation import flat_mixtures
from vymova.acoustic.lessons import Lesson
from vymova.acoustic.trees import UNIT
from vymova.acoustic.voices import VoiceFitter, undone
from vymova.arrays import Floats, Ints, in_context, ints, transformed
from vymova.automata.unit_table import PAUSE, UnitTable
from vymova.features.discriminants import Scatter
from vymova.features.front_end import CONTEXT, FrontEnd
from vymova.features.whisper import Whisper
from vymova.progress import track
from vymova.training import schedule
from vymova.training.baum_welch import BaumWelch
from vymova.training.contexts import Tying, frame_contexts
from vymova.training.encoding import fit_encoder
from vymova.training.examples import ExampleMaker
from vymova.training.fitted import Fitted
from vymova.training.preparation import Clip
from vymova.training.projections import rotated_projection, sampled, telling
from vymova.training.recipe import STAGES, Recipe
from vymova.training.shards import Example
from vymova.training.stage_gate import StageGate
from vymova.training.units import Acoustics, apart_by_place

_EARLY_GAUSSIANS = 4
_FEWEST_FRAMES = {"projection": 3000, "adaptation": 3000, "triphones": 3000, "network": 3000}
_MOST_UNITS_IN_CONTEXT = 250
_PROJECTED = 40
_MOST_PROJECTION_FRAMES = 300_000
_MOST_SAMPLE_FRAMES = 2_000_000
_VOICE_ROUNDS = 2
_RATE, _LAST_RATE = 2.5e-3, 1e-3
_LAST_SHARE = 0.25


def early_gaussians(recipe: Recipe) -> int:
    """Enough for the alignments from which the later stages start."""
    return min(_EARLY_GAUSSIANS, recipe.max_gaussians)


def run_stages(fitted: Fitted, recipe: Recipe, dev_errors: Callable[[Fitted], int]) -> Fitted:
    trainer = fitted.trainers[0]
    table = trainer.acoustics.units[0]
    spoken = trainer.counts().sum() - trainer.counts()[table.columns_of(PAUSE)].sum()
    steps: dict[str, Callable[[Fitted], Fitted]] = {
        "projection": lambda each: _projected(each, early_gaussians(recipe)),
        "adaptation": lambda each: _adapted(replace(each, voices={}), _VOICE_ROUNDS),
        "triphones": lambda each: _in_context(each, recipe.max_gaussians),
        "network": lambda each: _taught(each, 1.0, _RATE),
        "durations": lambda each: replace(each, stretched=True),
    }
    fits = {name for name in recipe.stages if spoken >= _FEWEST_FRAMES.get(name, 0)}
    if recipe.encoder:
        fits.discard("projection")
    if recipe.whole_words or table.choice.shape[1] > _MOST_UNITS_IN_CONTEXT:
        fits.discard("triphones")
    gate, is_counted = StageGate(dev_errors), False
    for name in STAGES:
        if name in fits:
            if not is_counted:
                gate.note(fitted)
            tried = steps[name](replace(fitted, trainers=[copy.copy(fitted.trainers[0])]))
            fitted, is_counted = gate.choose(name, fitted, tried), True
        if name == "triphones" and name not in fitted.stages:
            schedule.grow(fitted.trainers[0], [recipe.max_gaussians])
            is_counted = False
    return fitted


def finish(fitted: Fitted, borrowed: Sequence[Clip]) -> Fitted:
    """The last passes, which also take in the recordings that tuning had borrowed."""
    if fitted.sound:
        fitted = replace(fitted, sound=finish(fitted.sound, borrowed))
    more = fitted.maker.examples(borrowed)
    if fitted.voices is not None:
        fitter, voices = _fitter(fitted.trainers[0]), dict(fitted.voices)
        for voice, own in _by_voice(more).items():
            if voice not in voices:
                voices[voice] = fitter.unsupervised(np.concatenate([more[e].values for e in own]))
        fitted = replace(fitted, voices=voices)
        more = in_voices(fitted, more)
    for trainer in fitted.trainers:
        schedule.finish(trainer, more)
    return _taught(fitted, _LAST_SHARE, _LAST_RATE) if more and fitted.network else fitted


def in_voices(fitted: Fitted, examples: Sequence[Example]) -> list[Example]:
    """Each through its speaker's transform, if it has one."""
    voices = fitted.voices or {}
    return [replace(each, values=_moved(each.values, voices.get(each.voice))) for each in examples]


def with_encoder(fitted: Fitted, whisper: Whisper, most: int) -> Fitted:
    """Never dropped, since dev may have only the voices of training, on which it gains little."""
    (trainer,), maker = fitted.trainers, fitted.maker
    encoder = fit_encoder(whisper, trainer, maker.run)
    sound = replace(maker.front_ends.sound, encoder=encoder)
    spectra = [each.spectrum for each in trainer.examples if each.spectrum]
    heard = maker.run(lambda each: sound.normalised(each).audible, spectra)
    trainer.rehear(track(heard, "Encoding recordings", len(spectra)))
    return _reheard(fitted, sound, most)


def _projected(fitted: Fitted, most: int) -> Fitted:
    """LDA on spliced cepstra, then MLLT."""
    (trainer,), maker = fitted.trainers, fitted.maker
    sound, (table,) = maker.front_ends.sound, trainer.acoustics.units
    pause = table.columns_of(PAUSE)
    spliced, labels = [], []
    for example, states in sampled(trainer.labelled(), _MOST_PROJECTION_FRAMES):
        kept = telling(states, pause)
        spliced.append(in_context(example.values[:, : sound.statics], CONTEXT)[kept])
        labels.append(states[kept])
    values, states = np.concatenate(spliced), np.concatenate(labels)
    size = min(_PROJECTED, table.width)
    projection = rotated_projection(Scatter.of(values, states), size, values, states)
    sound = replace(sound, projection=projection.astype(np.float32))
    trainer.rehear(sound.projected(each.values) for each in trainer.examples)
    return _reheard(fitted, sound, most)


def _reheard(fitted: Fitted, sound: FrontEnd, most: int) -> Fitted:
    """Go on with the front end whose features the trainer now has."""
    (trainer,), maker = fitted.trainers, fitted.maker
    _restart(trainer, trainer.acoustics.units[0], [states for _, states in trainer.labelled()])
    schedule.grow(trainer, [most])
    front_ends = replace(maker.front_ends, sound=sound)
    return replace(fitted, maker=ExampleMaker(front_ends, maker.inventory, maker.run))


def _adapted(fitted: Fitted, rounds: int) -> Fitted:
    """Speaker-adaptive training: each voice's transform and the mixtures, in turn."""
    for _ in range(rounds):
        fitted = replace(fitted, voices=_moved_voices(fitted))
        fitted.trainers[0].mixture_pass()
        fitted.trainers[0].full_pass()
    return fitted


def _moved_voices(fitted: Fitted) -> dict[str, Floats]:
    """Give the trainer's frames new transforms, in place of those that they have."""
    (trainer,) = fitted.trainers
    fitter, labelled = _fitter(trainer), trainer.labelled()
    back = {voice: undone(each) for voice, each in (fitted.voices or {}).items()}
    groups = _by_voice(trainer.examples)

    def fit(voice: str) -> Floats:
        values = np.concatenate([labelled[at][0].values for at in groups[voice]])
        states = np.concatenate([labelled[at][1] for at in groups[voice]])
        return fitter.supervised(_moved(values, back.get(voice)), values, states)

    voices = dict(zip(groups, fitted.maker.run(fit, groups), strict=True))
    trainer.rehear(
        _moved(_moved(e.values, back.get(e.voice)), voices.get(e.voice)) for e, _ in labelled
    )
    return voices


def _in_context(fitted: Fitted, most: int) -> Fitted:
    (trainer,) = fitted.trainers
    (plain,) = trainer.acoustics.units
    trainer.reshape(apart_by_place(trainer.acoustics))
    trainer.align()
    labelled = trainer.labelled()
    contexts = frame_contexts(trainer.acoustics.units[0], [states for _, states in labelled])
    spoken = sum(np.count_nonzero(each[:, UNIT] > PAUSE) for each in contexts)
    sample = sampled(
        [(e, own) for (e, _), own in zip(labelled, contexts, strict=True)], _MOST_SAMPLE_FRAMES
    )
    values = np.concatenate([each.values for each, _ in sample])
    tying = Tying.fit(plain, np.concatenate([own for _, own in sample]), values, int(spoken))
    del labelled, sample, values
    _restart(trainer, tying.table(), [tying.states(each) for each in contexts])
    trainer.full_pass()
    schedule.grow(trainer, [most])
    return fitted if fitted.voices is None else _adapted(fitted, 1)


def _taught(fitted: Fitted, share: float, rate: float) -> Fitted:
    """The network also hears unadapted frames, since a short clip cannot adapt far."""
    (trainer,) = fitted.trainers
    (stream,), (table,) = trainer.acoustics.streams, trainer.acoustics.units
    back = {voice: undone(each) for voice, each in (fitted.voices or {}).items()}
    recordings = [
        ([each.values, _moved(each.values, back.get(each.voice))] if back else [each.values], own)
        for each, own in sampled(trainer.labelled(), _MOST_SAMPLE_FRAMES)
    ]
    lesson = Lesson.of(recordings, table.columns_of(PAUSE), stream.mixtures.deviations)
    start = fitted.network or lesson.blank_network(table.width)
    return replace(fitted, network=lesson.teach(start, round(share * lesson.usual_steps), rate))


def _restart(trainer: BaumWelch, table: UnitTable, states: Sequence[Ints]) -> None:
    """Go on from single Gaussians, fitted to these states of the frames."""
    values = trainer.aligned()[0][0].values
    stream = replace(
        trainer.acoustics.streams[0],
        dimensions=ints(np.arange(values.shape[1])),
        mixtures=flat_mixtures(values, table.width),
    )
    if table is trainer.acoustics.units[0]:
        trainer.acoustics = Acoustics((stream,), (table,))
    else:
        trainer.reshape(Acoustics((stream,), (table,)))
    trainer.relabel(states)
    trainer.mixture_pass()


def _fitter(trainer: BaumWelch) -> VoiceFitter:
    (stream,), (table,) = trainer.acoustics.streams, trainer.acoustics.units
    return VoiceFitter(stream, table.columns_of(PAUSE), trainer.counts())


def _by_voice(examples: Sequence[Example]) -> dict[str, list[int]]:
    groups = defaultdict(list)
    for at, each in enumerate(examples):
        if each.voice:
            groups[each.voice].append(at)
    return groups


def _moved(values: Floats, transform: Floats | None) -> Floats:
    return values if transform is None else transformed(values, transform)
