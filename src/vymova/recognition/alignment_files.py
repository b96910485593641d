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
_LEDGER = ".vymova-written"


@dataclass(frozen=True)
class AlignmentReport:
    written: tuple[Path, ...]
    problems: tuple[Problem, ...]


class AlignmentFolder:
    def __init__(self, folder: Path, format: str) -> None:
        if format not in SUFFIXES:
            raise VymovaError(format, "there is no such format", suggest(format, SUFFIXES))
        self._files = GuardedFolder(folder, _LEDGER)
        self._folder, self._format = folder, format

    def write(self, outcomes: Iterable[Result | Problem]) -> AlignmentReport:
        ids: dict[str, str] = {}
        problems = []
        for outcome in outcomes:
            if isinstance(outcome, Problem):
                problems.append(outcome)
            elif (name := self._file_name(outcome.id)) in ids:
                cause = f"the ids '{ids[name]}' and '{outcome.id}' both lead here"
                problems.append(Problem(str(self._folder / name), cause, "Rename one of them"))
            elif problem := self._files.write(name, self._contents(outcome)):
                problems.append(problem)
            else:
                ids[name] = outcome.id
        return AlignmentReport(tuple(self._folder / name for name in ids), tuple(problems))

    def _file_name(self, name: str) -> str:
        """Inside the folder, whatever the id."""
        parts = name.replace("\\", "/").replace(":", "_").split("/")
        inside = "/".join(part for part in parts if part.strip(". "))
        return (inside or "_") + SUFFIXES[self._format]

    def _contents(self, result: Result) -> bytes:
        # An id may come from a file name that is not UTF-8.
        return result.format(self._format).encode(errors="surrogateescape")


class GuardedFolder:
    """A folder with a ledger of checksums, which tell our earlier output from the user's files."""

    def __init__(self, folder: Path, ledger: str) -> None:
        check_folder_can_be_written(folder)
        self._folder, self._ledger = folder, folder / ledger
        known = self._ledger.read_text("utf-8", "replace") if self._ledger.exists() else ""
        self._ours = set(known.split("\n"))

    def write(self, name: str, data: bytes) -> Problem | None:
        """Write a file, or say why it was left as it was."""
        path = self._folder / name
        try:
            old = path.read_bytes() if path.exists() else None
            if old == data:
                return None
            if path.is_symlink() or (old is not None and _line(name, old) not in self._ours):
                cause = "this file is yours or was edited, so it was kept"
                return Problem(str(path), cause, "Delete it, or choose another folder")
            # The ledger goes first, or an interruption would leave our file looking like a user's.
            self._folder.mkdir(parents=True, exist_ok=True)
            with self._ledger.open("a", encoding="utf-8") as ledger:
                ledger.write(_line(name, data) + "\n")
            write_whole(path, data)
        except OSError as error:
            cause = f"it cannot be written ({error.strerror})"
            return Problem(str(path), cause, "Choose another folder or id")
        except VymovaError as error:
            return error.problem
        return None


def _line(name: str, data: bytes) -> str:
    return json.dumps([name, hashlib.sha256(data).hexdigest()[:16]])
