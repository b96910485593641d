"""Ukrainian with up to three million word forms, against Kaldi's monophones on isolated words.

Both train on the same rows, and have the same pronunciations and word weights. A smaller lexicon
has the likeliest forms of the whole. Times are of whole processes, from their start.

vymova's building starts from spellings and running text. Kaldi's starts from its transducers as
text, which are written untimed, and ends with the decoding graph. Both decode WAV files, features
included. Kaldi removes each speaker's mean over all their clips, while vymova's monophones hear
each clip alone. Kaldi has no stand-in for a phone that its training lacked.
"""

import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import vymova
from benchmarks import product, tables
from benchmarks.bench import Bench
from benchmarks.corpus import Corpus, Utterance, parse_transcripts
from benchmarks.peers.kaldi import inputs, install
from benchmarks.peers.kaldi.isolated import Decoded, IsolatedWords, Outcome
from benchmarks.scoring import Score, interval
from benchmarks.timing import Arguments, Command, Timing, measure, run_once
from benchmarks.ukrainian import (
    LISTED,
    Clips,
    Ukrainian,
    best_of,
    parse_lists,
    read_entries,
    search_errors,
)
from vymova.language.spelling import fold

SIZES = (30_000, 300_000)  # beside the whole
RECIPES = ("monophone", "default")  # the first is Kaldi's kind of model
NEW_WORDS = ("вимовник", "кавозварювач", "котопес", "хмаромір", "словограйчик")
LISTS = ("--nbest", str(LISTED))
WIDE = ("--beam-factor", "4")

_MISSES = {1: "not first", LISTED: f"not in the top {LISTED}"}
_ERRORS = ("Word error in percent (95% interval)", f"In the best of {LISTED}")
_SPEED = ("Times real time", "Peak MB")

Heard = Mapping[tuple[int, str], Decoded]  # by number of forms and system


@dataclass(frozen=True)
class Size:
    """One lexicon, and what it took to build."""

    folder: Path
    forms: int
    building: Timing
    known: Sequence[Utterance]  # the isolated words that it has
    kaldi: Outcome


def run(bench: Bench) -> list[str]:
    task = Ukrainian(bench)
    words, sentences = task.clips("words"), task.clips("sentences")
    sizes, trainings, reused = _build(bench, task, words)
    whole, trigram = sizes[-1], bench.folder / "trigram"
    upkeep = {"a trigram from uk-text": run_once(task.trigram(trigram))}
    upkeep |= _opening_and_adding(whole.folder)

    models = [bench.folder / recipe for recipe in RECIPES]
    for model in models:
        training = task.training(model, whole.folder, model.name, task.corpora)
        [trainings[f"vymova, training `{model.name}`"]] = measure(training)
    heard = _isolated_words(task, words, models, sizes)

    earlier = f" Kaldi's results for {', '.join(reused)} are from an earlier run." * bool(reused)
    return [
        f"The {task.split} rows: {len(words.utterances)} isolated words ({words.seconds:.0f} s)"
        f" and {len(sentences.utterances)} sentences ({sentences.seconds:.0f} s).{earlier}",
        _building_table(sizes),
        tables.times(upkeep | trainings),
        _word_table(words, sizes, heard),
        _speed_ratios(sizes, heard),
        _error_differences(words, sizes, heard),
        _whole_lexicon(task, models, whole, trigram),
        _speakers_left_out(task, whole, trigram),
    ]


def _build(
    bench: Bench, task: Ukrainian, words: Clips
) -> tuple[list[Size], dict[str, Timing], list[str]]:
    """The lexicons from the smallest up, Kaldi's training, and which of its steps were kept."""
    whole = bench.folder / "all"
    [whole_building] = measure(task.building(whole))
    every = read_entries(whole)

    train, built = task.rows("train"), vymova.open_lexicon(whole)
    spoken = sorted({word for each in train for word in each.text.split()})
    for_training = {word: built.pronounce(word) for word in spoken}
    phones = inputs.phones_of(for_training, every.pronunciations)
    kaldi = IsolatedWords(install.programs(bench), bench.folder / "kaldi", phones)
    training = kaldi.train(train, for_training)

    sizes = []
    for count in (*SIZES, None):
        folder, building, entries = whole, whole_building, every
        if count:
            folder = bench.folder / str(count)
            [building] = measure(task.building(folder, every.likeliest(count)))
            entries = read_entries(folder)
        listed, weights = entries.pronunciations, entries.log_probabilities
        outcome = kaldi.recognize(folder.name, listed, weights, words.utterances, LISTED)
        known = [each for each in words.utterances if each.text in listed]
        sizes.append(Size(folder, len(listed), building, known, outcome))
    return sizes, {"Kaldi, training monophones": training}, kaldi.reused


def _opening_and_adding(lexicon: Path) -> dict[str, Timing]:
    folder, copy = lexicon.parent, lexicon.with_name("edited")
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(lexicon, copy)
    program = "import sys, vymova; assert 'мова' in vymova.open_lexicon(sys.argv[1])"
    [opening] = measure(Command("vymova-open", [sys.executable, "-c", program, copy], folder))
    adds = [run_once(product.command("add", folder, "lexicon", "add", copy, x)) for x in NEW_WORDS]
    return {
        "opening the whole lexicon, and finding a word": opening,
        "adding a word": replace(adds[-1], runs=[each.seconds for each in adds]),
    }


def _isolated_words(
    task: Ukrainian, words: Clips, models: Sequence[Path], sizes: Sequence[Size]
) -> Heard:
    ways = [(models[0], "best only", ()), *((model, "lists", LISTS) for model in models)]
    runs = [(size, *way) for size in sizes for way in ways]
    timings = measure(
        *(
            task.recognition(way.split()[0], model, words, size.folder, "--isolated", *options)
            for size, model, way, options in runs
        )
    )
    heard = {}
    for (size, model, way, options), timing in zip(runs, timings, strict=True):
        if options:
            lists = parse_lists(timing.stdout)
        else:
            lists = {id: [fold(text)] for id, text in parse_transcripts(timing.stdout).items()}
        heard[size.forms, f"vymova `{model.name}`, {way}"] = Decoded(timing, lists)
    for size in sizes:
        heard[size.forms, "Kaldi, best only"] = size.kaldi.direct
        heard[size.forms, "Kaldi, lists"] = size.kaldi.with_lattices
        heard[size.forms, "Kaldi at beam 24, lists"] = size.kaldi.wide
    return heard


def _building_table(sizes: Sequence[Size]) -> str:
    def row(size: Size) -> list[str]:
        ours, theirs = size.building, size.kaldi.building
        disk = sum(path.stat().st_size for path in size.folder.rglob("*") if path.is_file())
        return [
            f"{size.forms:,}",
            *(f"{ours.seconds:.1f}", _megabytes(ours.peak_bytes), _megabytes(disk)),
            *(f"{theirs.seconds:.1f}", _megabytes(theirs.peak_bytes)),
            _megabytes(size.kaldi.graph_bytes),
            f"{theirs.seconds / ours.seconds:.1f}x",
        ]

    figures = ("seconds", "peak MB", "MB on disk")
    columns = [f"{system}, {figure}" for system in ("vymova", "Kaldi") for figure in figures]
    return tables.table(["Building, forms", *columns, "Kaldi / vymova"], map(row, sizes))


def _word_table(words: Clips, sizes: Sequence[Size], heard: Heard) -> str:
    rows = []
    for size in sizes:
        for (forms, system), found in heard.items():
            if forms == size.forms:
                errors = [
                    _percent(best_of(count, among, found.lists))
                    if count == 1 or system.endswith("lists")
                    else ""
                    for among in (size.known, words.utterances)
                    for count in (1, LISTED)
                ]
                speed = _speed(words, found.timing)
                rows.append([f"{forms:,}", system, str(len(size.known)), *errors, *speed])
    header = ["Forms", "Isolated words; errors in percent (95% interval)", "Words that it has"]
    header += [f"{among}, {miss}" for among in ("Those", "All") for miss in _MISSES.values()]
    return tables.table([*header, *_SPEED], rows)


def _speed_ratios(sizes: Sequence[Size], heard: Heard) -> str:
    def seconds(size: Size, system: str) -> float:
        return heard[size.forms, system].timing.seconds

    rows = []
    for peer, way in (("Kaldi", "best only"), ("Kaldi", "lists"), ("Kaldi at beam 24", "lists")):
        for size in sizes:
            ours, least = (seconds(x, f"vymova `{RECIPES[0]}`, {way}") for x in (size, sizes[0]))
            theirs = seconds(size, f"{peer}, {way}")
            times = [f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.2f}x"]
            rows.append([f"{size.forms:,} forms, {peer}, {way}", *times, f"{ours / least:.2f}x"])
    header = ["Decoding with monophones", "vymova, seconds", "Kaldi, seconds", "Kaldi / vymova"]
    return tables.table([*header, f"vymova / its time with {sizes[0].forms:,}"], rows)


def _error_differences(words: Clips, sizes: Sequence[Size], heard: Heard) -> str:
    """Words that a lexicon lacks are errors of both systems, so they change no difference."""
    return tables.gains(
        {
            f"{size.forms:,} forms, {miss}: `{RECIPES[0]}` against {peer}": [
                best_of(count, words.utterances, heard[size.forms, f"{system}, lists"].lists)
                for system in (f"vymova `{RECIPES[0]}`", peer)
            ]
            for size in sizes
            for peer in ("Kaldi", "Kaldi at beam 24")
            for count, miss in _MISSES.items()
        }
    )


def _whole_lexicon(task: Ukrainian, models: Sequence[Path], whole: Size, trigram: Path) -> str:
    rows = []
    for model in models:
        for clips, options in _conditions(task, trigram):
            [usual] = measure(task.recognition("lists", model, clips, whole.folder, *options))
            wide = run_once(task.recognition("wide", model, clips, whole.folder, *options, *WIDE))
            lost, total = search_errors(usual.stdout, wide.stdout), len(clips.utterances)
            rows.append(
                [
                    f"`{model.name}`, {clips.name}",
                    *_errors(clips, usual),
                    *_speed(clips, usual),
                    f"{lost} of {total} ({lost / total:.1%})",
                    _errors(clips, wide)[0],
                ]
            )
    header = ["All forms; sentences with the trigram", *_ERRORS, *_SPEED, "Search errors"]
    return tables.table([*header, f"Word error with `{' '.join(WIDE)}`"], rows)


def _speakers_left_out(task: Ukrainian, whole: Size, trigram: Path) -> str:
    rows = []
    for unheard in task.corpora:
        others = [each for each in task.corpora if each != unheard]
        for recipe in RECIPES:
            model = task.folder / f"{recipe}-without-{unheard.folder.name}"
            run_once(task.training(model, whole.folder, recipe, others))
            for clips, options in _conditions(task, trigram, unheard):
                timing = run_once(task.recognition("lists", model, clips, whole.folder, *options))
                rows.append([f"`{recipe}`, {clips.name}", *_errors(clips, timing)])
    return tables.table(["All forms; the speaker left out of training", *_ERRORS], rows)


def _conditions(
    task: Ukrainian, trigram: Path, corpus: Corpus | None = None
) -> Iterator[tuple[Clips, Arguments]]:
    for kind, options in {"words": ["--isolated"], "sentences": ["--lm", trigram]}.items():
        if (clips := task.clips(kind, corpus)).utterances:
            yield clips, [*options, *LISTS]


def _errors(clips: Clips, timing: Timing) -> list[str]:
    lists = parse_lists(timing.stdout)
    return [_percent(best_of(count, clips.utterances, lists)) for count in (1, LISTED)]


def _speed(clips: Clips, timing: Timing) -> list[str]:
    return [f"{clips.seconds / timing.seconds:.0f}", _megabytes(timing.peak_bytes)]


def _percent(found: Score) -> str:
    return "{:.1f} ({:.1f}–{:.1f})".format(found.percent, *interval(found))


def _megabytes(size: int) -> str:
    return f"{size / 1e6:.0f}"
