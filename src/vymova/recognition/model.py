"""A trained model."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import msgspec

from vymova.acoustic.streams import Stream
from vymova.acoustic.voices import VoiceFitter
from vymova.arrays import Doubles, Ints, offsets_of
from vymova.automata.product import Drift, Product
from vymova.automata.unit_table import PAUSE, UnitTable
from vymova.corpus.reading import Source, read_corpus
from vymova.errors import Problem, VymovaError, suggest
from vymova.features.front_ends import FrontEnds
from vymova.features.spectrum import FRAME_RATE, band_centres
from vymova.features.track_front_end import TrackFrontEnd
from vymova.formats.files import PathLike, as_path
from vymova.language.lexicon import Lexicon
from vymova.levels.distortions import Distortions
from vymova.recognition import overrides
from vymova.recognition.aligner import Aligner, in_step
from vymova.recognition.confidence import Calibration
from vymova.recognition.hearing import Listener, Scores
from vymova.recognition.inputs import Audio, open_audio
from vymova.recognition.readout import Readout, read_out
from vymova.recognition.recognizer import Recognizer
from vymova.recognition.settings import Reliability, SearchSettings, TrainingSummary
from vymova.recognition.third_level import Knowledge
from vymova.recognition.track_sources import Streams
from vymova.results import Result
from vymova.search.graph import Units

if TYPE_CHECKING:
    from vymova.language.language_model import LanguageModel


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Get one from `vymova.train` or `vymova.load`. It never changes, so threads can share it."""

    front_ends: FrontEnds
    streams: tuple[Stream, ...]
    units: tuple[UnitTable, ...]
    """For each stream."""
    unit_names: tuple[str, ...]
    lexicon: Lexicon
    search: SearchSettings
    training: TrainingSummary
    drift: Drift = field(default_factory=Drift)
    reliability: Reliability | None = None
    aligning_lag: int | None = None
    """A wider bound for alignments, which must measure lags that recognition need not follow."""
    state_counts: Doubles | None = None
    """In a model that adapts to each voice: the frames that each state had in training."""
    calibration: Calibration = field(default_factory=Calibration)
    distortions: Distortions | None = None
    """The post-processor: how level 1 mishears each phone."""

    @cached_property
    def voice_fitter(self) -> VoiceFitter | None:
        """`None` too where the sound's stream was dropped."""
        if self.state_counts is None or self.front_ends.owner(self.streams[0].dimensions) != 0:
            return None
        return VoiceFitter(self.streams[0], self.pause_columns[0], self.state_counts)

    @cached_property
    def aligning_units(self) -> Units:
        return in_step(self)

    @cached_property
    def product(self) -> Product:
        return Product(self.units, self.drift)

    @cached_property
    def aligning_product(self) -> Product:
        wider = replace(self.drift, lag=self.aligning_lag)
        return self.product if self.aligning_lag is None else Product(self.units, wider)

    @cached_property
    def first_column(self) -> Ints:
        """Offsets of each stream's score columns."""
        return offsets_of([len(each.mixtures) for each in self.streams])

    @cached_property
    def pause_columns(self) -> list[Ints]:
        return [each.columns_of(PAUSE) for each in self.units]

    @property
    def weights(self) -> tuple[float, ...]:
        return tuple(each.weight for each in self.streams)

    def track_of(self, stream: int) -> TrackFrontEnd | None:
        return self.front_ends.track(self.front_ends.owner(self.streams[stream].dimensions))

    def adjusted(
        self,
        *,
        weights: Mapping[str, float] | None = None,
        lag: overrides.Lag | None = None,
        across_units: bool | None = None,
    ) -> Model:
        """A model with other stream weights, or another bound on the lag: states, or "none"."""
        model = self if weights is None else overrides.with_weights(self, weights)
        if lag is not None:
            drift = replace(model.drift, lag=overrides.lag_bound(lag, "--lag"))
            model = replace(model, drift=drift, aligning_lag=None)
        if across_units is not None:
            model = replace(model, drift=replace(model.drift, across=across_units))
        return model

    def with_stream(self, name: str, *, like: str | None = None, weight: float = 1.0) -> Model:
        """A model with one more stream, whose `scores` you give for the states of `like`."""
        return overrides.with_scored_stream(self, name, self._stream_number(like), weight)

    def states(self, stream: str | None = None) -> list[tuple[str, int]]:
        """For each score column of a stream, its unit and its place in that unit, from 0.

        Triphones give a unit several columns for a place. One that a rare unit shares is named for
        the commoner unit.
        """
        table = self.units[self._stream_number(stream)]
        found: dict[int, tuple[str, int]] = {}
        automata = table.separate()
        heard = Counter[str]()
        for entry in self.lexicon.entries.values():
            for said in entry.pronunciations if entry.heard else ():
                heard.update(dict.fromkeys(said.units, entry.heard))
        for unit, name in sorted(enumerate(self.unit_names), key=lambda each: heard[each[1]]):
            for chosen in set(table.choice[:, unit].ravel().tolist()):
                columns = dict.fromkeys(automata[chosen].columns[1:-1, 0].tolist())
                found |= {column: (name, at) for at, column in enumerate(columns)}
        return [found[column] for column in range(table.width)]

    def recognizer(
        self,
        *,
        lexicon: PathLike | None = None,
        lm: LanguageModel | PathLike | None = None,
        grammar: PathLike | None = None,
        isolated: bool = False,
        reject: bool = True,
        beam_factor: float = 1.0,
        weights: Mapping[str, float] | None = None,
        lag: overrides.Lag | None = None,
        face_model: PathLike | None = None,
        units: str = "words",
        scorer: Knowledge | None = None,
        search: str | None = None,
    ) -> Recognizer:
        """A recogniser for any sequence of words, under `lm` or a JSGF `grammar`, or for one word.

        `lexicon`, a dictionary, a word list or a built lexicon, replaces the vocabulary. With
        `reject`, silence and noise give no words, and nor does speech outside a grammar or a small
        `isolated` vocabulary. A `beam_factor` above 1 searches more widely and slowly.

        With `units` "syllables" or "phones", it knows no words and gives phones. A `scorer` chooses
        among the best sentences: a function from words to a log score, an n-gram or a grammar.

        `search` is "direct", or "levels" for a model that has a post-processor.
        """
        model = self.adjusted(weights=weights, lag=lag)
        if units != "words":
            from vymova.recognition.phone_recognizer import PhoneRecognizer

            of_words = {"--lm": lm, "--grammar": grammar, "--isolated": isolated, "scorer": scorer}
            of_words["--search"] = search
            return PhoneRecognizer(model, units, lexicon, beam_factor, face_model, of_words)
        return Recognizer(
            model,
            scorer=scorer,
            search=search or self.training.search,
            lexicon=lexicon,
            lm=lm,
            grammar=grammar,
            isolated=isolated,
            reject=reject,
            beam_factor=beam_factor,
            face_model=face_model,
        )

    def align(
        self,
        audio: Audio,
        text: str,
        sample_rate: int | None = None,
        *,
        lexicon: PathLike | None = None,
        streams: Streams | None = None,
        scores: Scores | None = None,
        face_model: PathLike | None = None,
    ) -> Result:
        """The times of the words of `text` in a file, or in samples at `sample_rate`.

        `lexicon` adds pronunciations to the model's, and comes before them.
        """
        aligner = Aligner(self, lexicon, streams, face_model)
        return aligner.align(*open_audio(audio, sample_rate), text, scores)

    def align_all(
        self,
        corpus: Source,
        *,
        split: str | None = None,
        lexicon: PathLike | None = None,
        streams: Streams | None = None,
        face_model: PathLike | None = None,
        jobs: int | None = None,
    ) -> Iterator[Result | Problem]:
        """An alignment for each utterance of `corpus`, or what was wrong with it."""
        rows = read_corpus(corpus, split=split)
        return Aligner(self, lexicon, streams, face_model, rows).align_all(rows, jobs)

    def read_out(
        self,
        audio: Audio,
        sample_rate: int | None = None,
        *,
        text: str | None = None,
        streams: Streams | None = None,
        scores: Scores | None = None,
        face_model: PathLike | None = None,
    ) -> Readout:
        """Each stream's features, scores, weights and posteriors, frame by frame."""
        utterance, sound = open_audio(audio, sample_rate)
        features = Listener(self, streams, face_model).hear(utterance, sound, scores)
        return read_out(self, sound.name, features, text)

    def save(self, folder: PathLike) -> None:
        """Write the model to a new or empty folder, or over another model."""
        from vymova.recognition.storage import save

        save(self, as_path(folder))

    def info(self) -> dict[str, Any]:
        """What `vymova info` shows, as plain values."""
        return {
            "sample_rate": self.front_ends.sound.rate,
            "unit_kind": self.lexicon.kind,
            "units": list(self.unit_names[1:]),
            "words": len(self.lexicon),
            "language": self.lexicon.language.name if self.lexicon.language else None,
            "streams": [self._stream_info(index) for index in range(len(self.streams))],
            "lag": overrides.NO_BOUND if self.drift.lag is None else self.drift.lag,
            "aligning_lag": self.aligning_lag,
            "across_units": self.drift.across,
            "reliability": self.reliability is not None,
            "search": msgspec.to_builtins(self.search),
            "distortions": self.distortions.info() if self.distortions else None,
            "training": msgspec.to_builtins(self.training),
        }

    def _stream_info(self, index: int) -> dict[str, Any]:
        stream, front_ends = self.streams[index], self.front_ends
        facts: dict[str, Any] = {
            "name": stream.name,
            "features": len(stream.dimensions),
            "states": len(stream.mixtures),
            "gaussians": len(stream.mixtures.weights),
            "network": stream.network is not None,
            "weight": stream.weight,
        }
        if track := self.track_of(index):
            facts |= {"source": track.source, "usual_lag_ms": track.offset * 1000 // FRAME_RATE}
        elif (owner := front_ends.owner(stream.dimensions)) > 0:
            band, centres = front_ends.bands[owner - 1], band_centres(front_ends.sound.rate)
            facts["hertz"] = [round(centres[band.first]), round(centres[band.stop - 1])]
        elif owner == 0 and (encoder := front_ends.sound.encoder):
            facts["encoder_layers"] = encoder.whisper.layers
        return facts

    def _stream_number(self, name: str | None) -> int:
        names = [each.name for each in self.streams]
        if name is not None and name not in names:
            raise VymovaError(name, "the model has no such stream", suggest(str(name), names))
        return 0 if name is None else names.index(name)

    def __repr__(self) -> str:
        count, rate = len(self.unit_names) - 1, self.front_ends.sound.rate
        return f"<vymova.Model of {count} {self.lexicon.kind} at {rate} Hz>"
