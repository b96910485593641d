"""A corpus as a folder of recordings, each with its transcript beside it."""

from __future__ import annotations

import glob
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from vymova.corpus.utterance import Corpus, Utterance
from vymova.errors import Problem, VymovaError, listing
from vymova.formats.files import is_clutter, read_text

# The last line's cannot be read. They are listed so as to be named, not passed over.
AUDIO_SUFFIXES = {
    *(".wav", ".wave", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".aifc"),
    *(".au", ".snd", ".caf", ".w64", ".rf64", ".sph", ".nist", ".voc"),
    *(".m4a", ".aac", ".wma", ".amr", ".mp4", ".mov", ".mpg", ".webm"),
}
_TRANSCRIPT_SUFFIXES = (".lab", ".txt", ".textgrid")  # in order of preference
_TIME = r"(\d+(?:[.,]\d+)?)"
_TIMED_LABEL = re.compile(rf"\s*{_TIME}\s+{_TIME}(\s.*|)")
_SILENCE_LABELS = {"sil", "sp", "pau"}


def read_folder(folder: Path, *, transcribed: bool) -> Corpus:
    """Every recording below `folder`. The first level of subfolders names the speakers."""
    recordings: list[tuple[str, Path]] = []
    transcripts: dict[str, dict[str, Path]] = defaultdict(dict)
    for path in _files(folder):
        name, suffix = path.relative_to(folder).with_suffix("").as_posix(), path.suffix.lower()
        if suffix in AUDIO_SUFFIXES:
            recordings.append((name, path))
        elif suffix in _TRANSCRIPT_SUFFIXES and transcribed:
            transcripts[unicodedata.normalize("NFC", name)][suffix] = path

    utterances, problems, unused = [], [], dict(transcripts)
    for name, path in recordings:
        speaker, nested, _ = name.partition("/")
        key = unicodedata.normalize("NFC", name)
        unused.pop(key, None)
        try:
            text = _transcript(path, transcripts[key]) if transcribed else None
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
        return Corpus((Utterance(audio.stem, audio, _transcript(audio, beside)),))
    except VymovaError as error:
        return Corpus((), (error.problem,))


def _files(folder: Path) -> Iterator[Path]:
    visited = set()
    for root, folders, files in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(root)) in visited:  # a link back up the tree
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not is_clutter(name))
        yield from (Path(root, name) for name in sorted(files) if not is_clutter(name))


def _transcript(audio: Path, beside: dict[str, Path]) -> str:
    suffix = next((each for each in _TRANSCRIPT_SUFFIXES if each in beside), None)
    if suffix is None:
        raise VymovaError(
            audio, "it has no transcript", f"Write its words in {audio.stem}.txt beside it"
        )
    if suffix == ".textgrid":
        return _textgrid_text(beside[suffix])
    text = read_text(beside[suffix])
    labels = _timed_labels(text)
    return _spoken(labels) if labels else text


def _timed_labels(text: str) -> list[str]:
    """The labels of an HTK, TIMIT or Audacity file, which has a start and an end before each."""
    lines = [line for line in text.split("\n") if line.strip()]
    rows = [match.groups() for line in lines if (match := _TIMED_LABEL.fullmatch(line))]
    if not rows or len(rows) < len(lines):
        return []
    # A transcript may start with numbers too, but not with fractions or counts of samples.
    spans = [(float(a.replace(",", ".")), float(b.replace(",", "."))) for a, b, _ in rows]
    in_order = spans == sorted(spans) and all(start <= end for start, end in spans)
    precise = any(len(end) > 3 or not end.isdigit() for _, end, _ in rows)
    laid_out = len(rows) > 1 or "\t" in text or spans[0][0] == 0
    return [label.strip() for _, _, label in rows] if in_order and precise and laid_out else []


def _textgrid_text(path: Path) -> str:
    from vymova.formats.textgrid import read_interval_tiers

    tiers = read_interval_tiers(path)
    tiers = [tier for tier in tiers if tier[0].lower() in ("word", "words")] or tiers
    if len(tiers) > 1:
        raise VymovaError(
            path,
            f"any of the tiers {listing(name for name, _ in tiers)} could be the transcript",
            "Name the right one 'words'",
        )
    return _spoken([label for _, intervals in tiers for _, _, label in intervals])


def _spoken(labels: list[str]) -> str:
    return " ".join(label for label in labels if label and label not in _SILENCE_LABELS)
