"""A corpus's alignments or lattices as files in a folder."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from vymova.errors import Problem
from vymova.formats.guarded_folder import GuardedFolder
from vymova.results import Result, encoded

SUFFIXES = {"textgrid": ".TextGrid", "ctm": ".ctm", "jsonl": ".jsonl", "slf": ".slf"}
_LEDGER = ".vymova-written"


@dataclass(frozen=True)
class AlignmentReport:
    written: tuple[Path, ...]
    problems: tuple[Problem, ...]


class AlignmentFolder:
    def __init__(self, folder: Path, format: str) -> None:
        self._files = GuardedFolder(folder, _LEDGER)
        self._folder, self._format = folder, format
        self._ids: dict[str, str] = {}

    def write(self, outcomes: Iterable[Result | Problem]) -> AlignmentReport:
        ids, written, problems = self._ids, [], []
        for outcome in outcomes:
            if isinstance(outcome, Problem):
                problems.append(outcome)
            elif (name := self._file_name(outcome.id)) in ids:
                cause = f"the ids '{ids[name]}' and '{outcome.id}' both lead here"
                problems.append(Problem(str(self._folder / name), cause, "Rename one of them"))
            elif problem := self._files.write(name, encoded(outcome, self._format)):
                problems.append(problem)
            else:
                ids[name] = outcome.id
                written.append(self._folder / name)
        return AlignmentReport(tuple(written), tuple(problems))

    def _file_name(self, name: str) -> str:
        """Inside the folder, whatever the id."""
        parts = name.replace("\\", "/").replace(":", "_").split("/")
        inside = "/".join(part for part in parts if part.strip(". "))
        return (inside or "_") + SUFFIXES[self._format]
