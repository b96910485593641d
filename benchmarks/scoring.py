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


def difference_interval(first: Score, second: Score) -> tuple[float, float]:
    """The 95% interval of the first's word error minus the second's, in percentage points."""
    count = len(first.words)
    draws = np.random.default_rng(SEED).integers(count, size=(RESAMPLES, count))
    extra_errors = (first.errors - second.errors)[draws].sum(axis=1)
    low, high = np.percentile(100 * extra_errors / first.words[draws].sum(axis=1), [2.5, 97.5])
    return float(low), float(high)
