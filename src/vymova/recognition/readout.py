"""What a model makes of one recording on the way to its words, as arrays."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from vymova.acoustic.streams import score
from vymova.arrays import Doubles, Floats
from vymova.automata.forward_backward import forward_backward
from vymova.automata.product import transitions_of
from vymova.errors import VymovaError
from vymova.features.front_end import Features, bridged
from vymova.features.spectrum import FRAME_RATE
from vymova.language.spelling import tokens
from vymova.recognition.aligner import PAUSE_PENALTY, too_short
from vymova.recognition.scoring import evidence, score_blocks
from vymova.recognition.vocabulary import WordCoder
from vymova.search.transcript import transcript_graph

if TYPE_CHECKING:
    from vymova.recognition.model import Model

_MOST_FRAMES_WITH_TEXT = 120 * FRAME_RATE


@dataclass(frozen=True)
class Readout:
    """Each is by stream, with a row for each 10 ms. NaN marks where a stream is missing."""

    features: dict[str, Floats]
    scores: dict[str, Floats]
    """Frames × states of log scores, before any weight."""
    weights: dict[str, Doubles]
    posteriors: dict[str, Floats]
    """Frames × states: given the text and all streams, or with no text, the frame alone."""


def read_out(model: Model, name: str, features: Features, text: str | None) -> Readout:
    streams, usual = model.streams, model.weights
    weights = np.concatenate([each.weights(usual) for each in evidence(model, features)]).T
    scores = []
    for stream, own in zip(streams, weights, strict=True):
        if (table := features.given.get(stream.name)) is None:
            table = score([replace(stream, weight=1.0)], features.values)
            stream.refine(table, bridged(features.values, features.blank))
        scores.append(np.where(own[:, None] > 0, table, np.float32(np.nan)))
    if text is None:
        shares = [np.exp(each - each.max(axis=1, keepdims=True)) for each in scores]
        posteriors = [each / each.sum(axis=1, keepdims=True) for each in shares]
    else:
        joined = _occupancy(model, name, features, text)
        posteriors = np.split(joined, model.first_column[1:-1], axis=1)
    names = [each.name for each in streams]
    return Readout(
        {each.name: features.values[:, each.dimensions] for each in streams},
        dict(zip(names, scores, strict=True)),
        dict(zip(names, weights, strict=True)),
        dict(zip(names, posteriors, strict=True)),
    )


def _occupancy(model: Model, name: str, features: Features, text: str) -> Floats:
    if len(features.values) > _MOST_FRAMES_WITH_TEXT:
        cause = f"posteriors given a text take at most {_MOST_FRAMES_WITH_TEXT // FRAME_RATE} s"
        raise VymovaError(name, cause, "Cut it up, or leave the text out")
    said = [coded for _, coded in WordCoder(model, model.lexicon).pronounce(tokens(text), name)]
    graph = transcript_graph(said, model.aligning_product, -PAUSE_PENALTY)
    scores = np.concatenate(list(score_blocks(model, features)))
    found = forward_backward(graph.automaton(transitions_of(model.units)), scores)
    if found.log_values[0] == -np.inf:
        raise too_short(name, len(scores), len(said))
    return found.occupancy
