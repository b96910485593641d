"""The plain settings and facts that a model keeps beside its arrays."""

from __future__ import annotations

from typing import Literal

import msgspec


class SearchSettings(msgspec.Struct, frozen=True):
    """Costs are in natural logarithms, on the scale of the acoustic scores."""

    word_penalty: float = 10.0
    pause_penalty: float = 5.0
    language_weight: float = 8.0
    """Multiplies the log probabilities of words, pronunciations and grammar choices."""
    transition_weight: float = 3.0
    beam: float = 210.0
    """How far a path may fall behind the best one, beyond the usual cost of starting a word."""

    def scaled(self, share: float) -> SearchSettings:
        """For a search that is to pay only a share of each cost."""
        costs = "word_penalty", "pause_penalty", "language_weight", "transition_weight"
        return msgspec.structs.replace(self, **{key: share * getattr(self, key) for key in costs})


class Reliability(msgspec.Struct, frozen=True):
    """What weights need in order to follow each stream's reliability."""

    usual_contrasts: tuple[float, ...]
    """In training, for each front end that hears sound."""


class TrainingSummary(msgspec.Struct, frozen=True):
    recipe: str
    recordings: int
    seconds: float
    speakers: int
    set_aside: int
    """Recordings that could not be used."""
    log_likelihoods: tuple[float, ...]
    """Per frame, for each pass of Baum-Welch."""
    dev_words: int
    dev_errors: int
    """In a free word loop, with the tuned settings."""
    stages: tuple[str, ...] = ()
    """Those after the monophones that the model has."""
    dropped_stages: tuple[str, ...] = ()
    """Those that were clearly worse on dev."""
    adapted_seconds: float = 0.0
    """Of the sound that `adapt` has fitted the model to since."""
    search: Literal["direct", "levels"] = "direct"
    """The one that recognition uses unless it is told otherwise."""
