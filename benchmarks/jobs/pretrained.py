"""`pretrained` against `default` on voices that training never heard.

Each Ukrainian speaker's model hears the other's isolated words, those among the 30,000 likeliest
forms. AN4 is a free loop over an4.dic, for which `an4_best` has `default`. A speaker's clips adapt
together, or else each clip is heard alone. Times are of whole processes on one core. VYMOVA_SPLIT
names the rows to score: test, unless it is set. AN4 is left out if it has none of them. The first
run downloads the encoder.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from benchmarks import product, tables
from benchmarks.bench import Bench
from benchmarks.corpus import Corpus, Utterance, parse_transcripts
from benchmarks.scoring import interval, score
from benchmarks.timing import Command, run_once
from benchmarks.ukrainian import Clips, Ukrainian, read_entries
from vymova.language.spelling import fold

FORMS = 30_000
RECIPES = ("default", "pretrained")


def run(bench: Bench) -> list[str]:
    task, whole, lexicon = Ukrainian(bench), bench.folder / "all", bench.folder / str(FORMS)
    run_once(task.building(whole))
    known = read_entries(whole).likeliest(FORMS)
    run_once(task.building(lexicon, known))

    rows = []
    for heard, unheard in (task.corpora[::-1], task.corpora):
        words = [each for each in unheard.split(task.split) if each.text in known]
        training = partial(task.training, lexicon=lexicon, corpora=[heard])
        name = f"{heard.folder.name}-to-{unheard.folder.name}"
        rows += _rows(bench, name, RECIPES, training, words, "--lexicon", lexicon, "--isolated")

    an4 = Corpus(bench.data / "an4")
    if sentences := an4.split(task.split):

        def training_an4(model: Path, recipe: str) -> Command:
            return product.train(
                an4, model, "--lexicon", an4.folder / "an4.dic", "--recipe", recipe
            )

        rows += _rows(bench, "an4", RECIPES[1:], training_an4, sentences)
    header = [f"The {task.split} rows", "Words", "Training, seconds"]
    header += ["Word error in percent (95% interval)", "Times real time"]
    return [tables.table([*header, "Word error, each clip alone", "Times real time"], rows)]


def _rows(
    bench: Bench,
    name: str,
    recipes: Sequence[str],
    training: Callable[..., Command],
    utterances: Sequence[Utterance],
    *options: str | Path,
) -> Iterator[list[str]]:
    lists = [
        _listed(bench.folder / f"{name}-{e}.tsv", utterances, e == "pooled")
        for e in ("pooled", "alone")
    ]
    words = sum(len(each.text.split()) for each in utterances)
    for recipe in recipes:
        model = bench.folder / f"{name}-{recipe}"
        seconds = run_once(training(model, recipe=recipe)).seconds
        row = [f"{name}, `{recipe}`", str(words), f"{seconds:.1f}"]
        for clips in lists:
            arguments = ["recognize", model, clips.manifest, *options, "--no-reject", "--jobs", "1"]
            timing = run_once(product.command(f"{clips.name}-{recipe}", bench.folder, *arguments))
            texts = {id: fold(text) for id, text in parse_transcripts(timing.stdout).items()}
            found = score(utterances, texts)
            row.append("{:.1f} ({:.1f}–{:.1f})".format(found.percent, *interval(found)))
            row.append(f"{clips.seconds / timing.seconds:.0f}")
        yield row


def _listed(manifest: Path, utterances: Sequence[Utterance], pooled: bool) -> Clips:
    lines = (f"{e.id}\t{e.audio}\t{e.speaker if pooled else e.id}\n" for e in utterances)
    manifest.write_text("".join(["id\taudio\tspeaker\n", *lines]), "utf-8")
    return Clips(manifest.stem, manifest, utterances)
