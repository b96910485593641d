"""Word errors, and how sure a difference between two systems is.

An utterance's errors are the edit distance between its words and the reference's, ignoring case.
An utterance with no hypothesis counts as wholly deleted. The paired bootstrap draws utterances
with replacement, the same ones for both systems. It treats utterances as independent, so it
leaves out the further doubt that comes from having few speakers.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from benchmarks.corpus import Transcripts, Utterance

RESAMPLES = 10_000
SEED = 0


@dataclass(frozen=True)
class Score:
    errors: NDArray[np.int64]  # per utterance
    words: NDArray[np.int64]  # per utterance, in the reference

    @property
    def percent(self) -> float:
        return float(100 * self.errors.sum() / self.words.sum())


def score(references: Sequence[Utterance], hypotheses: Transcripts) -> Score:
    said = [utterance.text.casefold().split() for utterance in references]
    heard = [hypotheses.get(utterance.id, "").casefold().split() for utterance in references]
    errors = [Levenshtein.distance(*pair) for pair in zip(said, heard, strict=True)]
    return Score(np.array(errors), np.array([len(words) for words in said]))


def combined(scores: Sequence[Score]) -> Score:
    """The same utterances under several conditions, so that the bootstrap draws them together."""
    return Score(*np.sum([(each.errors, each.words) for each in scores], axis=0))


def interval(found: Score) -> tuple[float, float]:
    """The 95% interval of the word error, in percent."""
    return _ratio_interval(found.errors, found.words)


def difference_interval(first: Score, second: Score) -> tuple[float, float]:
    """The 95% interval of the first's word error minus the second's, in percentage points."""
    return _ratio_interval(first.errors - second.errors, first.words)


def _ratio_interval(errors: NDArray[np.int64], words: NDArray[np.int64]) -> tuple[float, float]:
    draws = np.random.default_rng(SEED).integers(len(words), size=(RESAMPLES, len(words)))
    percents = 100 * errors[draws].sum(axis=1) / words[draws].sum(axis=1)
    low, high = np.percentile(percents, [2.5, 97.5])
    return float(low), float(high)
