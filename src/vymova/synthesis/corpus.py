"""A folder of synthetic recordings, with the true times of their words and phones."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from vymova.results import Word
from vymova.synthesis import script
from vymova.synthesis.voice import RATE, Voice, speak

TRAIN, TEST, DICTIONARY, GRAMMAR = "train", "test", "dictionary.txt", "commands.jsgf"


@dataclass(frozen=True)
class SyntheticCorpus:
    train: Path
    test: Path
    """Voices that are not in `train`."""
    dictionary: Path
    grammar: Path
    truth: Mapping[str, tuple[Word, ...]]
    """By id, `VOICE/NUMBER`, for both folders."""


def write_corpus(
    folder: Path,
    *,
    training_voices: int = 8,
    test_voices: int = 3,
    sentences_per_voice: int = 12,
    seed: int = 0,
) -> SyntheticCorpus:
    """Fill a folder, replacing files of the same names. One seed always gives the same files."""
    random = np.random.default_rng(seed)
    # Training spans the range from deep to high voices, and the test voices fall within it.
    speakers = [(TRAIN, each) for each in np.linspace(0, 1, training_voices)]
    speakers += [(TEST, (each + random.random()) / test_voices) for each in range(test_voices)]
    truth = {}
    for index, (split, height) in enumerate(speakers, 1):
        voice, speaker = _voice(float(height), random), f"voice{index:02}"
        (folder / split / speaker).mkdir(parents=True, exist_ok=True)
        for number in range(1, sentences_per_voice + 1):
            name, words = f"{speaker}/{number:02}", script.sentence(random)
            said = [(word, script.PRONUNCIATIONS[word]) for word in words]
            samples, truth[name] = speak(said, voice, random)
            soundfile.write(folder / split / f"{name}.wav", samples, RATE, "PCM_16")
            (folder / split / f"{name}.txt").write_text(" ".join(words) + "\n", "utf-8")
    (folder / DICTIONARY).write_text(script.DICTIONARY, "utf-8")
    (folder / GRAMMAR).write_text(script.grammar(), "utf-8")
    return SyntheticCorpus(
        folder / TRAIN, folder / TEST, folder / DICTIONARY, folder / GRAMMAR, truth
    )


def _voice(height: float, random: np.random.Generator) -> Voice:
    return Voice(
        pitch=(95 + 125 * height) * random.uniform(0.9, 1.1),
        tract_length=1.04 - 0.2 * height,
        tempo=random.uniform(0.85, 1.2),
        level=random.uniform(-18, -3),
        noise=random.uniform(-40, -25),
    )
