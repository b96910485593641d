"""A corpus to a folder of alignments, with a given model or one trained on that corpus."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import replace

from vymova.corpus.reading import Source, read_corpus
from vymova.errors import Problem, VymovaError, suggest
from vymova.formats.files import PathLike, as_path
from vymova.language.pack import find_language
from vymova.parallel import workers
from vymova.recognition.alignment_files import AlignmentFolder, AlignmentReport
from vymova.recognition.model import Model
from vymova.recognition.overrides import Lag
from vymova.recognition.track_sources import Streams
from vymova.results import Result

_FORMATS = ("textgrid", "ctm", "jsonl")


def align(
    corpus: Source,
    out: PathLike,
    *,
    model: Model | None = None,
    split: str | None = None,
    lexicon: PathLike | None = None,
    language: PathLike | None = None,
    format: str = "textgrid",
    streams: Streams | None = None,
    weights: Mapping[str, float] | None = None,
    lag: Lag | None = None,
    face_model: PathLike | None = None,
    jobs: int | None = None,
) -> AlignmentReport:
    """Write `out/ID.TextGrid`, `.ctm` or `.jsonl` for each utterance of `split`, or of all splits.

    With no `model`, one is first trained on those same utterances. A file that this function did
    not write, or that was edited since, is never replaced.
    """
    if format not in _FORMATS:
        raise VymovaError(format, "there is no such format", suggest(format, _FORMATS))
    folder = AlignmentFolder(as_path(out), format)

    def aligned(by: Model, source: Source, more: PathLike | None) -> Iterator[Result | Problem]:
        return by.adjusted(weights=weights, lag=lag).align_all(
            source, split=split, lexicon=more, streams=streams, face_model=face_model, jobs=jobs
        )

    if model is not None:
        if language is not None:
            model = _with_language(model, language)
        return folder.write(aligned(model, corpus, lexicon))

    from vymova.training.preparation import prepare
    from vymova.training.recipe import find_recipe
    from vymova.training.trainer import train_prepared

    rows = read_corpus(corpus, split=split)
    with workers(jobs) as run:
        recipe = find_recipe("default")
        prepared = prepare(rows, lexicon, language, recipe, run, streams, face_model)
        if not prepared.clips:
            return folder.write(prepared.problems)
        model = train_prepared(corpus, prepared, None, run)
    usable = [each.utterance for each in prepared.clips]
    return folder.write(itertools.chain(prepared.problems, aligned(model, usable, None)))


def _with_language(model: Model, code: PathLike) -> Model:
    language, names = find_language(code), model.unit_names[1:]
    if model.lexicon.kind != "phones" or 2 * len(set(names) - set(language.phones)) > len(names):
        cause = f"the model was not trained on the phones of {language.name}"
        raise VymovaError(f"--language {code}", cause, "Leave it out, or train with it")
    return replace(model, lexicon=replace(model.lexicon, language=language))
