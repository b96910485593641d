"""The Ukrainian recordings, lexicons and trigram, and vymova's commands on them.

uk-shtooka and uk-antura give the recordings, one speaker each. Words and their frequencies come
from uk-lexicon and uk-text alone. VYMOVA_SPLIT names the rows to score: test, unless it is set.
"""

import json
import lzma
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import soundfile
from rapidfuzz.distance import Levenshtein

import vymova
from benchmarks import product
from benchmarks.bench import Bench, BenchmarkError
from benchmarks.corpus import Corpus, Utterance
from benchmarks.peers.kaldi.isolated import Lists
from benchmarks.scoring import Score, score
from benchmarks.timing import Command
from vymova.language.spelling import count_words, fold, fold_lines

CORPORA = ("uk-shtooka", "uk-antura")
LISTED = 5
SCORE_TOLERANCE = 0.01  # for rounding


@dataclass(frozen=True)
class Clips:
    name: str
    manifest: Path
    utterances: Sequence[Utterance]

    @cached_property
    def seconds(self) -> float:
        return sum(soundfile.info(each.audio).duration for each in self.utterances)


@dataclass(frozen=True)
class Entries:
    """What a built lexicon holds, by folded spelling."""

    pronunciations: dict[str, Sequence[Sequence[str]]]
    log_probabilities: list[float]

    def likeliest(self, count: int) -> set[str]:
        chances = dict(zip(self.pronunciations, self.log_probabilities, strict=True))
        return set(sorted(chances, key=chances.__getitem__, reverse=True)[:count])


def read_entries(lexicon: Path) -> Entries:
    spellings, chances, pronunciations = zip(*vymova.open_lexicon(lexicon).entries(), strict=True)
    keys = fold_lines("\n".join(spellings)).split("\n")
    return Entries(dict(zip(keys, pronunciations, strict=True)), list(chances))


class Ukrainian:
    def __init__(self, bench: Bench) -> None:
        self.folder, self.split = bench.folder, os.environ.get("VYMOVA_SPLIT") or "test"
        self.corpora = [Corpus(bench.data / name) for name in CORPORA]
        self.forms = bench.data / "uk-lexicon" / "forms.txt.xz"
        self.texts = sorted((bench.data / "uk-text").glob("*.txt.xz"))
        if not (self.forms.is_file() and self.texts):
            raise BenchmarkError(f"{bench.data} lacks uk-lexicon or uk-text; check VYMOVA_DATA")
        if not self.rows(self.split):
            raise BenchmarkError(f"no rows have the split '{self.split}'; check VYMOVA_SPLIT")

    def rows(self, split: str) -> list[Utterance]:
        return [each for corpus in self.corpora for each in corpus.split(split)]

    def clips(self, kind: str, corpus: Corpus | None = None) -> Clips:
        """The `words` or the `sentences` to score, of one corpus or of both."""
        rows = corpus.split(self.split) if corpus else self.rows(self.split)
        chosen = [each for each in rows if (" " in each.text) == (kind == "sentences")]
        name = f"{corpus.folder.name}-{kind}" if corpus else kind
        (waves := self.folder / "wav").mkdir(exist_ok=True)
        for each in chosen:  # as Kaldi gets them
            soundfile.write(waves / f"{each.id}.wav", *soundfile.read(each.audio, dtype="int16"))
        lines = [f"{each.id}\t{waves / each.id}.wav\t{each.speaker}\n" for each in chosen]
        (self.folder / f"{name}.tsv").write_text("".join(["id\taudio\tspeaker\n", *lines]), "utf-8")
        return Clips(name, self.folder / f"{name}.tsv", chosen)

    def building(self, lexicon: Path, only: set[str] | None = None) -> Command:
        """Build from every form and all the text, or from copies that have `only` these words."""
        forms, texts = self._cut_down(lexicon.name, only) if only else (self.forms, self.texts)
        options = [part for text in texts for part in ("--text", text)]
        arguments = ["lexicon", "build", forms, "--out", lexicon, "--language", "uk", *options]
        command = product.command(f"build-{lexicon.name}", self.folder, *arguments)
        return replace(command, fresh=[lexicon])

    def trigram(self, out: Path) -> Command:
        return product.command("lm", self.folder, "lm", "build", *self.texts, "--out", out)

    def training(
        self, model: Path, lexicon: Path, recipe: str, corpora: Sequence[Corpus]
    ) -> Command:
        manifests = [corpus.manifest for corpus in corpora[1:]]
        options = ["--language", "uk", "--lexicon", lexicon, "--recipe", recipe]
        return product.train(corpora[0], model, *manifests, *options)

    def recognition(
        self, name: str, model: Path, clips: Clips, lexicon: Path, *options: str | Path
    ) -> Command:
        arguments = [model, clips.manifest, "--lexicon", lexicon, *options, "--no-reject"]
        name = "-".join([model.name, lexicon.name, clips.name, name])
        return product.command(name, self.folder, "recognize", *arguments, "--jobs", "1")

    def _cut_down(self, name: str, only: set[str]) -> tuple[Path, list[Path]]:
        forms, text = self.folder / f"{name}.forms.txt", self.folder / f"{name}.text.txt"
        typed = "\n".join(_unpacked(self.forms).split())
        pairs = zip(typed.split("\n"), fold_lines(typed).split("\n"), strict=True)
        forms.write_text("".join(f"{form}\n" for form, key in pairs if key in only), "utf-8")
        counts = sum((count_words(_unpacked(each)) for each in self.texts), Counter())
        lines = (f"{word} " * count for word, count in counts.items() if fold(word) in only)
        text.write_text("\n".join(lines), "utf-8")
        return forms, [text]


def parse_lists(output: str) -> Lists:
    """From vymova's JSON lines."""
    return {
        result["id"]: [fold(each["text"]) for each in result["alternatives"]]
        for result in map(json.loads, output.splitlines())
    }


def best_of(count: int, utterances: Sequence[Utterance], lists: Lists) -> Score:
    """The errors of the closest among each utterance's first texts."""

    def closest(utterance: Utterance) -> str:
        texts, said = lists.get(utterance.id, [])[:count], utterance.text.split()
        return min(texts, key=lambda text: Levenshtein.distance(said, text.split()), default="")

    return score(utterances, {each.id: closest(each) for each in utterances})


def search_errors(usual: str, wide: str) -> int:
    """How many utterances have a lower best score in the first of two outputs."""

    def best(line: str) -> float:
        scores = (each["score"] for each in json.loads(line)["alternatives"])
        return max(scores, default=float("-inf"))

    pairs = zip(usual.splitlines(), wide.splitlines(), strict=True)
    return sum(best(first) < best(second) - SCORE_TOLERANCE for first, second in pairs)


def _unpacked(path: Path) -> str:
    return lzma.decompress(path.read_bytes()).decode()
