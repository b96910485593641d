"""The default recipe against `monophone` at several sizes, and on voices that it never heard.

AN4 is cut to its first speakers in a fixed random order. The Ukrainian sets and festvox-ru are
pronounced by their language's rules; every tenth of festvox-ru's sentences is for testing. All are
recognised in a free loop over the corpus's own words.

Each FSDD speaker is left out in turn. Two clips of each digit are for `adapt`, and all the other
clips of that speaker are scored. hmmlearn has the same training clips.
"""

import re
import sys
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

import vymova
from benchmarks import tables
from benchmarks.bench import Bench
from benchmarks.corpus import Corpus, Utterance, parse_transcripts
from benchmarks.jobs.fsdd import hmmlearn
from benchmarks.jobs.rules import FESTVOX
from benchmarks.scoring import Score, score
from benchmarks.timing import run_once

MINUTES = (2, 10, 40)
ADAPTING_TAKES = ("5", "6")
RECIPES = ("default", "monophone")

Rows = Sequence[Utterance]


def run(bench: Bench) -> list[str]:
    return [*_against_monophones(bench), *_new_voices(bench)]


def _against_monophones(bench: Bench) -> list[str]:
    an4 = Corpus(bench.data / "an4")
    rows = sorted(an4.split("train"), key=lambda each: zlib.crc32(each.speaker.encode()))
    ends = np.cumsum([soundfile.info(each.audio).duration for each in rows])
    pairs = {
        f"AN4, {minutes} minutes": _both(
            bench,
            rows[: np.searchsorted(ends, 60 * minutes)],
            an4.split("test"),
            lexicon=an4.folder / "an4.dic",
        )
        for minutes in MINUTES
    }
    for names in (["uk-shtooka"], ["uk-antura"], ["uk-shtooka", "uk-antura"]):
        train, test = (
            [each for name in names for each in Corpus(bench.data / name).split(split)]
            for split in ("train", "test")
        )
        pairs[" and ".join(names)] = _both(bench, train, test, language="uk")
    notes = []
    if russian := _festvox(bench):
        train = [each for at, each in enumerate(russian) if at % 10]
        pairs["festvox-ru"] = _both(bench, train, russian[::10], language="ru")
    else:
        notes.append(f"festvox-ru is left out: it is in neither {bench.data} nor {FESTVOX}.")
    named = {f"{name}: `default` against `monophone`": each for name, each in pairs.items()}
    return [tables.gains(named), *notes]


def _both(bench: Bench, train: Rows, test: Rows, **options: Any) -> list[Score]:
    words = bench.folder / "words.txt"
    known = {word for each in (*train, *test) for word in each.text.split()}
    words.write_text("\n".join(sorted(known)), "utf-8")
    lexicon = None if "lexicon" in options else words
    return [_scored(_trained(train, recipe=e, **options), test, lexicon=lexicon) for e in RECIPES]


def _festvox(bench: Bench) -> list[Utterance]:
    for folder in (bench.data / "festvox-ru", FESTVOX):
        if (prompts := folder / "etc" / "txt.done.data").is_file():
            return [
                Utterance(name, folder / "wav" / f"{name}.wav", "nsh", _words(text))
                for name, text in re.findall(r'\( *(\S+) "(.*)"', prompts.read_text("utf-8"))
            ]
    return []


def _words(prompt: str) -> str:
    return " ".join(re.findall(r"[^\W\d_]+", prompt.replace("+", "").lower()))


def _new_voices(bench: Bench) -> list[str]:
    fsdd = Corpus(bench.data / "fsdd")
    every = fsdd.split("train") + fsdd.split("test")
    by_speaker: dict[str, dict[str, Score]] = {}
    for speaker in sorted({each.speaker for each in every}):
        own = [each for each in every if each.speaker == speaker]
        few = [each for each in own if each.id.rpartition("_")[2] in ADAPTING_TAKES]
        test = [each for each in own if each not in few]
        train = [each for each in fsdd.split("train") if each.speaker != speaker]
        model, nameless = _trained(train), [replace(each, speaker="") for each in test]
        by_speaker[speaker] = {
            "hmmlearn": _by_hmmlearn(train, test, bench.folder / speaker),
            "each clip alone": _scored(model, nameless, isolated=True),
            "`default`": _scored(model, test, isolated=True),
            "after `adapt`": _scored(vymova.adapt(model, _given(few)), test, isolated=True),
        }
    systems = list(next(iter(by_speaker.values())))
    total = {name: _joined([each[name] for each in by_speaker.values()]) for name in systems}
    comparisons = [*((each, systems[0]) for each in systems[1:3]), (systems[3], systems[2])]
    return [
        tables.table(
            ["FSDD, word error in percent, speaker left out", *systems],
            (
                [speaker, *(f"{each.percent:.1f}" for each in scores.values())]
                for speaker, scores in (by_speaker | {"all": total}).items()
            ),
        ),
        tables.gains({f"{a} against {b}": (total[a], total[b]) for a, b in comparisons}),
    ]


def _by_hmmlearn(train: Rows, test: Rows, folder: Path) -> Score:
    folder.mkdir(exist_ok=True)
    lines = [
        f"{each.id}\t{each.audio}\t{each.speaker}\t{each.text}\t{split}\n"
        for split, rows in (("train", train), ("test", test))
        for each in rows
    ]
    (folder / "manifest.tsv").write_text("".join(["id\taudio\tspeaker\ttext\tsplit\n", *lines]))
    run_once(hmmlearn("train", Corpus(folder), folder))
    heard = run_once(hmmlearn("recognize", Corpus(folder), folder))
    return score(test, parse_transcripts(heard.stdout))


def _given(rows: Rows) -> list[vymova.Utterance]:
    return [vymova.Utterance(e.id, e.audio, e.text, e.speaker or None) for e in rows]


def _trained(rows: Rows, **options: Any) -> vymova.Model:
    print(f"stages: training on {len(rows)} recordings {options}", file=sys.stderr)
    return vymova.train(_given(rows), **options)


def _scored(model: vymova.Model, rows: Rows, **options: Any) -> Score:
    found = model.recognizer(reject=False, **options).recognize_all(_given(rows))
    return score(rows, {each.id: each.text for each in found if isinstance(each, vymova.Result)})


def _joined(scores: Sequence[Score]) -> Score:
    return Score(*np.concatenate([(each.errors, each.words) for each in scores], axis=1))
