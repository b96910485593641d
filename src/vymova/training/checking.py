"""What training would make of a corpus, without training."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass

from vymova.corpus.reading import Source, read_corpus
from vymova.errors import Problem
from vymova.formats.files import PathLike
from vymova.language.entries import Entry, UnitKind
from vymova.language.spelling import fold, key, tokens
from vymova.parallel import workers
from vymova.recognition.track_sources import Streams
from vymova.training.preparation import prepare
from vymova.training.recipe import find_recipe
from vymova.training.units import unit_names

_RARE = 2


@dataclass(frozen=True)
class CorpusReport:
    """The counts are of the recordings that can be used."""

    recordings: int
    seconds: float
    speakers: int
    splits: dict[str, int]
    sample_rates: dict[int, int]
    words: int
    distinct_words: int
    unit_kind: UnitKind
    units: tuple[str, ...]
    rare_units: dict[str, str]
    """Units that are said only once or twice, often by a slip, each with such a word."""
    unknown_words: dict[str, int]
    """Words with no pronunciation, or only a guessed one, and their counts, commonest first."""
    problems: tuple[Problem, ...]
    streams: dict[str, int]
    """For each track, how many recordings have it."""


def check(
    corpus: Source,
    *,
    split: str | None = None,
    lexicon: PathLike | None = None,
    language: PathLike | None = None,
    recipe: PathLike = "default",
    encoder: PathLike | None = None,
    streams: Streams | None = None,
    face_model: PathLike | None = None,
    jobs: int | None = None,
) -> CorpusReport:
    """Read every recording and transcript of `split`, or of all splits, as training would."""
    plan = find_recipe(recipe, encoder)
    rows = read_corpus(corpus, split=split)
    with workers(jobs) as run:
        prepared = prepare(rows, lexicon, language, plan, run, streams, face_model)
    clips, known = prepared.clips, prepared.lexicon
    typed = (word for each in rows.utterances for word in tokens(each.text or ""))
    unknown = Counter(
        key(word) for word in typed if not (found := known.look_up(word)) or found.guessed
    )
    words = [word for each in clips for word in each.words]
    return CorpusReport(
        recordings=len(clips),
        seconds=round(sum(each.seconds for each in clips), 2),
        speakers=len({each.utterance.speaker for each in clips}),
        splits=Counter(each.utterance.split for each in clips if each.utterance.split),
        sample_rates=Counter(each.recorded_rate for each in clips),
        words=len(words),
        distinct_words=len({fold(word.spelling) for word in words}),
        unit_kind=known.kind,
        units=unit_names(words)[1:],
        rare_units={} if known.kind == "words" else _rare_units(words),
        unknown_words=dict(unknown.most_common()),
        problems=tuple(prepared.problems),
        streams=Counter(name for each in clips for name in each.tracks),
    )


def _rare_units(words: list[Entry]) -> dict[str, str]:
    spoken_in = defaultdict(list)
    for word in words:
        for unit in {unit for each in word.pronunciations for unit in each.units}:
            spoken_in[unit].append(word.spelling)
    return {unit: each[0] for unit, each in sorted(spoken_in.items()) if len(each) <= _RARE}
