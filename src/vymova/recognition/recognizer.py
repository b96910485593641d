"""Recordings to words."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from vymova.corpus.reading import Source, read_corpus
from vymova.corpus.utterance import Utterance
from vymova.errors import Problem, VymovaError
from vymova.features.audio import Sound
from vymova.features.front_end import Features
from vymova.formats.files import PathLike, as_path
from vymova.language.lexicon_sources import given_lexicon, with_additions
from vymova.language.word_automaton import or_silence
from vymova.recognition.decoding import LARGE_VOCABULARY, timed_word
from vymova.recognition.hearing import Listener, Scores
from vymova.recognition.inputs import Audio, open_audio, through_corpus
from vymova.recognition.judge import Judge
from vymova.recognition.scoring import repeatable_blocks
from vymova.recognition.searches import AcrossUnits, Blocks, Found, StreamByStream, WithinUnits
from vymova.recognition.third_level import Interpreted, Knowledge, interpreter_of, meaning_of
from vymova.recognition.track_sources import Streams
from vymova.recognition.vocabulary import Speaker
from vymova.recognition.word_lattices import word_lattice
from vymova.results import Alternative, Result, WordArc, WordLattice

if TYPE_CHECKING:
    from vymova.language.grammar import Grammar
    from vymova.language.language_model import LanguageModel
    from vymova.recognition.model import Model

_NARROWEST, _WIDEST = 0.1, 100


class Recognizer:
    """A model and what may be said. Get one from `Model.recognizer`; threads can share it."""

    units = "words"
    _grammar: Grammar | None = None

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
    ) -> None:
        given = {"--lm": lm is not None, "--grammar": grammar is not None, "--isolated": isolated}
        if len(both := [name for name in given if given[name]]) > 1:
            raise VymovaError(" and ".join(both), "these exclude each other", "Give one")
        check_beam_factor(beam_factor)
        if grammar is not None:
            speaker = Speaker(model, with_additions(model.lexicon, lexicon))
            words = speaker.grammar_vocabulary(as_path(grammar))
        else:
            where = "the model's vocabulary" if lexicon is None else as_path(lexicon)
            speaker = Speaker(model, given_lexicon(lexicon, model.lexicon), where)
            words = (
                speaker.free_vocabulary(isolated) if lm is None else speaker.ngram_vocabulary(lm)
            )
        automaton = or_silence(words.automaton) if reject else words.automaton
        self.model = model
        self.lexicon = speaker.lexicon
        self._spelling = words.spelling
        self._face_model = face_model
        loop = grammar is None and not isolated
        few = sum(len(each.words) for each in words.pronunciations) < LARGE_VOCABULARY
        closed = grammar is not None or (isolated and few)
        self._judge = Judge(model, loop, reject, reject and closed)
        tuned = words.settings(model.search, free=loop, isolated=isolated)
        free = isolated and model.drift.lag is None and len(model.streams) > 1
        search = StreamByStream if free else AcrossUnits if model.product.across else WithinUnits
        self._search: Callable[[Blocks, int], Found | None] = search(
            replace(model, search=tuned), automaton, words.pronunciations, tuned.beam, beam_factor
        )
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
        _check_nbest(nbest)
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
        _check_nbest(nbest)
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
        words = tuple(
            timed_word(self._spelling(each.label), each, confidence, model.unit_names, sound)
            for each, confidence in zip(found.words, confidences, strict=True)
        )
        scores: dict[str, float] = {}
        for labels, value in found.ranking:
            scores.setdefault(" ".join(map(self._spelling, labels)), value)
        alternatives = tuple(Alternative(each, round(scores[each], 3)) for each in scores)[:nbest]
        least = min(confidences, default=0.0)
        graph = word_lattice(found.lattice, self._spelling, sound) if lattice else None
        return Result(name, next(iter(scores)), least, words, alternatives, *span, graph)


def check_beam_factor(beam_factor: float) -> None:
    if not _NARROWEST <= beam_factor <= _WIDEST:
        fix = f"Give a number from {_NARROWEST} to {_WIDEST}"
        raise VymovaError(f"beam_factor={beam_factor}", "it is out of range", fix)


def _check_nbest(nbest: int) -> None:
    if nbest < 1:
        raise VymovaError(f"nbest={nbest}", "there would be no result", "Give 1 or more")
