"""Training a model of several streams, up to the point where it is tuned."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vymova.recognition.settings import Reliability
from vymova.training import schedule, stages
from vymova.training.examples import ExampleMaker
from vymova.training.fitted import Fitted
from vymova.training.noise import Noises
from vymova.training.preparation import Clip, Prepared
from vymova.training.recipe import StreamPlan
from vymova.training.shards import Example
from vymova.training.stream_plans import SOUND
from vymova.training.stream_setup import StreamSetup, set_up_streams
from vymova.training.topologies import shaped
from vymova.training.units import Acoustics

_REFERENCE_GAUSSIANS = 4
_CLIPS_FOR_CONTRAST = 200
_LEAST_CONTRAST = 0.1
_NETWORK_GAIN = 2  # a network's scores spread about half as far as the mixtures'
_ALIGNING_LAG = 3
_MOST_WIDENED_STREAMS = 3  # the product of more would make alignment slow


def join_streams(
    sound: Fitted,
    clips: Sequence[Clip],
    dev: Sequence[Clip],
    prepared: Prepared,
    names: Sequence[str],
) -> Fitted:
    """The other streams join a sound that has been through its stages, and leave it as it is."""
    heard = stages.in_voices(sound, sound.maker.examples(clips))
    reference = sound.trainers[0].acoustics
    joined = fit_several(reference, sound.maker, clips, heard, dev, prepared, names)
    return replace(joined, sound=sound, stages=sound.stages, dropped=sound.dropped)


def fit_several(
    reference: Acoustics,
    sound_maker: ExampleMaker,
    clips: Sequence[Clip],
    sound_examples: Sequence[Example],
    dev: Sequence[Clip],
    prepared: Prepared,
    names: Sequence[str],
) -> Fitted:
    recipe, run, sound = prepared.recipe, sound_maker.run, sound_maker.front_ends.sound
    small = min(recipe.max_gaussians, _REFERENCE_GAUSSIANS)
    if not (sound.encoder or recipe.stages):  # either has already trained a model of the sound
        reference = schedule.fit(reference, sound_examples, recipe, small, run).acoustics
    pairs = list(zip(clips, sound_examples, strict=True))
    setup = set_up_streams(sound, reference, pairs, prepared.plans, recipe, run)

    noises = Noises([each.spectrum for each in clips], sound.rate) if recipe.noise else None
    maker = ExampleMaker(setup.front_ends, sound_maker.inventory, run, noises)
    examples, plans = maker.examples(clips), setup.plans
    chosen_on_dev = any(each.states == "dev" for each in plans.values())
    start = setup.acoustics
    if not recipe.stages or any(each.states or each.unit_states for each in plans.values()):
        start = shaped(setup, names, examples, maker.examples(dev) if chosen_on_dev else [], run)
    most = [each.max_gaussians or recipe.max_gaussians for each in plans.values()]
    if recipe.stages:
        most[0] = small  # it is only a guide
    trainers = schedule.fit_streams(start, examples, most, recipe.training == "joint", run)

    # Only ratios matter, so one weight can always stay as it is.
    free = [name for name, each in plans.items() if each.weight is None]
    free = free[1:] if len(free) == len(plans) else free
    reliability = None
    if recipe.reliability and len(plans) > 1:
        sample = [setup.front_ends.contrasts(e.spectrum) for e in clips[:_CLIPS_FOR_CONTRAST]]
        usual = np.maximum(np.median(np.concatenate(sample), axis=0), _LEAST_CONTRAST)
        reliability = Reliability(tuple(usual.round(3).tolist()))
    wider = recipe.lag is None and setup.front_ends.tracks and len(plans) <= _MOST_WIDENED_STREAMS
    aligning_lag = _ALIGNING_LAG if wider else None
    networks = tuple(name for name, each in plans.items() if _wants_network(each))
    weights = _first_weights(setup)
    return Fitted(maker, trainers, weights, tuple(free), reliability, aligning_lag, networks)


def _wants_network(plan: StreamPlan) -> bool:
    return (plan.source != SOUND and plan.project != 0) if plan.network is None else plan.network


def _first_weights(setup: StreamSetup) -> tuple[float, ...]:
    """They sum to 1; or, for parts of the sound, to what gives scores the scale of the whole."""
    streams, plans = setup.acoustics.streams, setup.plans.values()
    weights = [
        each.weight * (_NETWORK_GAIN if _wants_network(plan) and plan.weight is None else 1)
        for each, plan in zip(streams, plans, strict=True)
    ]
    total = sum(weights)
    if len(streams) > 1 and all(each.source == SOUND for each in plans):
        heard = sum(w * len(each.dimensions) for w, each in zip(weights, streams, strict=True))
        total = heard / setup.front_ends.sound.size
    return tuple(each / total for each in weights)
