"""One Kaldi experiment in a folder, as commands to time. Each is kept there as a script."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

from benchmarks.corpus import Corpus, Transcripts, parse_transcripts
from benchmarks.peers.kaldi import inputs, steps
from benchmarks.timing import Command, run_once

# The range that Kaldi's standard scoring tries.
LM_WEIGHTS = range(7, 18)
INSERTION_PENALTIES = (0.0, 0.5, 1.0)


class Kaldi:
    def __init__(self, programs: Path, folder: Path, corpus: Corpus, dictionary: Path) -> None:
        """Prepare the data and language directories."""
        self._programs = programs
        self._folder = folder
        folder.mkdir(exist_ok=True)
        self._words = inputs.write_lang(folder / "lang", dictionary)
        for split in ("train", "test"):
            inputs.write_data(folder / split, corpus.split(split), self._words)
        run_once(self._script("lang", steps.compile_lang()))

    def training(self) -> Command:
        return replace(
            self._script("train", steps.train()),
            fresh=[self._folder / "mono"],
            warm_up=self._script("features", steps.extract_features("train")),
        )

    def build_graph(self) -> None:
        run_once(self._script("graph", steps.build_graph()))

    def decoding(self) -> Command:
        return self._script("decode", steps.decode())

    def lattice_decoding(self) -> Command:
        return self._script("lattices", steps.make_lattices())

    def sweep(self) -> Iterator[tuple[str, Transcripts]]:
        """Each setting and its hypotheses, from the lattices of `lattice_decoding`."""
        for weight, penalty in product(LM_WEIGHTS, INSERTION_PENALTIES):
            output = run_once(self._script("sweep", steps.best_paths(weight, penalty))).stdout
            yield f"LM weight {weight}, penalty {penalty:g}", self.transcripts(output)

    def transcripts(self, output: str) -> Transcripts:
        """Spell out a decoder's word numbers."""
        return {
            id: " ".join(self._words[int(number)] for number in numbers.split())
            for id, numbers in parse_transcripts(output).items()
        }

    def _script(self, step: str, lines: Sequence[str]) -> Command:
        script = self._folder / f"kaldi-{step}.sh"
        script.write_text("\n".join(["set -euo pipefail", *lines, ""]))
        path = f"{self._programs}{os.pathsep}{os.environ['PATH']}"
        return Command(script.stem, ["bash", script], self._folder, environment={"PATH": path})
