"""A corpus to a folder of alignments, with a given model or one trained on that corpus."""

from __future__ import annotations

import itertools

from vymova.corpus.reading import PathLike, Source, read_corpus
from vymova.formats.files import as_path
from vymova.parallel import workers
from vymova.recognition.alignment_files import AlignmentFolder, AlignmentReport
from vymova.recognition.model import Model


def align(
    corpus: Source,
    out: PathLike,
    *,
    model: Model | None = None,
    split: str | None = None,
    lexicon: PathLike | None = None,
    format: str = "textgrid",
    jobs: int | None = None,
) -> AlignmentReport:
    """Write `out/ID.TextGrid`, `.ctm` or `.jsonl` for each utterance of `split`, or of all splits.

    With no `model`, one is first trained on those same utterances. A file that this function did
    not write, or that was edited since, is never replaced.
    """
    folder = AlignmentFolder(as_path(out), format)
    if model is not None:
        return folder.write(model.align_all(corpus, split=split, lexicon=lexicon, jobs=jobs))

    from vymova.training.preparation import prepare, starting_lexicon
    from vymova.training.recipe import find_recipe
    from vymova.training.trainer import train_prepared

    recipe = find_recipe("default")
    known = starting_lexicon(lexicon, recipe)
    with workers(jobs) as run:
        prepared = prepare(read_corpus(corpus, split=split), known, recipe, run)
        if not prepared.clips:
            return folder.write(prepared.problems)
        model = train_prepared(corpus, prepared, None, known, recipe, run)
    aligned = model.align_all([each.utterance for each in prepared.clips], jobs=jobs)
    return folder.write(itertools.chain(prepared.problems, aligned))
