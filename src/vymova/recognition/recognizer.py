"""Recordings to words."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from vymova.corpus.reading import Source, read_corpus
from vymova.corpus.utterance import Utterance
from vymova.errors import Problem, VymovaError, suggest
from vymova.features.audio import Sound
from vymova.features.front_end import Features
from vymova.formats.files import PathLike
from vymova.language.word_automaton import or_silence
from vymova.recognition.decoding import LARGE_VOCABULARY, timed_word
from vymova.recognition.hearing import Listener, Scores
from vymova.recognition.inputs import Audio, open_audio, through_corpus
from vymova.recognition.judge import Judge
from vymova.recognition.scoring import repeatable_blocks, score_blocks
from vymova.recognition.searches import AcrossUnits, Blocks, Found, StreamByStream, WithinUnits
from vymova.recognition.third_level import Interpreted, Knowledge, interpreter_of, meaning_of
from vymova.recognition.track_sources import Streams
from vymova.recognition.vocabulary import chosen_vocabulary
from vymova.recognition.word_lattices import word_lattice
from vymova.results import Alternative, Result, Word, WordArc, WordLattice

if TYPE_CHECKING:
    from vymova.language.grammar import Grammar
    from vymova.language.language_model import LanguageModel
    from vymova.recognition.model import Model
    from vymova.recognition.through_levels import ThroughLevels

_NARROWEST, _WIDEST = 0.1, 100
_SEARCHES = "direct", "levels"


class Recognizer:
    """A model and what may be said. Get one from `Model.recognizer`; threads can share it."""

    units = "words"
    _grammar: Grammar | None = None
    _levels: ThroughLevels | None = None

    def __init__(
        self,
        model: Model,
        *,
        lexicon: PathLike | None,
        lm: LanguageModel | PathLike | None,
        grammar: PathLike | None,
        isolated: bool,
        reject: bool,
        beam_factor: float,
        face_model: PathLike | None,
        scorer: Knowledge | None,
        search: str,
    ) -> None:
        check_beam_factor(beam_factor)
        if search not in _SEARCHES:
            fix = suggest(str(search), _SEARCHES)
            raise VymovaError(f"search={search!r}", "there is no such search", fix)
        self.lexicon, words = chosen_vocabulary(model, lexicon, lm, grammar, isolated)
        self.model = model
        self._spelling = words.spelling
        self._face_model = face_model
        loop = grammar is None and not isolated
        few = sum(len(each.words) for each in words.pronunciations) < LARGE_VOCABULARY
        closed = grammar is not None or (isolated and few)
        # Through an encoder, a new voice may fit the pause better than its own words.
        may_be_empty = reject and not (closed and model.front_ends.sound.encoder)
        automaton = or_silence(words.automaton) if may_be_empty else words.automaton
        self._judge = Judge(model, loop, reject, reject and closed)
        tuned = words.settings(model.search, free=loop, isolated=isolated)
        free = isolated and model.drift.lag is None and len(model.streams) > 1
        direct = StreamByStream if free else AcrossUnits if model.product.across else WithinUnits
        searched, said = replace(model, search=tuned), words.pronunciations
        self._search: Callable[[Blocks, int], Found | None]
        directly = partial(direct, searched, automaton, said, tuned.beam, beam_factor)
        if search == "levels":
            from vymova.recognition.through_levels import ThroughLevels

            known = self.lexicon if grammar is None else model.lexicon
            self._search = self._levels = ThroughLevels(
                searched, known, automaton, said, words.spelling, beam_factor, directly
            )
        else:
            self._search = directly()
        self._grammar = words.grammar
        if scorer is not None:
            interpreter = interpreter_of(scorer, tuned.language_weight)
            self._search = Interpreted(self._search, interpreter, model, words)
            self._grammar = words.grammar or interpreter.grammar

    def recognize(
        self,
        audio: Audio,
        sample_rate: int | None = None,
        *,
        nbest: int = 1,
        lattice: bool = False,
        streams: Streams | None = None,
        scores: Scores | None = None,
    ) -> Result:
        """The words in a file, or in samples (or samples × channels) at `sample_rate`.

        The result lists up to `nbest` distinct texts as its alternatives, and with `lattice` has
        the graph of its words' rivals. `streams` gives tracks by name. `scores` gives frames ×
        states of log scores, which replace a stream's own.
        """
        check_nbest(nbest)
        listener = Listener(self.model, streams, self._face_model)
        return self._recognize(listener, *open_audio(audio, sample_rate), nbest, lattice, scores)

    def recognize_all(
        self,
        inputs: Source,
        *,
        split: str | None = None,
        nbest: int = 1,
        lattice: bool = False,
        streams: Streams | None = None,
        jobs: int | None = None,
    ) -> Iterator[Result | Problem]:
        """A result for each recording of some corpora or files, or what was wrong with it.

        A model that adapts to voices pools the recordings that have one speaker.
        """
        check_nbest(nbest)
        corpus = read_corpus(inputs, split=split, transcribed=False)
        listener = Listener(self.model, streams, self._face_model, corpus.utterances)
        listener.sources.check_for(corpus.utterances)
        return through_corpus(
            lambda each, sound: self._recognize(listener, each, sound, nbest, lattice),
            corpus,
            jobs,
            "Recognising",
            listener.read,
        )

    def follow(self, audio: Audio, sample_rate: int | None = None) -> Iterator[Word]:
        """Each word as soon as levels 1 and 2 have settled it. Needs `search="levels"`.

        The whole recording is read first. Nothing is rescored or rejected.
        """
        if (levels := self._levels) is None:
            raise VymovaError("follow", "it works through the levels", 'Pass search="levels"')
        if self._search is not levels:
            cause = "a scorer needs whole sentences"
            raise VymovaError("follow", cause, "Leave out the scorer, or call recognize")
        utterance, sound = open_audio(audio, sample_rate)
        features = Listener(self.model, None, self._face_model).hear(utterance, sound)
        return levels.follow(score_blocks(self.model, features), sound)

    def _recognize(
        self,
        listener: Listener,
        utterance: Utterance,
        sound: Sound,
        nbest: int,
        lattice: bool,
        given: Scores | None = None,
    ) -> Result:
        features, name = listener.hear(utterance, sound, given), utterance.id
        result: Result | None
        if features.blank.all():
            span = sound.start, sound.end
            empty = WordLattice(span, (WordArc(0, 1, None, 0.0),)) if lattice else None
            result = Result(name, "", 0.0, (), (Alternative("", 0.0),), *span, empty)
        else:
            blocks = repeatable_blocks(self.model, features)
            result = self._result(name, features, blocks, sound, nbest, lattice)
        if result is None:
            raise VymovaError(
                sound.name,
                f"{sound.seconds:.2f} s is too short for anything that may be said",
                "Check that the recording is whole",
            )
        if self._grammar is None:
            return result
        return replace(result, meaning=meaning_of(self._grammar, [e.word for e in result.words]))

    def _result(
        self, name: str, features: Features, blocks: Blocks, sound: Sound, nbest: int, lattice: bool
    ) -> Result | None:
        if (found := self._search(blocks, nbest)) is None:
            return None
        model, span = self.model, (sound.start, sound.end)
        confidences = self._judge.confidences(found, blocks, features)
        if confidences is None:  # what was nearly heard stays among the alternatives
            nothing = (), found.ranking[0][1]
            found, confidences = replace(found, words=[], ranking=[nothing, *found.ranking]), []
        spelling = found.spelling(self._spelling)
        new = {label for label, each in found.spelled.items() if each.is_new}
        words = tuple(
            timed_word(
                spelling(each.label), each, confidence, model.unit_names, sound, each.label in new
            )
            for each, confidence in zip(found.words, confidences, strict=True)
        )
        scores: dict[str, float] = {}
        for labels, value in found.ranking:
            scores.setdefault(" ".join(map(spelling, labels)), value)
        alternatives = tuple(Alternative(each, round(scores[each], 3)) for each in scores)[:nbest]
        least = min(confidences, default=0.0)
        graph = word_lattice(found.lattice, spelling, sound) if lattice else None
        return Result(name, next(iter(scores)), least, words, alternatives, *span, graph)


def check_beam_factor(beam_factor: float) -> None:
    if not _NARROWEST <= beam_factor <= _WIDEST:
        fix = f"Give a number from {_NARROWEST} to {_WIDEST}"
        raise VymovaError(f"beam_factor={beam_factor}", "it is out of range", fix)


def check_nbest(nbest: int) -> None:
    if nbest < 1:
        raise VymovaError(f"nbest={nbest}", "there would be no result", "Give 1 or more")
