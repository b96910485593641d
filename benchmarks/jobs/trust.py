"""Rejection and calibration, with default settings throughout. No peer.

A grammar hears its own commands, other speech, and noise and silence that are made here. Other
speech is from the other corpora, and where there is any, the same corpus's speech with no word of
the grammar. Each recording is recognised by itself, as commands are. Calibration is over the words
of `evaluate` with no rejection.

It scores the split that VYMOVA_SPLIT names, or else test. A corpus with no dev rows lends some of
its training rows for that.
"""

import os
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import soundfile

import vymova
from benchmarks import noises, tables
from benchmarks.bench import Bench
from benchmarks.corpus import Corpus, Utterance

DIGITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
MOST_OF_A_KIND = 150

Sounds = Sequence[tuple[noises.Samples, int]]


def run(bench: Bench) -> list[str]:
    names = "an4", "fsdd", "grid", "uk-shtooka", "uk-antura"
    train, scored = zip(*(_rows(bench.data / name) for name in names), strict=True)
    an4, fsdd, grid, ukrainian = *scored[:3], scored[3] + scored[4]
    an4_model = vymova.train(train[0], lexicon=bench.data / "an4" / "an4.dic")
    fsdd_model, grid_model = vymova.train(train[1]), vymova.train(train[2])
    words_model = vymova.train(train[1], recipe="words")
    sentences = bench.data / "grid" / "grammar.jsgf"
    strings = _grammar(bench.folder / "strings.jsgf", f"(oh | {' | '.join(DIGITS)})+")
    even = _grammar(bench.folder / "even.jsgf", " | ".join(DIGITS[::2]))

    def only(rows: list[Utterance], words: Sequence[str]) -> list[Utterance]:
        return [each for each in rows if set(each.text.lower().split()) <= set(words)]

    def without(rows: list[Utterance], words: Sequence[str]) -> list[Utterance]:
        return [each for each in rows if not set(each.text.lower().split()) & set(words)]

    digits = [*DIGITS, "oh", "o"]
    spelled = without(an4, digits)
    halves = only(fsdd, DIGITS[::2]), without(fsdd, DIGITS[::2])
    trials = {
        "GRID": (grid_model, sentences, grid, [], an4 + ukrainian),
        "AN4, digit strings": (an4_model, strings, only(an4, digits), spelled, ukrainian),
        "FSDD, even digits": (fsdd_model, even, *halves, spelled + ukrainian),
        "the same, `words` recipe": (words_model, even, *halves, spelled + ukrainian),
    }
    made = list(_noise_and_silence())
    rejection = []
    for name, (model, grammar, *speech) in trials.items():
        recognizer = model.recognizer(grammar=grammar)
        good, *bad = (_rejected(recognizer, each) for each in (*map(_read, speech), made))
        everything = [flag for each in bad for flag in each]
        rejection.append([name, *map(_share, (good, *bad, everything))])

    ukrainian_model = vymova.train(train[3] + train[4], language="uk")
    vocabulary = bench.folder / "words.txt"
    vocabulary.write_text("\n".join({w: 0 for e in ukrainian for w in e.text.split()}), "utf-8")
    searches = {
        "AN4, free loop": (an4_model.recognizer(reject=False), an4),
        "GRID, grammar": (grid_model.recognizer(grammar=sentences, reject=False), grid),
        "GRID, free loop": (grid_model.recognizer(reject=False), grid),
        "FSDD, isolated": (fsdd_model.recognizer(isolated=True, reject=False), fsdd),
        "Ukrainian, a loop of the scored words": (
            ukrainian_model.recognizer(lexicon=vocabulary, reject=False),
            ukrainian,
        ),
    }
    calibration = []
    for name, (recognizer, rows) in searches.items():
        found = vymova.evaluate(recognizer, _for_vymova(rows))
        error = f"{found.word_error_rate:.1%}"
        calibration.append([name, str(found.words), error, f"{found.calibration_error:.3f}"])

    kinds = "Good commands", "Same corpus", "Other corpora", "Noise and silence", "All but good"
    return [
        tables.table(["Rejected", *kinds], rejection),
        tables.table(["Search", "Words", "Word error", "Expected calibration error"], calibration),
    ]


def _rows(folder: Path) -> tuple[list[vymova.Utterance], list[Utterance]]:
    """Those to train on, and those to score."""
    corpus, split = Corpus(folder), os.environ.get("VYMOVA_SPLIT", "test")
    train, dev, scored = corpus.split("train"), corpus.split("dev"), corpus.split(split)
    if not scored:
        by_voice = len({each.speaker for each in train}) > 20
        scored = [e for e in train if _number(e.speaker if by_voice else e.id) % 7 == 0]
        train = [each for each in train if each not in scored]
    return _for_vymova(train, "train") + _for_vymova(dev if split != "dev" else [], "dev"), scored


def _for_vymova(rows: Sequence[Utterance], split: str | None = None) -> list[vymova.Utterance]:
    return [vymova.Utterance(e.id, e.audio, e.text, e.speaker, split=split) for e in rows]


def _number(name: str) -> int:
    return zlib.crc32(name.encode())


def _grammar(path: Path, rule: str) -> Path:
    path.write_text(f"#JSGF V1.0;\ngrammar digits;\npublic <command> = {rule};\n", "utf-8")
    return path


def _read(rows: Sequence[Utterance]) -> Sounds:
    chosen = sorted(rows, key=lambda each: _number(each.id))[:MOST_OF_A_KIND]
    return [soundfile.read(each.audio) for each in chosen]


def _noise_and_silence() -> Iterator[tuple[noises.Samples, int]]:
    """Silence, white noise, mains hum, clicks and chords, of 1 to 4 s."""
    rng, rate = np.random.default_rng(0), noises.RATE
    for size in rng.integers(rate, 4 * rate, MOST_OF_A_KIND // 5):
        time, hiss = np.arange(size) / rate, rng.standard_normal(size)
        mains = rng.choice([50, 60])
        hum = sum(rng.random() / k * np.sin(2 * np.pi * mains * k * time) for k in range(1, 9))
        ring = rng.standard_normal(800) * np.exp(-np.arange(800) / rng.uniform(10, 200))
        clicks = np.convolve(np.bincount(rng.integers(size, size=4), minlength=size), ring, "same")
        yield np.round(hiss * rng.uniform(0, 0.6)) / 2**15, rate
        for sound in (hiss, hum, clicks, noises.chords(size, rng)):
            yield 0.1 * sound + 3e-4 * rng.standard_normal(size), rate


def _rejected(recognizer: vymova.Recognizer, sounds: Sounds) -> list[bool]:
    return [not recognizer.recognize(*each).text for each in sounds]


def _share(flags: Sequence[bool]) -> str:
    return f"{np.mean(flags):.1%} ({sum(flags)} of {len(flags)})" if flags else ""
