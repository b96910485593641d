"""Level 2 by itself: another recogniser's phones to words."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from vymova.errors import Problem, VymovaError, suggest
from vymova.features.spectrum import FRAME_RATE
from vymova.formats.files import PathLike, as_path
from vymova.formats.phone_files import read_phones
from vymova.language.lexicon import Lexicon
from vymova.levels.candidates import Said
from vymova.levels.distortions import FIT, LOG_DURATION, Distortions
from vymova.levels.heard import Heard
from vymova.levels.matcher import USUAL
from vymova.levels.second_level import Writer, phone_matcher, word_matcher
from vymova.progress import track
from vymova.recognition.foreign_phones import check_durations, heard_from, with_usable_scores
from vymova.recognition.recognizer import check_beam_factor, check_nbest
from vymova.recognition.third_level import meaning_of
from vymova.recognition.vocabulary import Vocabulary, chosen_vocabulary
from vymova.results import Alternative, Phone, Result, Word

if TYPE_CHECKING:
    from vymova.language.language_model import LanguageModel

_UNITS = "words", "phones"
_SPARE = 4  # candidates for each text asked for, as several may be written alike
_TOO_FEW = "Check that the file is whole"


@dataclass(frozen=True, eq=False)
class PostProcessor:
    """Get one from `vymova.train_post_processor` or `vymova.load_post_processor`."""

    distortions: Distortions
    lexicon: Lexicon

    @property
    def unit_names(self) -> tuple[str, ...]:
        return self.distortions.hidden

    def decoder(
        self,
        *,
        lexicon: PathLike | None = None,
        lm: LanguageModel | PathLike | None = None,
        grammar: PathLike | None = None,
        isolated: bool = False,
        units: str = "words",
        beam_factor: float = 1.0,
    ) -> PhoneDecoder:
        """The options are those of `Model.recognizer`.

        With `units` "phones" it gives the phones that were likely said, and knows of the lexicon
        only which phones follow one another inside its words.
        """
        if units not in _UNITS:
            fix = suggest(str(units), _UNITS)
            raise VymovaError(f"units={units!r}", "there are no such units", fix)
        if units == "phones" and (lm is not None or grammar is not None or isolated):
            where = "--units phones and --lm, --grammar or --isolated"
            raise VymovaError(where, "these exclude each other", "Give one")
        check_beam_factor(beam_factor)
        found = chosen_vocabulary(self, lexicon, lm, grammar, isolated)
        return PhoneDecoder(self.distortions, *found, units == "phones", beam_factor)

    def save(self, folder: PathLike) -> None:
        """Write it to a new or empty folder, or over another post-processor."""
        from vymova.recognition.post_processor_folder import save

        save(self, as_path(folder))

    def info(self) -> dict[str, Any]:
        """What `vymova info` shows, as plain values."""
        return {
            "unit_kind": self.lexicon.kind,
            "units": list(self.unit_names[1:]),
            "heard_units": list(self.distortions.observed[1:]),
            "words": len(self.lexicon),
            "distortions": self.distortions.info(),
        }

    def __repr__(self) -> str:
        return f"<vymova.PostProcessor of {len(self.distortions.models)} models>"


class PhoneDecoder:
    """A post-processor and what may be said. Threads can share it."""

    def __init__(
        self,
        distortions: Distortions,
        lexicon: Lexicon,
        words: Vocabulary,
        gives_phones: bool,
        width: float,
    ) -> None:
        build = phone_matcher if gives_phones else word_matcher
        self._matcher = build(distortions, words.automaton, words.pronunciations)
        self._limits = USUAL.widened(width)
        self._names, self._words, self._gives_phones = distortions.hidden, words, gives_phones
        self._numbers = {name: number for number, name in enumerate(distortions.observed)}
        self._writer = Writer(lexicon, self._names, words.spelling, words.pronunciations)
        self._durations, self._fits = distortions.usual(LOG_DURATION), distortions.usual(FIT)

    def decode_all(self, phones: PathLike, *, nbest: int = 1) -> Iterator[Result | Problem]:
        """A result for each recording in a CTM or JSON Lines file, or what was wrong with it."""
        check_nbest(nbest)
        path = as_path(phones)
        recordings = with_usable_scores(path, read_phones(path), self._fits)

        def attempt(name: str) -> Result | Problem:
            try:
                heard = heard_from(path, recordings[name], self._numbers)
                check_durations(f"{path}, '{name}'", heard, self._durations)
            except VymovaError as error:
                return error.problem
            return self._result(name, heard, nbest) or Problem(
                f"{path}, '{name}'", "it has too few phones for anything that may be said", _TOO_FEW
            )

        return track(map(attempt, recordings), "Decoding", len(recordings))

    def _result(self, name: str, heard: Heard, nbest: int) -> Result | None:
        limits = self._limits
        if self._gives_phones and nbest > 1:  # paths that stay apart multiply quickly
            limits = limits._replace(apart=True, most_tokens=min(10 * nbest, limits.most_tokens))
        if (matches := self._matcher.matches(heard, limits)) is None:
            return None
        count = nbest if self._gives_phones or nbest == 1 else _SPARE * nbest
        candidates = matches.best(count, by_phones=self._gives_phones)
        scores: dict[str, float] = {}
        for each in candidates:
            text = " ".join(word.word for said in each.words for word in self._written(said))
            scores.setdefault(text, round(each.score, 3))
        best = candidates[0].words
        shares = matches.lattice.confidences([each.node_span for each in best], 1.0)
        words = tuple(
            replace(word, confidence=None if self._gives_phones else round(share, 4))
            for said, share in zip(best, shares, strict=True)
            for word in self._written(said)
        )
        grammar = self._words.grammar
        return Result(
            name,
            next(iter(scores)),
            None if self._gives_phones else round(min(shares, default=0.0), 4),
            words,
            tuple(Alternative(*each) for each in scores.items())[:nbest],
            0.0,
            heard.times.item(-1) / FRAME_RATE,
            meaning=meaning_of(grammar, [each.word for each in words]) if grammar else None,
        )

    def _written(self, said: Said) -> list[Word]:
        """A word, or a word for each of its phones."""
        phones = tuple(
            Phone(self._names[each.label], each.start / FRAME_RATE, each.stop / FRAME_RATE)
            for each in said.span.parts
        )
        if self._gives_phones:
            return [Word(each.phone, each.start, each.end, None, (each,)) for each in phones]
        text, new = self._writer.word(said)
        return [Word(text, phones[0].start, phones[-1].end, None, phones, new)]
