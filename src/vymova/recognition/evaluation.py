"""Word error rates."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein

from vymova.corpus.reading import Source, read_corpus
from vymova.corpus.utterance import Utterance
from vymova.errors import Problem
from vymova.features.audio import Sound
from vymova.language.spelling import key, tokens
from vymova.recognition.inputs import through_corpus
from vymova.recognition.recognizer import Recognizer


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
    recognizer: Recognizer, corpus: Source, *, split: str | None = None, jobs: int | None = None
) -> Evaluation:
    """Compare what is recognised with the transcripts, ignoring case and punctuation.

    Where the corpus has splits, `split` defaults to `test`.
    """

    def compare(each: Utterance, sound: Sound) -> Counter[str]:
        said = [key(word) for word in tokens(each.text or "") if not recognizer.is_pause(word)]
        heard = [key(word.word) for word in recognizer.recognize_sound(each.id, sound).words]
        edits = Counter(edit.tag for edit in Levenshtein.editops(said, heard))
        return edits + Counter(utterances=1, correct=int(not edits), words=len(said))

    rows = read_corpus(corpus, split=split, default_split="test")
    total: Counter[str] = Counter()
    problems = []
    for outcome in through_corpus(compare, rows, jobs, "Recognising"):
        if isinstance(outcome, Problem):
            problems.append(outcome)
        else:
            total += outcome
    return Evaluation(
        utterances=total["utterances"],
        correct_utterances=total["correct"],
        words=total["words"],
        substitutions=total["replace"],
        deletions=total["delete"],
        insertions=total["insert"],
        problems=tuple(problems),
    )
