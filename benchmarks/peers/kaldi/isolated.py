"""Kaldi's monophones on isolated words among up to millions.

Its steps take minutes, so each result is kept in the folder with a digest of what it came from,
and is used again while that stays the same.
"""

import hashlib
import json
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from benchmarks.corpus import Utterance
from benchmarks.peers.kaldi import inputs, steps
from benchmarks.peers.kaldi.system import Shell, spelled
from benchmarks.timing import Command, Timing, measure, run_once

Lists = dict[str, list[str]]  # by utterance id, distinct texts from the best down


@dataclass(frozen=True)
class Decoded:
    timing: Timing
    lists: Lists


@dataclass(frozen=True)
class Outcome:
    building: Timing
    graph_bytes: int
    direct: Decoded
    with_lattices: Decoded
    wide: Decoded


class IsolatedWords:
    def __init__(self, programs: Path, folder: Path, phones: Sequence[str]) -> None:
        folder.mkdir(exist_ok=True)
        self._shell, self._folder, self._phones = Shell(programs, folder), folder, phones
        self._model = ""
        self.reused: list[str] = []
        """The steps whose results are from an earlier run."""

    def train(self, utterances: Sequence[Utterance], lexicon: inputs.Lexicon) -> Timing:
        lines = [*steps.compile_lang(), *steps.train()]

        def work(command: Command) -> Timing:
            inputs.write_training(self._folder, utterances, lexicon, self._phones)
            return run_once(replace(command, fresh=[self._folder / "mono"]))

        self._model = _digest(self._phones, utterances, lexicon.items(), lines)
        return self._kept("train", lines, self._model, work)

    def recognize(
        self,
        name: str,
        lexicon: inputs.Lexicon,
        log_probabilities: Sequence[float],
        utterances: Sequence[Utterance],
        listed: int,
    ) -> Outcome:
        """Build the lexicon's graph, and decode with it in three ways."""
        graph, words = f"graph-{name}", list(lexicon)
        folder, building = self._folder / graph, steps.build_graph("mono", graph)
        source = _digest([self._model], lexicon.items(), log_probabilities, building)

        def build(command: Command) -> Timing:
            inputs.write_isolated(folder, lexicon, self._phones, log_probabilities)
            timing = run_once(command)
            for path in folder.iterdir():
                if path.name != "HCLG.fst":
                    path.unlink()  # they come to gigabytes
            return timing

        def decode(step: str, lines: list[str], time: Callable[[Command], Timing]) -> Timing:
            return self._kept(f"{step}-{name}", lines, _digest([source], utterances, lines), time)

        def with_lists(step: str, search: str, time: Callable[[Command], Timing]) -> Decoded:
            lines = [*steps.make_lattices(graph, search), *steps.best_lists(listed)]
            timing = decode(step, lines, time)
            lists: Lists = {}
            for id, text in spelled(timing.stdout, words).items():
                lists.setdefault(id.rpartition("-")[0], []).append(text)
            return Decoded(timing, lists)

        built = self._kept(graph, building, source, build)
        inputs.write_data(self._folder / "test", utterances)
        direct = decode("decode", steps.decode(graph), _median)
        return Outcome(
            built,
            (folder / "HCLG.fst").stat().st_size,
            Decoded(direct, {id: [text] for id, text in spelled(direct.stdout, words).items()}),
            with_lists("lattices", steps.LATTICE_SEARCH, _median),
            with_lists("wide", steps.WIDE_SEARCH, run_once),
        )

    def _kept(
        self, step: str, lines: Sequence[str], source: str, work: Callable[[Command], Timing]
    ) -> Timing:
        record = self._folder / f"kaldi-{step}.json"
        if record.is_file() and (kept := json.loads(record.read_text()))["source"] == source:
            self.reused.append(step)
            return Timing(**kept["timing"])
        record.unlink(missing_ok=True)  # what it describes is about to be overwritten
        print(f"kaldi-{step}: running", file=sys.stderr)
        timing = replace(work(self._shell.script(step, lines)), stderr="")
        record.write_text(json.dumps({"source": source, "timing": asdict(timing)}))
        return timing


def _median(command: Command) -> Timing:
    return measure(command)[0]


def _digest(*collections: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for collection in collections:
        for item in collection:
            digest.update(repr(item).encode())
    return digest.hexdigest()
