"""The one pass that reads a corpus before training, and sets aside what cannot be used."""

from __future__ import annotations

import logging
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import compress

import msgspec
import numpy as np

from vymova.corpus.utterance import Corpus, Utterance
from vymova.errors import Problem, VymovaError, counted
from vymova.features.audio import Sound
from vymova.features.spectrum import BANDS, FRAME_RATE, Spectrum, spectrum
from vymova.features.telephone import TELEPHONE_RATE
from vymova.features.track_front_end import check_width
from vymova.features.tracks import Track
from vymova.features.whisper import Whisper
from vymova.formats.files import PathLike
from vymova.language.entries import Entry
from vymova.language.lexicon import Lexicon, speller
from vymova.language.lexicon_sources import given_lexicon
from vymova.language.spelling import key, tokens
from vymova.parallel import Executor
from vymova.recognition.aligner import check_speech, too_short
from vymova.recognition.inputs import each_sound
from vymova.recognition.stream_names import by_name
from vymova.recognition.track_sources import Streams, TrackSources
from vymova.training import telephone
from vymova.training.encoding import whisper_for
from vymova.training.recipe import Recipe, StreamPlan
from vymova.training.stream_plans import SOUND, stream_plans
from vymova.training.units import fewest_frames

_log = logging.getLogger(__name__)

LONGEST_SECONDS = 120
_WIDE_BAND_RATE = 16000
_TIMES_FOR_WHOLE_WORD = 10
_RARE_SHARE = 0.1
_MOST_NAMED = 20


@dataclass(frozen=True)
class Clip:
    utterance: Utterance
    words: tuple[Entry, ...]
    seconds: float
    recorded_rate: int
    analysed_rate: int
    spectrum: Spectrum
    tracks: Mapping[str, Track]


@dataclass(frozen=True)
class Prepared:
    clips: list[Clip]
    problems: list[Problem]
    rate: int
    recipe: Recipe
    lexicon: Lexicon
    plans: dict[str, StreamPlan]
    whisper: Whisper | None


def _settled(recipe: Recipe, corpus: Corpus, lexicon: PathLike | None) -> Recipe:
    """Where the recipe leaves it open, whole words are the units if nearly all are common."""
    if recipe.whole_words is not None:
        return recipe
    counts = Counter(key(word) for each in corpus.utterances for word in tokens(each.text or ""))
    rare = sum(count < _TIMES_FOR_WHOLE_WORD for count in counts.values())
    whole = lexicon is None and rare <= _RARE_SHARE * len(counts)
    return msgspec.structs.replace(recipe, whole_words=whole)


def _starting_lexicon(path: PathLike | None, language: PathLike | None, recipe: Recipe) -> Lexicon:
    lexicon = given_lexicon(path, speller(language))
    if not recipe.whole_words:
        return lexicon
    for given in filter(None, (path, language and f"The language '{language}'")):
        _log.warning(f"{given} is not used, since the units are whole words.")
    return Lexicon("words")


def prepare(
    corpus: Corpus,
    dictionary: PathLike | None,
    language: PathLike | None,
    recipe: Recipe,
    run: Executor,
    streams: Streams | None = None,
    face_model: PathLike | None = None,
) -> Prepared:
    """Read every recording once; twice only where its rate is not the corpus's."""
    recipe = _settled(recipe, corpus, language if dictionary is None else dictionary)
    lexicon = _starting_lexicon(dictionary, language, recipe)
    plans = stream_plans(recipe, list(by_name(streams, "--stream")), corpus.utterances)
    wanted = {each.source: () for each in plans.values() if each.source and each.source != SOUND}
    sources = TrackSources(wanted, streams, lips_from_video=True, face_model=face_model)
    sources.check_for(corpus.utterances)
    whisper = whisper_for(recipe, plans)

    def read(utterances: list[Utterance], rate: int | None) -> list[Clip | Problem]:
        return list(
            each_sound(
                lambda each, sound: _clip(each, sound, lexicon, recipe, rate, sources),
                utterances,
                run,
                "Reading recordings",
            )
        )

    outcomes = read(list(corpus.utterances), recipe.sample_rate)
    rate = recipe.sample_rate or _usual_rate([each for each in outcomes if isinstance(each, Clip)])
    others = {
        index: each.utterance
        for index, each in enumerate(outcomes)
        if isinstance(each, Clip) and each.analysed_rate != rate
    }
    for index, outcome in zip(others, read(list(others.values()), rate), strict=True):
        outcomes[index] = outcome
    outcomes = _of_full_band(_of_usual_widths(outcomes), rate)
    clips = [each for each in outcomes if isinstance(each, Clip)]
    guessed = Counter(key(word.spelling) for each in clips for word in each.words if word.guessed)
    if guessed:
        names = ", ".join(f"{word} ({count:,})" for word, count in guessed.most_common(_MOST_NAMED))
        more = " 'vymova check' lists all." if len(guessed) > _MOST_NAMED else ""
        count = counted(len(guessed), "word")
        _log.warning(f"{dictionary} lacks {count}, whose phones were guessed: {names}.{more}")
    return Prepared(
        clips,
        [*corpus.problems, *(each for each in outcomes if isinstance(each, Problem))],
        rate,
        recipe,
        lexicon,
        plans,
        whisper,
    )


def check_length(each: Utterance, sound: Sound) -> None:
    if sound.seconds > LONGEST_SECONDS:
        raise VymovaError(
            each.where,
            f"it lasts {sound.seconds:.0f} s, and training takes at most {LONGEST_SECONDS} s",
            "Cut it up, or list its parts in a manifest with 'start' and 'end' columns",
        )


def _clip(
    each: Utterance,
    sound: Sound,
    lexicon: Lexicon,
    recipe: Recipe,
    rate: int | None,
    sources: TrackSources,
) -> Clip:
    words = lexicon.entries_for(tokens(each.text or ""), each.where)
    check_length(each, sound)
    own_rate = min(_WIDE_BAND_RATE, sound.rate // FRAME_RATE * FRAME_RATE)
    heard = spectrum(sound, rate or own_rate)
    check_speech(each.where, heard, len(words))
    if heard.heard_bands < BANDS:
        raise VymovaError(
            each.where,
            f"it was recorded at {sound.rate} Hz, too narrow a band for a {rate} Hz model",
            f"To train on it too, put sample_rate = {own_rate} in a recipe file",
        )
    if (frames := int(np.count_nonzero(~heard.blank))) < fewest_frames(words, recipe):
        raise too_short(each.where, frames, len(words))
    heard = heard if recipe.encoder else replace(heard, sound=None)
    tracks = sources.tracks(each, sound)
    return Clip(each, tuple(words), sound.seconds, sound.rate, rate or own_rate, heard, tracks)


def _of_usual_widths(outcomes: list[Clip | Problem]) -> list[Clip | Problem]:
    """Set aside the clips with a track whose columns are not those of most others."""
    widths: dict[str, Counter[int]] = defaultdict(Counter)
    for each in outcomes:
        for name, track in each.tracks.items() if isinstance(each, Clip) else ():
            widths[name][track.values.shape[1]] += 1

    def checked(each: Clip | Problem) -> Clip | Problem:
        try:
            for name, track in each.tracks.items() if isinstance(each, Clip) else ():
                check_width(track, widths[name].most_common(1)[0][0], "most others")
        except VymovaError as error:
            return error.problem
        return each

    return list(map(checked, outcomes))


def _of_full_band(outcomes: list[Clip | Problem], rate: int) -> list[Clip | Problem]:
    clips = {at: each for at, each in enumerate(outcomes) if isinstance(each, Clip)}
    narrow = telephone.out_of_place([each.spectrum for each in clips.values()], rate)
    cause = f"it has no sound above {TELEPHONE_RATE // 2} Hz, unlike others"
    fix = f"To train on it too, put sample_rate = {TELEPHONE_RATE} in a recipe file"
    aside = {at: Problem(clips[at].utterance.where, cause, fix) for at in compress(clips, narrow)}
    return [aside.get(at, each) for at, each in enumerate(outcomes)]


def _usual_rate(clips: list[Clip]) -> int:
    """The highest rate that at least half of the sound has."""
    seconds: Counter[int] = Counter()
    for clip in clips:
        seconds[clip.analysed_rate] += len(clip.spectrum.values)
    covered = 0
    for rate in sorted(seconds, reverse=True):
        covered += seconds[rate]
        if 2 * covered >= seconds.total():
            return rate
    return _WIDE_BAND_RATE
