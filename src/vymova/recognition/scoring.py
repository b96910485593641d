"""A recording's features to the table of scores that the search hears."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from vymova.acoustic.streams import score
from vymova.arrays import Doubles, Flags, Floats, Ints
from vymova.features.front_end import Features, bridged
from vymova.features.tracks import running_mean
from vymova.jit import kernel, unsigned

if TYPE_CHECKING:
    from vymova.recognition.model import Model

_BLOCK_FRAMES = 1024
_MOST_KEPT_FRAMES = 4 * _BLOCK_FRAMES
_SPEECH_IN_BLANK = -40.0  # the score of any state but a pause's in digital silence
_NOISE_COST = 20.0  # a frame; at much less, the pause swallows the words of an unfamiliar voice
_MISFIT_REACH = 4
_MISFIT_POWER = 2.0
_LEAST_CONTRAST = 0.01
_TRACK_DOUBT = 5.0  # a frame, where another stream is wholly trusted
_LEAST_TRUST = 1e-6


@dataclass(frozen=True)
class Evidence:
    """A block of frames, before the streams are weighed."""

    scores: Floats
    trust: Doubles
    """Frames × streams: from 0 where a stream is missing to 1 where it is as in training."""

    def weights(self, usual: Sequence[float]) -> Doubles:
        """Frames × streams. What one stream loses the others gain, so the scale stays the same."""
        shares = self.trust * usual
        scaled: Doubles = shares * sum(usual) / np.maximum(shares.sum(axis=1), 1e-30)[:, None]
        return scaled

    def weighed(self, usual: Sequence[float], first_column: Ints) -> Floats:
        if list(usual) == [1.0]:
            return self.scores
        weighed = np.empty_like(self.scores)
        _weigh(self.scores, self.weights(usual), first_column, weighed)
        return weighed


def score_blocks(model: Model, features: Features) -> Iterator[Floats]:
    return (each.weighed(model.weights, model.first_column) for each in evidence(model, features))


def repeatable_blocks(model: Model, features: Features) -> Callable[[], Iterable[Floats]]:
    """For several searches. A long recording is scored again, as its table would be too large."""
    if len(features.values) > _MOST_KEPT_FRAMES:
        return lambda: score_blocks(model, features)
    kept = list(score_blocks(model, features))
    return lambda: kept


def evidence(model: Model, features: Features) -> Iterator[Evidence]:
    streams = [replace(each, weight=1.0) for each in model.streams]
    heard = bridged(features.values, features.blank)
    for first in range(0, len(features.values), _BLOCK_FRAMES):
        block = slice(first, first + _BLOCK_FRAMES)
        scores = score(streams, features.values[block])
        trust = np.empty((len(scores), len(streams)))
        for index, stream in enumerate(streams):
            own = slice(*model.first_column[index : index + 2].tolist())
            if given := stream.name in features.given:
                missing = np.isnan(features.given[stream.name][block, 0])
                scores[:, own] = np.nan_to_num(features.given[stream.name][block])
            else:
                missing = (
                    np.isfinite(features.values[block, stream.dimensions[:1]]).sum(axis=1) == 0
                )
            blank = features.blank[block]
            trust[:, index] = ~missing | blank
            if model.reliability and len(streams) > 1 and not (given or missing.all()):
                found = _reliability(model, index, scores[:, own], features, block, missing)
                trust[:, index] *= found
            if not given:
                stream.refine(scores[:, own], heard, block)
            _favour_pauses(scores, own.start, own.stop, model.pause_columns[index], blank)
        for index in filter(model.track_of, range(len(streams))) if model.reliability else ():
            others = np.delete(trust, index, axis=1).max(axis=1, initial=_LEAST_TRUST)
            start, stop = model.first_column[index : index + 2].tolist()
            _limit_doubt(scores, start, stop, _TRACK_DOUBT / others)
        yield Evidence(scores, trust)


def _reliability(
    model: Model, index: int, scores: Floats, features: Features, block: slice, missing: Flags
) -> Doubles:
    """Two signs of trouble: frames that fit no state, and sound that hardly rises above noise.

    Features with v times the variance of training fall short of a state's usual score by
    (v - 1) / 2 for each dimension, which gives v.
    """
    assert model.reliability is not None
    stream, best = model.streams[index], scores.argmax(axis=1)
    shortfall = stream.mixtures.usual_scores[best] - scores[np.arange(len(best)), best]
    shortfall[missing | features.blank[block]] = 0.0
    spread = 1 + 2 * running_mean(shortfall, _MISFIT_REACH) / len(stream.dimensions)
    trust: Doubles = np.maximum(spread, 1.0) ** -_MISFIT_POWER
    owner, usual = model.front_ends.owner(stream.dimensions), model.reliability.usual_contrasts
    if features.contrasts is not None and owner < len(usual):
        trust *= (features.contrasts[block, owner] / usual[owner]).clip(_LEAST_CONTRAST, 1.0)
    return trust


@kernel
def _favour_pauses(scores: Floats, first: int, stop: int, pauses: Ints, blank: Flags) -> None:
    """Let a pause take digital silence for nothing, and any other sound at a bounded cost.

    Otherwise a click, unlike all that the pause was trained on, drags the nearest word over itself.
    """
    for frame in range(len(scores)):
        row, best = scores[frame], np.float32(-np.inf)
        for column in range(unsigned(first), unsigned(stop)):
            row[column] = _SPEECH_IN_BLANK if blank[frame] else row[column]
            best = row[column] if row[column] > best else best
        for column in pauses:
            row[first + column] = (
                0.0 if blank[frame] else max(row[first + column], best - _NOISE_COST)
            )


@kernel
def _limit_doubt(scores: Floats, first: int, stop: int, most: Doubles) -> None:
    """Keep a track's states within `most` of its best one.

    A frozen picture fits the pause very well, and would otherwise overrule clean speech.
    """
    for frame in range(len(scores)):
        row, best = scores[frame], np.float32(-np.inf)
        for column in range(unsigned(first), unsigned(stop)):
            best = row[column] if row[column] > best else best
        floor = np.float32(best - most[frame])
        for column in range(unsigned(first), unsigned(stop)):
            row[column] = row[column] if row[column] > floor else floor


@kernel
def _weigh(scores: Floats, weights: Doubles, first_column: Ints, weighed: Floats) -> None:
    for frame in range(len(scores)):
        for stream in range(weights.shape[1]):
            weight = np.float32(weights[frame, stream])
            for column in range(unsigned(first_column[stream]), unsigned(first_column[stream + 1])):
                weighed[frame, column] = weight * scores[frame, column]
