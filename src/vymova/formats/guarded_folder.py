"""Writing into a folder without harm to anything that the user made or edited there."""

from __future__ import annotations

import json
from pathlib import Path

from vymova.errors import Problem, VymovaError
from vymova.formats.files import check_folder_can_be_written, checksum, write_whole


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
    return json.dumps([name, checksum(data)])
