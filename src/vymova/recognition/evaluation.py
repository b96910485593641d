"""Word error rates."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein

from vymova.corpus.reading import Source, read_corpus
from vymova.errors import Problem
from vymova.language.spelling import key, tokens
from vymova.recognition.model import Model
from vymova.recognition.recognizer import Recognizer
from vymova.recognition.track_sources import Streams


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

    @property
    def errors(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def word_error_rate(self) -> float:
        """Errors for each word of the transcripts, as a fraction."""
        return self.errors / max(self.words, 1)


def evaluate(
    recognizer: Recognizer | Model,
    corpus: Source,
    *,
    split: str | None = None,
    streams: Streams | None = None,
    jobs: int | None = None,
) -> Evaluation:
    """Compare what is recognised with the transcripts, ignoring case and punctuation.

    Where the corpus has splits, `split` defaults to `test`. A model searches a free word loop.
    """
    if isinstance(recognizer, Model):
        recognizer = recognizer.recognizer()
    rows = read_corpus(corpus, split=split, default_split="test")
    texts = {each.id: each.text or "" for each in rows.utterances}
    is_pause = recognizer.model.lexicon.is_pause
    total: Counter[str] = Counter()
    problems = list(rows.problems)
    outcomes = (
        recognizer.recognize_all(rows.utterances, streams=streams, jobs=jobs) if texts else ()
    )
    for outcome in outcomes:
        if isinstance(outcome, Problem):
            problems.append(outcome)
            continue
        said = [key(word) for word in tokens(texts[outcome.id]) if not is_pause(word)]
        edits = Levenshtein.editops(said, [key(word.word) for word in outcome.words])
        total.update(edit.tag for edit in edits)
        total.update(utterances=1, correct=int(not edits), words=len(said))
    return Evaluation(
        utterances=total["utterances"],
        correct_utterances=total["correct"],
        words=total["words"],
        substitutions=total["replace"],
        deletions=total["delete"],
        insertions=total["insert"],
        problems=tuple(problems),
    )
