"""Recordings on their way in: one at a time from Python, or a whole corpus on all cores."""

from __future__ import annotations

import contextlib
import math
import os
from collections.abc import Callable, Iterator, Sequence
from numbers import Real
from pathlib import Path
from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from vymova.arrays import Array
from vymova.corpus.utterance import Corpus, Utterance
from vymova.errors import Problem, VymovaError
from vymova.features.audio import Sound, read_sound, sound_from_array
from vymova.formats.files import PathLike, as_path
from vymova.parallel import Executor, in_chunks, workers
from vymova.progress import track

Audio: TypeAlias = PathLike | ArrayLike
Output = TypeVar("Output")


def open_audio(audio: Audio, sample_rate: int | None) -> tuple[Utterance, Sound]:
    """From a path or from samples."""
    if isinstance(audio, str | os.PathLike):
        path = as_path(audio)
        return Utterance(path.stem, path), read_sound(path)
    samples = _real_numbers(audio)
    if sample_rate is None:
        raise VymovaError("the array", "its sample rate is not known", "Pass sample_rate")
    if not isinstance(sample_rate, Real) or not math.isfinite(sample_rate):
        raise VymovaError(repr(sample_rate), "this is not a sample rate", "Pass a number of Hz")
    return Utterance("array", Path()), sound_from_array(samples, sample_rate)


def _real_numbers(audio: ArrayLike) -> Array:
    with contextlib.suppress(ValueError):  # rows of different lengths
        if (samples := np.asarray(audio)).dtype.kind in "iuf":
            return samples
    raise VymovaError(
        f"the {type(audio).__name__} given as audio",
        "it is not an array of samples",
        "Pass a file's path, or samples and then their rate",
    )


def sound_of(each: Utterance) -> Sound:
    return read_sound(each.audio, each.start, each.end, name=each.where)


def each_sound(
    work: Callable[[Utterance, Sound], Output],
    utterances: Sequence[Utterance],
    run: Executor,
    description: str,
    read: Callable[[Utterance], Sound] = sound_of,
) -> Iterator[Output | Problem]:
    """`work` on each utterance, in order. One that fails gives its problem instead."""

    def attempt(each: Utterance) -> Output | Problem:
        try:
            return work(each, read(each))
        except VymovaError as error:
            return error.problem

    return track(in_chunks(run, attempt, utterances), description, len(utterances))


def through_corpus(
    work: Callable[[Utterance, Sound], Output],
    corpus: Corpus,
    jobs: int | None,
    description: str,
    read: Callable[[Utterance], Sound] = sound_of,
) -> Iterator[Output | Problem]:
    """The corpus's own problems, then `each_sound`."""
    yield from corpus.problems
    with workers(jobs) as run:
        yield from each_sound(work, corpus.utterances, run, description, read)
