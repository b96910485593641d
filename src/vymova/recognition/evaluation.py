"""What is recognised, held against the transcripts."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from vymova.corpus.reading import Source, read_corpus
from vymova.errors import Problem, VymovaError
from vymova.language.lexicon import Lexicon
from vymova.language.spelling import key, tokens
from vymova.recognition.edits import count_errors, paired
from vymova.recognition.model import Model
from vymova.recognition.rates import ErrorRate, calibration_error, error_rate
from vymova.recognition.recognizer import Recognizer
from vymova.recognition.track_sources import Streams
from vymova.results import Result

_MOST_CONFUSIONS = 100

_Pairs = list[tuple[str | None, str | None]]
_Count = tuple[int, int]


@dataclass(frozen=True)
class Confusion:
    said: str | None
    """`None` for an insertion."""
    heard: str | None
    """`None` for a deletion."""
    count: int


@dataclass(frozen=True)
class SpeakerErrors:
    speaker: str | None
    utterances: int
    word_error: ErrorRate


@dataclass(frozen=True)
class Evaluation:
    utterances: int
    correct_utterances: int
    words: int
    substitutions: int
    deletions: int
    insertions: int
    problems: tuple[Problem, ...]
    """Recordings that could not be recognised. They are in none of the counts."""
    empty_utterances: int
    """Those that gave no words, as a rejected one does."""
    word_error: ErrorRate
    letter_error: ErrorRate
    """Spaces are not letters."""
    phone_error: ErrorRate | None
    """For a model of phones, over the recordings whose words all have pronunciations."""
    nbest: int
    top_error: ErrorRate | None
    """The word error of each recording's best text among `nbest`, if that is above 1."""
    calibration_error: float | None
    """How far the confidences are from the share of words that are right."""
    speakers: tuple[SpeakerErrors, ...]
    """By name. Empty if the corpus names none."""
    confusions: tuple[Confusion, ...]
    """The commonest first."""

    @property
    def errors(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def word_error_rate(self) -> float:
        """Errors for each word of the transcripts, as a fraction."""
        return self.errors / max(self.words, 1)


class _Scored(NamedTuple):
    speaker: str | None
    pairs: _Pairs
    confidences: list[tuple[float, bool]]
    words: _Count
    letters: _Count
    phones: _Count | None
    top: _Count


def evaluate(
    recognizer: Recognizer | Model,
    corpus: Source,
    *,
    split: str | None = None,
    nbest: int = 1,
    streams: Streams | None = None,
    jobs: int | None = None,
) -> Evaluation:
    """Compare what is recognised with the transcripts, ignoring case and punctuation.

    Where the corpus has splits, `split` defaults to `test`. A model searches a free word loop.
    """
    if isinstance(recognizer, Model):
        recognizer = recognizer.recognizer()
    if recognizer.units != "words":
        cause = "this recogniser gives no words to compare with the transcripts"
        fix = "Evaluate one of words, whose phone error is counted too"
        raise VymovaError(f"units={recognizer.units!r}", cause, fix)
    rows = read_corpus(corpus, split=split, default_split="test")
    by_id = {each.id: each for each in rows.utterances}
    model = recognizer.model
    lexicon = recognizer.lexicon if model.lexicon.kind == "phones" else None
    scored, problems = [], list(rows.problems)
    outcomes = (
        recognizer.recognize_all(rows.utterances, nbest=nbest, streams=streams, jobs=jobs)
        if by_id
        else ()
    )
    for outcome in outcomes:
        if isinstance(outcome, Problem):
            problems.append(outcome)
            continue
        row = by_id[outcome.id]
        typed = [word for word in tokens(row.text or "") if not model.lexicon.is_pause(word)]
        scored.append(_score(row.speaker, typed, outcome, lexicon))
    return _summary(scored, tuple(problems), nbest)


def _score(
    speaker: str | None, typed: list[str], result: Result, lexicon: Lexicon | None
) -> _Scored:
    said, heard = [key(word) for word in typed], [key(each.word) for each in result.words]
    pairs = paired(said, heard)
    errors = sum(first != second for first, second in pairs)
    right = (first == second for first, second in pairs if second is not None)
    rivals = ([key(word) for word in each.text.split()] for each in result.alternatives[1:])
    letters = "".join(said)
    return _Scored(
        speaker,
        pairs,
        list(zip((each.confidence or 0.0 for each in result.words), right, strict=True)),
        words=(errors, len(said)),
        letters=(count_errors(letters, "".join(heard)), len(letters)),
        phones=None if lexicon is None else _phone_errors(typed, pairs, result, lexicon),
        top=(min([errors, *(count_errors(said, each) for each in rivals)]), len(said)),
    )


def _phone_errors(
    typed: list[str], pairs: _Pairs, result: Result, lexicon: Lexicon
) -> _Count | None:
    """Each word counts as said in the way that is nearest to the word heard in its place."""
    heard = [[each.phone for each in word.phones] for word in result.words]
    next_typed, next_heard = iter(typed), iter(heard)
    said: list[str] = []
    for first, second in pairs:
        phones = [] if second is None else next(next_heard)
        if first is not None:
            if (entry := lexicon.look_up(next(next_typed))) is None:
                return None
            ways = [(Levenshtein.distance(e.units, phones), e.units) for e in entry.pronunciations]
            said += min(ways, default=(0, ()))[1]
    return count_errors(said, [phone for each in heard for phone in each]), len(said)


def _summary(scored: Sequence[_Scored], problems: tuple[Problem, ...], nbest: int) -> Evaluation:
    wrong = Counter(pair for each in scored for pair in each.pairs if pair[0] != pair[1])
    confusions = sorted(
        (Confusion(*pair, count) for pair, count in wrong.items()),
        key=lambda each: (-each.count, each.said or "", each.heard or ""),
    )
    by_speaker: dict[str | None, list[_Count]] = defaultdict(list)
    for each in sorted(scored, key=lambda each: each.speaker or ""):
        by_speaker[each.speaker].append(each.words)
    phones = [each.phones for each in scored if each.phones]
    words = error_rate([each.words for each in scored])
    deletions = sum(each.count for each in confusions if each.heard is None)
    insertions = sum(each.count for each in confusions if each.said is None)
    return Evaluation(
        utterances=len(scored),
        correct_utterances=sum(each.words[0] == 0 for each in scored),
        words=words.total,
        substitutions=words.errors - deletions - insertions,
        deletions=deletions,
        insertions=insertions,
        problems=problems,
        empty_utterances=sum(not each.confidences for each in scored),
        word_error=words,
        letter_error=error_rate([each.letters for each in scored]),
        phone_error=error_rate(phones) if phones else None,
        nbest=nbest,
        top_error=error_rate([each.top for each in scored]) if nbest > 1 else None,
        calibration_error=calibration_error([word for each in scored for word in each.confidences]),
        speakers=tuple(
            SpeakerErrors(name, len(own), error_rate(own))
            for name, own in by_speaker.items()
            if any(by_speaker)
        ),
        confusions=tuple(confusions[:_MOST_CONFUSIONS]),
    )
