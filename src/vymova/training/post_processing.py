"""Teaching level 2 the mistakes of a model's level 1, of one speaker, or of another recogniser."""

from __future__ import annotations

import logging
import os
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

import msgspec

from vymova.arrays import count_within, ints
from vymova.corpus.reading import Source, read_corpus
from vymova.corpus.utterance import Utterance
from vymova.errors import Problem, VymovaError, counted
from vymova.features.audio import Sound
from vymova.features.front_end import Features
from vymova.formats.files import PathLike, as_path
from vymova.formats.phone_files import read_phones, read_texts
from vymova.language.entries import PAUSE_NAME
from vymova.language.inventory import Inventory
from vymova.language.lexicon import Lexicon, speller
from vymova.language.lexicon_sources import given_lexicon, with_additions
from vymova.language.pronunciations import Coded
from vymova.language.spelling import key, tokens
from vymova.levels.distortions import MOST_PHONES, Distortions
from vymova.levels.heard import Heard
from vymova.levels.learning import Lesson, learn, untrained
from vymova.parallel import Executor, in_chunks
from vymova.recognition.first_level import FirstLevel
from vymova.recognition.foreign_phones import heard_from, is_pause
from vymova.recognition.hearing import Listener
from vymova.recognition.inputs import through_corpus
from vymova.recognition.model import Model
from vymova.recognition.post_processor import PostProcessor
from vymova.recognition.scoring import repeatable_blocks
from vymova.recognition.track_sources import Streams
from vymova.recognition.vocabulary import Speaker
from vymova.training.dev_set import shuffled
from vymova.training.examples import ExampleMaker
from vymova.training.preparation import Clip, check_length

_log = logging.getLogger(__name__)

_FOLDS = 3
_ENOUGH_SECONDS = 1800.0
_SEQUENCES = 6  # of each recording, which share its weight
_MOST_PHONES_HEARD = 3000


def with_fold_mistakes(
    model: Model, clips: Sequence[Clip], train: Callable[[list[Clip]], Model], run: Executor
) -> Model:
    """Each fold is heard by a model that `train` makes without it, so the mistakes are real."""
    start, inventory = _start(model), Inventory(model.unit_names, model.lexicon)
    texts = (" ".join(key(word.spelling) for word in each.words) for each in clips)
    folds = [zlib.crc32(each.encode(errors="replace")) % _FOLDS for each in texts]
    if len(set(folds)) == 1:
        folds = [at % _FOLDS for at in range(len(clips))]
    order = shuffled(clips)
    order = order[: count_within([clips[at].seconds for at in order], _ENOUGH_SECONDS)]
    lessons: list[Lesson] = []
    for fold in sorted({folds[at] for at in order}):
        others = [each for each, own in zip(clips, folds, strict=True) if own != fold]
        other = train(others) if others else model
        level = FirstLevel(other, lexicon=other.lexicon, doubtful=True)
        numbers = ints([model.unit_names.index(each) for each in other.unit_names])
        maker = ExampleMaker(other.front_ends, inventory, run)
        held = maker.dev_features(other, [clips[e] for e in order if folds[e] == fold], noisy=False)
        heard = in_chunks(run, partial(_listen, other, level), [each for _, each in held])
        for (words, _), sequences in zip(held, heard, strict=True):
            renamed = [each._replace(phones=numbers[each.phones]) for each in sequences]
            lessons += _lessons(renamed, [inventory.code(each) for each in words])
    return replace(model, distortions=learn(start, lessons))


def add_post_processor(
    model: Model,
    corpus: Source,
    *,
    split: str | None = None,
    lexicon: PathLike | None = None,
    streams: Streams | None = None,
    face_model: PathLike | None = None,
    jobs: int | None = None,
) -> Model:
    """A copy of `model` that knows how it mishears `corpus`, on which it was not trained.

    Where the corpus has splits, `split` defaults to `train`. Give the `lexicon` that you will
    recognise with. Recordings that cannot be used are named in warnings on the `vymova` logger.
    """
    start, level = _start(model), FirstLevel(model, lexicon=lexicon, doubtful=True)
    rows = read_corpus(corpus, split=split, default_split="train")
    speaker = Speaker(model, with_additions(model.lexicon, lexicon))
    listener = Listener(model, streams, face_model, rows.utterances)
    listener.sources.check_for(rows.utterances)

    def lessons(each: Utterance, sound: Sound) -> list[Lesson]:
        check_length(each, sound)
        words = [coded for _, coded in speaker.pronounce(tokens(each.text or ""), each.where)]
        return _lessons(_listen(model, level, listener.hear(each, sound)), words)

    where = corpus if isinstance(corpus, str | os.PathLike) else "the corpus"
    usable = _usable(through_corpus(lessons, rows, jobs, "Listening"), where)
    summary = msgspec.structs.replace(model.training, search="levels")
    return replace(model, distortions=learn(start, usable), training=summary)


def train_post_processor(
    phones: PathLike,
    texts: PathLike,
    *,
    lexicon: PathLike | None = None,
    language: PathLike | None = None,
) -> PostProcessor:
    """Learn a recogniser's mistakes from its `phones`, in CTM or JSON Lines, and the true `texts`.

    `texts` is a table with `id` and `text`, or has an id and its words on each line. Words are
    pronounced as in `train`, and the recogniser's phones need not have the same names.
    """
    path, words = as_path(phones), given_lexicon(lexicon, speller(language))
    recordings = read_phones(path)
    typed = {"_".join(name.split()): e for name, e in read_texts(as_path(texts)).items()}
    said = {name: typed.get("_".join(name.split())) for name in recordings}
    spoken = (word for each in said.values() if each for word in tokens(each[0]))
    words = words.with_words(spoken)
    hidden = _phones_of(words)
    names = {e.name for lists in recordings.values() for each in lists for e in each.phones}
    names = {each for each in names if each in hidden or not is_pause(each)}
    if 2 * len(names & hidden) > len(names):  # then it may also give those that it has not yet
        names |= hidden
    if not (names and hidden):
        cause = f"no recording has both phones here and words in {as_path(texts)}"
        raise VymovaError(path, cause, "Check that the ids are the same")
    start = _blank(path, (PAUSE_NAME, *sorted(hidden)), (PAUSE_NAME, *sorted(names)), words)
    speaker = Speaker(PostProcessor(start, words), words)
    numbers = {name: number for number, name in enumerate(start.observed)}

    def lessons(name: str) -> list[Lesson] | Problem:
        if (text := said[name]) is None:
            return Problem(str(texts), f"it has no text for '{name}'", "Add a line with that id")
        try:
            heard = [heard_from(path, [each], numbers) for each in recordings[name][:_SEQUENCES]]
            found = speaker.pronounce(tokens(text[0]), f"{texts}, line {text[1]}")
        except VymovaError as error:
            return error.problem
        if len(heard[0].phones) > _MOST_PHONES_HEARD:
            cause = f"it has over {_MOST_PHONES_HEARD:,} phones"
            return Problem(f"{path}, '{name}'", cause, "Cut it into sentences")
        return _lessons(heard, [coded for _, coded in found])

    return PostProcessor(learn(start, _usable(map(lessons, recordings), path)), words)


def _listen(model: Model, level: FirstLevel, features: Features) -> list[Heard]:
    return [each for each, _ in level.listen(repeatable_blocks(model, features)).nbest(_SEQUENCES)]


def _lessons(sequences: Sequence[Heard], words: Sequence[Sequence[Coded]]) -> list[Lesson]:
    return [Lesson(each, words, 1 / len(sequences)) for each in sequences if all(words)]


def _usable(outcomes: Iterable[list[Lesson] | Problem], where: object) -> list[Lesson]:
    lessons, failed = [], 0
    for each in outcomes:
        if isinstance(each, Problem):
            _log.warning(f"Set aside: {each}")
            failed += 1
        else:
            lessons += each
    if not lessons:
        cause = f"there is nothing to learn from ({counted(failed, 'recording')} set aside)"
        raise VymovaError(where, cause, "Mend the problems above")
    return lessons


def _start(model: Model) -> Distortions:
    names = model.unit_names
    return model.distortions or _blank("the model", names, names, model.lexicon)


def _blank(
    where: object, hidden: Sequence[str], observed: Sequence[str], lexicon: Lexicon
) -> Distortions:
    if (most := max(len(hidden), len(observed))) > MOST_PHONES:
        cause = f"there are {most:,} different phones, and a post-processor takes {MOST_PHONES}"
        raise VymovaError(where, cause, "Use phones or letters, without marks of place or tone")
    return untrained(hidden, observed, lexicon.language.unstressed if lexicon.language else {})


def _phones_of(lexicon: Lexicon) -> set[str]:
    entries = lexicon.entries.values()
    found = {unit for each in entries for said in each.pronunciations for unit in said.units}
    return found.union(*(each.phones for each in (lexicon.forms, lexicon.language) if each))
