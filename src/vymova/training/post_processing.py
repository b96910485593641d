"""Teaching level 2 the mistakes of a model's level 1, for all voices or for one speaker."""

from __future__ import annotations

import os
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import msgspec

from vymova.arrays import count_within, ints
from vymova.corpus.reading import Source, read_corpus
from vymova.corpus.utterance import Utterance
from vymova.features.audio import Sound
from vymova.features.front_end import Features
from vymova.formats.files import PathLike
from vymova.language.inventory import Inventory
from vymova.language.lexicon_sources import with_additions
from vymova.language.spelling import key, tokens
from vymova.levels.distortions import Distortions
from vymova.levels.heard import Heard
from vymova.levels.learning import Lesson, learn
from vymova.parallel import Executor, in_chunks
from vymova.recognition.first_level import FirstLevel
from vymova.recognition.hearing import Listener
from vymova.recognition.inputs import through_corpus
from vymova.recognition.model import Model
from vymova.recognition.scoring import repeatable_blocks
from vymova.recognition.track_sources import Streams
from vymova.recognition.vocabulary import WordCoder
from vymova.training.dev_set import shuffled
from vymova.training.examples import ExampleMaker
from vymova.training.mistakes import SEQUENCES, Recording, blank, learned_from, lessons_of
from vymova.training.preparation import Clip, check_length

_FOLDS = 3
_ENOUGH_SECONDS = 1800.0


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
            lessons += lessons_of(renamed, [inventory.code(each) for each in words])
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
    coder = WordCoder(model, with_additions(model.lexicon, lexicon))
    listener = Listener(model, streams, face_model, rows.utterances)
    listener.sources.check_for(rows.utterances)

    def lessons(each: Utterance, sound: Sound) -> Recording:
        check_length(each, sound)
        words = [coded for _, coded in coder.pronounce(tokens(each.text or ""), each.where)]
        return Recording(
            each.where, lessons_of(_listen(model, level, listener.hear(each, sound)), words)
        )

    where = corpus if isinstance(corpus, str | os.PathLike) else "the corpus"
    learned = learned_from(start, through_corpus(lessons, rows, jobs, "Listening"), where)
    summary = msgspec.structs.replace(model.training, search="levels")
    return replace(model, distortions=learned, training=summary)


def _listen(model: Model, level: FirstLevel, features: Features) -> list[Heard]:
    return [each for each, _ in level.listen(repeatable_blocks(model, features)).nbest(SEQUENCES)]


def _start(model: Model) -> Distortions:
    names = model.unit_names
    return model.distortions or blank("the model", names, names, model.lexicon)
