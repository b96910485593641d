"""One Kaldi experiment in a folder, as commands to time. Each is kept there as a script."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

from benchmarks.corpus import Corpus, Transcripts, parse_transcripts
from benchmarks.peers.kaldi import inputs, later_steps, steps
from benchmarks.timing import Command, run_once

# The range that Kaldi's standard scoring tries.
LM_WEIGHTS = range(7, 18)
INSERTION_PENALTIES = (0.0, 0.5, 1.0)


@dataclass(frozen=True)
class Shell:
    programs: Path
    folder: Path

    def script(self, step: str, lines: Sequence[str]) -> Command:
        script = self.folder / f"kaldi-{step}.sh"
        script.write_text("\n".join(["set -euo pipefail", *lines, ""]))
        path = f"{self.programs}{os.pathsep}{os.environ['PATH']}"
        return Command(script.stem, ["bash", script], self.folder, environment={"PATH": path})


def spelled(output: str, words: Sequence[str]) -> Transcripts:
    """A decoder's word numbers, which start from 1, as words."""
    return {
        id: " ".join(words[int(number) - 1] for number in numbers.split())
        for id, numbers in parse_transcripts(output).items()
    }


class Kaldi:
    """Monophones, and a free loop over a dictionary."""

    def __init__(self, programs: Path, folder: Path, corpus: Corpus, dictionary: Path) -> None:
        """Prepare the data and language directories."""
        folder.mkdir(exist_ok=True)
        self._shell = Shell(programs, folder)
        lexicon = inputs.read_dictionary(dictionary)
        self._words, phones = list(lexicon), inputs.phones_of(lexicon)
        inputs.write_training(folder, corpus.split("train"), lexicon, phones)
        inputs.write_data(folder / "test", corpus.split("test"))
        inputs.write_loop(folder / "loop", lexicon, phones)
        run_once(self._shell.script("lang", steps.compile_lang()))

    def training(self) -> Command:
        return self._training(steps.train())

    def build_graph(self) -> None:
        run_once(self._shell.script("graph", steps.build_graph("mono", "loop")))

    def decoding(self) -> Command:
        return self._shell.script("decode", steps.decode("loop"))

    def lattice_decoding(self) -> Command:
        return self._shell.script("lattices", steps.make_lattices("loop"))

    def sweep(self) -> Iterator[tuple[str, Transcripts]]:
        """Each setting and its hypotheses, from the last lattices made."""
        for weight, penalty in product(LM_WEIGHTS, INSERTION_PENALTIES):
            output = run_once(self._shell.script("sweep", steps.best_paths(weight, penalty))).stdout
            yield f"LM weight {weight}, penalty {penalty:g}", self.transcripts(output)

    def transcripts(self, output: str) -> Transcripts:
        return spelled(output, self._words)

    def adaptive_training(self) -> Command:
        """From the audio through every stage."""
        return self._training([*steps.train(), *later_steps.train()])

    def build_adaptive_graph(self) -> None:
        run_once(self._shell.script("graph", steps.build_graph(later_steps.LAST_STAGE, "loop")))

    def adaptive_decoding(self) -> Command:
        """Both passes, to lattices and the best words in them."""
        return self._shell.script("two-passes", [*later_steps.decode("loop"), *steps.best_paths()])

    def _training(self, lines: Sequence[str]) -> Command:
        return replace(
            self._shell.script("train", lines),
            fresh=[self._shell.folder / "mono"],
            warm_up=self._shell.script("features", steps.extract_features("train")),
        )
