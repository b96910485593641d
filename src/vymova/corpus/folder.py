"""A corpus as a folder of recordings, each with its transcript beside it."""

from __future__ import annotations

import glob
import os
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from vymova.corpus.transcripts import TRANSCRIPT_SUFFIXES, read_transcript
from vymova.corpus.utterance import Corpus, Utterance
from vymova.errors import Problem, VymovaError
from vymova.formats.files import is_clutter
from vymova.formats.suffixes import RECORDING_SUFFIXES, VIDEO_SUFFIXES


def read_folder(folder: Path, *, transcribed: bool) -> Corpus:
    """Every recording below `folder`. The first level of subfolders names the speakers."""
    recordings: list[tuple[str, Path]] = []
    transcripts: dict[str, dict[str, Path]] = defaultdict(dict)
    refused: list[OSError] = []
    for path in _files(folder, refused.append):
        name, suffix = path.relative_to(folder).with_suffix("").as_posix(), path.suffix.lower()
        if suffix in RECORDING_SUFFIXES:
            recordings.append((name, path))
        elif suffix in TRANSCRIPT_SUFFIXES and transcribed:
            transcripts[unicodedata.normalize("NFC", name)][suffix] = path

    problems = [
        Problem(each.filename, f"it cannot be read ({each.strerror})", "Check its permissions")
        for each in refused
    ]
    utterances, unused = [], dict(transcripts)
    for name, path in _less_pictures(recordings):
        speaker, nested, _ = name.partition("/")
        key = unicodedata.normalize("NFC", name)
        unused.pop(key, None)
        try:
            text = read_transcript(path, transcripts[key]) if transcribed else None
            utterances.append(Utterance(name, path, text, speaker if nested else None))
        except VymovaError as error:
            problems.append(error.problem)

    # A text file in a folder with no recordings is a note or a word list, not a lost transcript.
    with_audio = {path.parent for _, path in recordings}
    problems += [
        Problem(str(path), "this transcript has no recording", "Add one with the same name")
        for beside in unused.values()
        for path in beside.values()
        if path.parent in with_audio and not path.stem.lower().startswith(("readme", "licen"))
    ]
    return Corpus(tuple(utterances), tuple(problems))


def read_recording(audio: Path) -> Corpus:
    """One recording, with the transcript beside it."""
    beside = {
        each.suffix.lower(): each
        for each in audio.parent.glob(f"{glob.escape(audio.stem)}.*")
        if each.stem == audio.stem
    }
    try:
        return Corpus((Utterance(audio.stem, audio, read_transcript(audio, beside)),))
    except VymovaError as error:
        return Corpus((), (error.problem,))


def _less_pictures(recordings: list[tuple[str, Path]]) -> list[tuple[str, Path]]:
    """A video with a sound file of the same name is only that recording's picture."""
    sounds = {name for name, path in recordings if path.suffix.lower() not in VIDEO_SUFFIXES}
    return [
        (name, path)
        for name, path in recordings
        if not (name in sounds and path.suffix.lower() in VIDEO_SUFFIXES)
    ]


def _files(folder: Path, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    visited = set()
    for root, folders, files in os.walk(folder, onerror=on_error, followlinks=True):
        if (real := os.path.realpath(root)) in visited:  # a link back up the tree
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not is_clutter(name))
        yield from (Path(root, name) for name in sorted(files) if not is_clutter(name))
