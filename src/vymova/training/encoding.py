"""From monophones on cepstra to a front end that hears through a pretrained encoder."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from vymova.arrays import Doubles, Floats, Ints
from vymova.automata.unit_table import PAUSE
from vymova.errors import VymovaError
from vymova.features.discriminants import Scatter
from vymova.features.encoder import Encoder, encoded, on_clock
from vymova.features.encoder_files import open_whisper
from vymova.features.spectrum import Spectrum
from vymova.features.whisper import STRIDE, Whisper
from vymova.parallel import Executor
from vymova.progress import track
from vymova.training.baum_welch import BaumWelch
from vymova.training.projections import rotated_projection, sampled, telling
from vymova.training.recipe import Recipe, StreamPlan
from vymova.training.stream_plans import SOUND

_FEATURES = 40
_MOST_FRAMES = 200_000
_SHRINKAGE = 0.3
_SPEEDS = 0.85, 1.18
_MOST_RESPOKEN_FRAMES = 24_000
_VOICE_WEIGHT = 3.0

_Labelled = tuple[Spectrum, Ints, Ints]
"""A recording, some of its frames, and their states."""


def whisper_for(recipe: Recipe, plans: Mapping[str, StreamPlan]) -> Whisper | None:
    """The encoder that the recipe calls for, if any."""
    if not recipe.encoder:
        return None
    whole = [each for each in plans.values() if each.source == SOUND and not each.hertz]
    clashes = {
        "noise": recipe.noise,
        "split": recipe.split == "cepstra",
        "features": any(each.features for each in whole),
        "deltas": any(each.deltas is not None for each in whole),
    }
    for key in filter(clashes.get, clashes):
        cause = f"its '{key}' works on cepstra, which an encoder replaces"
        raise VymovaError(f"the recipe '{recipe.name}'", cause, "Leave out one of the two")
    return open_whisper(None if recipe.encoder is True else recipe.encoder)


def fit_encoder(whisper: Whisper, trainer: BaumWelch, run: Executor) -> Encoder:
    """LDA on the states of the trainer's alignment, then MLLT."""
    sample = _sample(trainer)
    rows = run(lambda each: on_clock(encoded(whisper, each[0]), each[1]), sample)
    parts = list(track(rows, "Fitting the encoder's features", len(sample)))
    values, states = np.concatenate(parts), np.concatenate([own for _, _, own in sample])
    scatter = Scatter.of(values, states)
    # One voice does not show which directions tell voices apart, and a small corpus makes some
    # look steadier than they are.
    doubt = _SHRINKAGE * scatter.within.diagonal().mean() * np.eye(whisper.width)
    doubt += _VOICE_WEIGHT * _voice_scatter(whisper, sample, parts, run)
    size = min(_FEATURES, trainer.acoustics.units[0].width)
    doubted = Scatter(scatter.within + doubt, scatter.total + doubt)
    projection = rotated_projection(doubted, size, values, states)
    offset = -values.mean(axis=0) @ projection
    return Encoder(whisper, np.column_stack((projection.T, offset)).astype(np.float32))


def _sample(trainer: BaumWelch) -> list[_Labelled]:
    labelled, pause = trainer.labelled(), trainer.acoustics.units[0].columns_of(PAUSE)
    sample = []
    for example, states in sampled(labelled, _MOST_FRAMES):
        assert example.spectrum is not None
        kept = telling(states, pause, STRIDE)
        frames = np.flatnonzero(~example.spectrum.blank).astype(np.int32)
        sample.append((example.spectrum, frames[kept], states[kept]))
    return sample


def _voice_scatter(
    whisper: Whisper, sample: Sequence[_Labelled], usual: Sequence[Floats], run: Executor
) -> Doubles:
    """How frames move when a recording is played slower or faster, as if by another speaker."""

    def moves(at: int) -> Floats:
        (heard, frames, _), speed = sample[at], _SPEEDS[at // stride % len(_SPEEDS)]
        moved = on_clock(encoded(whisper, heard, speed), frames, speed) - usual[at]
        return moved.T @ moved

    stride = 1 + sum(len(heard.values) for heard, _, _ in sample) // _MOST_RESPOKEN_FRAMES
    chosen = range(0, len(sample), stride)
    total = sum(run(moves, chosen), np.zeros((whisper.width, whisper.width)))
    return total / max(1, sum(len(usual[at]) for at in chosen))
