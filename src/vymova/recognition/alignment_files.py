"""A corpus's alignments as files in a folder, without harm to anything that the user made."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from vymova.errors import Problem, VymovaError, suggest
from vymova.formats.files import check_folder_can_be_written, write_whole
from vymova.results import Result

SUFFIXES = {"textgrid": ".TextGrid", "ctm": ".ctm", "jsonl": ".jsonl"}
_LEDGER = ".vymova-written"  # checksums that tell our earlier output from the user's files


@dataclass(frozen=True)
class AlignmentReport:
    written: tuple[Path, ...]
    problems: tuple[Problem, ...]


class AlignmentFolder:
    def __init__(self, folder: Path, format: str) -> None:
        if format not in SUFFIXES:
            raise VymovaError(format, "there is no such format", suggest(format, SUFFIXES))
        check_folder_can_be_written(folder)
        self._folder, self._format = folder, format
        ledger = folder / _LEDGER
        self._ours = set(
            ledger.read_text("utf-8", "replace").split("\n") if ledger.exists() else ()
        )

    def write(self, outcomes: Iterable[Result | Problem]) -> AlignmentReport:
        written: dict[Path, str] = {}
        problems = []
        for outcome in outcomes:
            try:
                if isinstance(outcome, Problem):
                    problems.append(outcome)
                elif (path := self._path(outcome.id)) in written:
                    cause = f"the ids '{written[path]}' and '{outcome.id}' both lead here"
                    raise VymovaError(path, cause, "Rename one of them")
                else:
                    self._replace(path, outcome.format(self._format).encode())
                    written[path] = outcome.id
            except VymovaError as error:
                problems.append(error.problem)
        return AlignmentReport(tuple(written), tuple(problems))

    def _path(self, name: str) -> Path:
        """Inside the folder, whatever the id."""
        parts = name.replace("\\", "/").replace(":", "_").split("/")
        inside = "/".join(part for part in parts if part.strip(". "))
        return self._folder / (inside + SUFFIXES[self._format])

    def _replace(self, path: Path, data: bytes) -> None:
        try:
            old = path.read_bytes() if path.exists() else None
            if old == data:
                return
            if old is not None and self._ledger_line(path, old) not in self._ours:
                raise VymovaError(
                    path,
                    "this file is yours or was edited, so it was kept",
                    "Delete it, or choose another folder",
                )
            write_whole(path, data)
            with (self._folder / _LEDGER).open("a", encoding="utf-8") as ledger:
                ledger.write(self._ledger_line(path, data) + "\n")
        except OSError as error:
            cause = f"it cannot be written ({error.strerror})"
            raise VymovaError(path, cause, "Choose another folder or id") from None

    def _ledger_line(self, path: Path, data: bytes) -> str:
        name = path.relative_to(self._folder).as_posix()
        return json.dumps([name, hashlib.sha256(data).hexdigest()[:16]])
