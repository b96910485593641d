"""Recordings to phones, by level 1 alone."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from vymova.automata.unit_table import PAUSE
from vymova.errors import VymovaError, suggest
from vymova.features.audio import Sound
from vymova.features.front_end import Features
from vymova.formats.files import PathLike
from vymova.levels.heard import Heard
from vymova.recognition.decoding import seconds
from vymova.recognition.first_level import FirstLevel, SmallUnits
from vymova.recognition.recognizer import Recognizer, check_beam_factor
from vymova.recognition.searches import Blocks
from vymova.results import Alternative, Phone, Result, Word, WordArc, WordLattice

if TYPE_CHECKING:
    from vymova.recognition.model import Model

_UNITS = "words", "syllables", "phones"


class PhoneRecognizer(Recognizer):
    """Its results have a word for each phone."""

    def __init__(
        self,
        model: Model,
        units: str,
        lexicon: PathLike | None,
        beam_factor: float,
        face_model: PathLike | None,
        of_words: Mapping[str, object],
    ) -> None:
        """`of_words` has the options that only a search of words can take."""
        if units not in _UNITS:
            raise VymovaError(
                f"units={units!r}", "there are no such units", suggest(str(units), _UNITS)
            )
        if units == "phones":
            of_words = {**of_words, "--lexicon": lexicon}
        for name in (name for name, given in of_words.items() if given not in (None, False)):
            raise VymovaError(f"--units {units} and {name}", "these exclude each other", "Give one")
        check_beam_factor(beam_factor)
        self.model, self.lexicon, self.units = model, model.lexicon, units
        self._face_model = face_model
        searched: SmallUnits = "phones" if units == "phones" else "syllables"
        self._level = FirstLevel(model, searched, lexicon=lexicon, beam_factor=beam_factor)

    def _result(
        self, name: str, features: Features, blocks: Blocks, sound: Sound, nbest: int, lattice: bool
    ) -> Result | None:
        stretch, names = self._level.listen(blocks, nbest), self.model.unit_names
        if not (ranking := stretch.nbest(nbest)):
            return None
        alternatives = []
        for heard, score in ranking:
            phones = _phones(heard, names, sound)
            text = " ".join(each.phone for each in phones)
            alternatives.append(Alternative(text, round(score, 3), phones))
        shares = stretch.confidences(best := ranking[0][0])[best.phones != PAUSE].round(4).tolist()
        words = tuple(
            Word(each.phone, each.start, each.end, share, (each,))
            for each, share in zip(alternatives[0].phones or (), shares, strict=True)
        )
        graph = _lattice(stretch.lattice(), names, sound) if lattice else None
        text, least = alternatives[0].text, min(shares, default=0.0)
        return Result(name, text, least, words, tuple(alternatives), sound.start, sound.end, graph)


def _phones(heard: Heard, names: Sequence[str], sound: Sound) -> tuple[Phone, ...]:
    times = [seconds(each, sound) for each in heard.times.tolist()]
    return tuple(
        Phone(
            names[heard.phones[at]], times[at], times[at + 1], score=round(heard.fits.item(at), 3)
        )
        for at in np.flatnonzero(heard.phones != PAUSE).tolist()
    )


def _lattice(heard: Heard, names: Sequence[str], sound: Sound) -> WordLattice:
    arcs = (
        WordArc(source, target, None if phone == PAUSE else names[phone], round(loss, 3))
        for source, target, phone, loss in zip(
            *(e.tolist() for e in (heard.sources, heard.targets, heard.phones, heard.losses)),
            strict=True,
        )
    )
    return WordLattice(tuple(seconds(each, sound) for each in heard.times.tolist()), tuple(arcs))
