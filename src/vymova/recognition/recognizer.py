"""Recordings to words."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from vymova.corpus.reading import PathLike, Source, read_corpus
from vymova.errors import Problem, VymovaError
from vymova.features.audio import Sound
from vymova.formats.files import as_path
from vymova.language.word_automaton import or_silence
from vymova.recognition import vocabulary
from vymova.recognition.decoding import (
    decode,
    hear,
    pruning_for,
    score_blocks,
    search_graph,
    timed_word,
)
from vymova.recognition.inputs import Audio, open_audio, through_corpus
from vymova.results import Alternative, Result

if TYPE_CHECKING:
    from vymova.recognition.model import Model

_LATTICE_BEAM = 60.0
_POSTERIOR_SCALE = 1 / 12


class Recognizer:
    """A model and what may be said. Get one from `Model.recognizer`; threads can share it."""

    def __init__(
        self,
        model: Model,
        *,
        lexicon: PathLike | None,
        grammar: PathLike | None,
        isolated: bool,
        reject: bool,
    ) -> None:
        if grammar is not None and isolated:
            raise VymovaError(grammar, "a grammar and 'isolated' exclude each other", "Give one")
        if grammar is not None:
            known = vocabulary.with_additions(model, lexicon)
            words = vocabulary.grammar_vocabulary(model, known, as_path(grammar))
        else:
            known = model.lexicon if lexicon is None else vocabulary.given_lexicon(model, lexicon)
            words = vocabulary.free_vocabulary(model, known, lexicon or "the model", isolated)
        automaton = or_silence(words.automaton) if reject else words.automaton
        self.model = model
        self._spellings = words.spellings
        self._graph = search_graph(model.units, model.search, automaton, words.pronunciations)
        # The beam was tuned in a loop, where a path that lost its way can take another word.
        beam = model.search.beam * (1 if grammar is None and not isolated else 2)
        self._pruning = pruning_for(self._graph, beam, _LATTICE_BEAM)

    def recognize(self, audio: Audio, sample_rate: int | None = None, *, nbest: int = 1) -> Result:
        """The words in a file, or in samples (or samples × channels) at `sample_rate`.

        The result lists up to `nbest` distinct texts as its alternatives.
        """
        _check_nbest(nbest)
        return self._recognize_sound(*open_audio(audio, sample_rate), nbest)

    def recognize_all(
        self, inputs: Source, *, split: str | None = None, nbest: int = 1, jobs: int | None = None
    ) -> Iterator[Result | Problem]:
        """A result for each recording of some corpora or files, or what was wrong with it."""
        _check_nbest(nbest)
        corpus = read_corpus(inputs, split=split, transcribed=False)
        return through_corpus(
            lambda each, sound: self._recognize_sound(each.id, sound, nbest),
            corpus,
            jobs,
            "Recognising",
        )

    def _recognize_sound(self, name: str, sound: Sound, nbest: int) -> Result:
        model = self.model
        features = hear(model, sound)
        if features.blank.all():
            return Result(name, "", 0.0, (), (Alternative("", 0.0),), sound.start, sound.end)
        lattice = decode(self._graph, self._pruning, lambda: score_blocks(model, features), nbest)
        if lattice is None:
            raise VymovaError(
                sound.name,
                f"{sound.seconds:.2f} s is too short for anything that may be said",
                "Check that the recording is whole",
            )
        spans = lattice.best_words()
        confidences = [round(each, 4) for each in lattice.confidences(spans, _POSTERIOR_SCALE)]
        words = tuple(
            timed_word(self._spellings[span.label], span, confidence, model.unit_names, sound)
            for span, confidence in zip(spans, confidences, strict=True)
        )
        text = " ".join(each.word for each in words)
        scores = {text: lattice.score}
        for labels, value in lattice.best_sentences(nbest) if nbest > 1 else ():
            scores.setdefault(" ".join(self._spellings[label] for label in labels), value)
        alternatives = tuple(Alternative(each, round(scores[each], 3)) for each in scores)[:nbest]
        least = min(confidences, default=0.0)
        return Result(name, text, least, words, alternatives, sound.start, sound.end)


def _check_nbest(nbest: int) -> None:
    if nbest < 1:
        raise VymovaError(f"nbest={nbest}", "there would be no result", "Give 1 or more")
