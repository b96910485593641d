"""Word errors of several systems in several noises: on the test split, and by cross-validation.

Cross-validation has four folds over train and dev. Where there are many speakers, each is in one
fold. Training tunes on a part of its own folds, so no scored recording helps to tune.
"""

import functools
import sys
import zlib
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from threadpoolctl import threadpool_limits

import vymova
from benchmarks.corpus import Corpus, Transcripts, Utterance
from benchmarks.noises import Condition, Samples, mixed
from benchmarks.scoring import Score, score

RECIPES = Path(__file__).with_name("recipes")
FOLDS = 4
TEST, CROSS_VALIDATION = "test", "cross-validation"

Scores = dict[str, dict[Condition, Score]]  # by the name of a system


@dataclass(frozen=True)
class System:
    recipe: str  # built in, or the name of a file in recipes/
    lips: bool = False
    weights: Mapping[str, float] | None = None


@dataclass(frozen=True)
class Trial:
    corpus: Corpus
    systems: Mapping[str, System]
    conditions: Sequence[Condition] = (Condition(),)
    lexicon: Path | None = None
    grammar: Path | None = None
    babble: Samples = field(default_factory=lambda: np.empty(0))


def run(trial: Trial) -> dict[str, Scores]:
    rounds = [None, *range(FOLDS)]
    with ProcessPoolExecutor() as pool:
        test, *folds = pool.map(functools.partial(_round, trial), rounds)
    pooled = {key: {k: v for each in folds for k, v in each[key].items()} for key in test}

    def scores(said: list[Utterance], heard: dict[Any, Transcripts]) -> Scores:
        return {
            name: {each: score(said, heard[name, each]) for each in trial.conditions}
            for name in trial.systems
        }

    return {
        TEST: scores(trial.corpus.split("test"), test),
        CROSS_VALIDATION: scores(_train_and_dev(trial.corpus), pooled),
    }


def _round(trial: Trial, fold: int | None) -> dict[tuple[str, Condition], Transcripts]:
    source: Any = trial.corpus.manifest
    scored = trial.corpus.split("test")
    if fold is not None:
        rows = _train_and_dev(trial.corpus)
        speakers = sorted({each.speaker for each in rows})
        folds = [
            speakers.index(each.speaker) if len(speakers) >= FOLDS else zlib.crc32(each.id.encode())
            for each in rows
        ]
        scored = [each for each, own in zip(rows, folds, strict=True) if own % FOLDS == fold]
        source = [
            vymova.Utterance(e.id, e.audio, e.text, e.speaker) for e in rows if e not in scored
        ]
    lips = dict(np.load(trial.corpus.folder / "lips.npz")) if _needs_lips(trial) else {}

    @functools.cache
    def model(recipe: str, with_lips: bool) -> vymova.Model:
        print(f"{trial.corpus.folder.name}, {recipe}, fold {fold}: training", file=sys.stderr)
        file = RECIPES / f"{recipe}.toml"
        streams = {"lips": lips} if with_lips else None
        chosen = file if file.exists() else recipe
        return vymova.train(source, recipe=chosen, lexicon=trial.lexicon, streams=streams, jobs=1)

    recognizers = {
        name: model(each.recipe, each.lips).recognizer(
            grammar=trial.grammar, reject=False, weights=each.weights
        )
        for name, each in trial.systems.items()
    }
    heard: dict[tuple[str, Condition], Transcripts] = {}
    with threadpool_limits(1):
        for each in scored:
            clean, rate = soundfile.read(each.audio)
            for condition in trial.conditions:
                samples = mixed(clean, each.id, condition, trial.babble)
                for name, system in trial.systems.items():
                    streams = {"lips": lips[each.id]} if system.lips else None
                    result = recognizers[name].recognize(samples, rate, streams=streams)
                    heard.setdefault((name, condition), {})[each.id] = result.text
    return heard


def _needs_lips(trial: Trial) -> bool:
    return any(each.lips for each in trial.systems.values())


def _train_and_dev(corpus: Corpus) -> list[Utterance]:
    return corpus.split("train") + corpus.split("dev")
