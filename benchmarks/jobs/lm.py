"""A trigram of uk-text: its times, whether it sums to one, and whether another reader agrees.

The other reader is the few lines below. Held-out figures come from a second model, built without
every twentieth line. Perplexity leaves out the words that this model lacks, and counts line ends.
"""

import math
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks import tables
from benchmarks.bench import Bench, BenchmarkError
from benchmarks.timing import Command, measure
from vymova.formats.files import read_text
from vymova.language import spelling
from vymova.language.language_model import LanguageModel, build_lm, load_lm
from vymova.language.ngrams import EMPTY, START, Ngrams, step

CONTEXTS, SENTENCES = 300, 2000
PRELUDE = "import sys; from vymova.language.language_model import build_lm, load_lm; "


def run(bench: Bench) -> list[str]:
    texts = sorted((bench.data / "uk-text").glob("*.txt.xz"))
    if not texts:
        raise BenchmarkError(f"needs {bench.data / 'uk-text'}")
    mapped, arpa = bench.folder / "uk.lm", bench.folder / "uk.arpa"

    def command(name: str, code: str, *paths: Path) -> Command:
        return Command(name, [sys.executable, "-c", PRELUDE + code, *paths], bench.folder)

    build, load = "build_lm(sys.argv[2:]).save(sys.argv[1])", "load_lm(sys.argv[1])"
    commands = {
        "build and save": command("build", build, mapped, *texts),
        "build and save as ARPA": command("build-arpa", build, arpa, *texts),
        "open": command("open", load, mapped),
        "open as ARPA": command("open-arpa", load, arpa),
        "start Python and import, as in each of those": command("import", ""),
    }
    timings = dict(zip(commands, measure(*commands.values()), strict=True))
    lines = [line for text in texts for line in read_text(text).splitlines()]
    return [tables.times(timings), tables.table(["Check", "Result"], checks(bench, lines))]


def checks(bench: Bench, lines: list[str]) -> list[list[str]]:
    mapped, arpa = bench.folder / "uk.lm", bench.folder / "uk.arpa"
    model, random = load_lm(mapped), np.random.default_rng(0)
    states = [START, EMPTY, *random.choice(len(model.ngrams.final), CONTEXTS)]
    off_one = max(abs(_total(model.ngrams, state) - 1) for state in states)

    # Reversed lines need the back-offs, which the text's own never do.
    sentences = [_words(lines[at]) for at in random.choice(len(lines), SENTENCES // 2)]
    sentences += [[*words[::-1], "qqqq"] for words in sentences]
    theirs = _plain_scores(arpa, sentences)
    apart = max(
        abs(each.score(" ".join(words)) - score)
        for each in (model, load_lm(arpa))
        for words, score in zip(sentences, theirs, strict=True)
    )
    if off_one > 1e-4 or apart > 1e-3:
        raise BenchmarkError(f"sums miss one by {off_one:.1e}, and scores differ by {apart:.1e}")

    rest = bench.folder / "rest.txt"
    rest.write_text("\n".join(line for at, line in enumerate(lines) if at % 20), "utf-8")
    perplexity, new, expected = _held_out(build_lm(rest), lines[::20])
    return [
        ["words", f"{len(model.words):,}"],
        [
            "MB on disk, and as ARPA",
            " and ".join(f"{p.stat().st_size / 1e6:.0f}" for p in (mapped, arpa)),
        ],
        [f"largest distance from one, of the sums of {len(states)} contexts", f"{off_one:.1e}"],
        [f"largest difference from the other reader, in {SENTENCES:,} sentences", f"{apart:.1e}"],
        ["held-out perplexity", f"{perplexity:.0f}"],
        ["held-out new words, and the mean chance of `<unk>`", f"{new:.1%} and {expected:.1%}"],
    ]


def _words(line: str) -> list[str]:
    return [spelling.key(token) for token in spelling.tokens(line)]


def _total(ngrams: Ngrams, state: int) -> float:
    return float(_chances(ngrams, state).sum()) + math.exp(ngrams.final[state])


def _chances(ngrams: Ngrams, state: int) -> np.ndarray:
    arcs = slice(ngrams.first_arc[state], ngrams.first_arc[state + 1])
    own = np.exp(ngrams.weights[arcs].astype(float))
    if state == EMPTY:
        return own
    found = _chances(ngrams, ngrams.backoff_targets[state]) * math.exp(
        ngrams.backoff_weights[state]
    )
    found[ngrams.words[arcs] - 1] = own
    return found


def _plain_scores(path: Path, sentences: Sequence[list[str]]) -> list[float]:
    entries = {}
    with path.open(encoding="utf-8") as file:
        for line in file:
            if len(fields := line.rstrip().split("\t")) > 1:
                entries[fields[1]] = float(fields[0]), float(fields[2]) if fields[2:] else 0

    def log10(words: list[str]) -> float:
        if entry := entries.get(" ".join(words)):
            return entry[0]
        return entries.get(" ".join(words[:-1]), (0, 0))[1] + log10(words[1:])

    padded = [["<s>", *(w if w in entries else "<unk>" for w in s), "</s>"] for s in sentences]
    return [
        math.log(10) * sum(log10(words[max(at - 2, 0) : at + 1]) for at in range(1, len(words)))
        for words in padded
    ]


def _held_out(model: LanguageModel, lines: Sequence[str]) -> tuple[float, float, float]:
    symbols = {word: symbol for symbol, word in enumerate(model.words, 1)}
    known, unknown = [], []
    for words in map(_words, lines):
        state = START
        for word in words:
            unknown.append(step(model.ngrams, state, model.unknown)[1])
            state, weight = step(model.ngrams, state, symbols.get(word, model.unknown))
            if word in symbols:
                known.append(weight)
        unknown.append(step(model.ngrams, state, model.unknown)[1])
        known.append(float(model.ngrams.final[state]))
    return math.exp(-np.mean(known)), 1 - len(known) / len(unknown), np.exp(unknown).mean()
