"""The text and WAV files that Kaldi starts from. Writing them is not timed.

The language files follow Kaldi's defaults: phones marked by their place in the word, with the
variants of a phone sharing their Gaussians; three states a phone and five for silence; silence
with probability one half at the start and after each word; pronunciations unweighted.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import soundfile

from benchmarks.corpus import Utterance

SILENCE = "SIL"
EPSILON = "<eps>"
PLACES = "BEIS"  # a word's beginning, end, inside, or single phone

Pronunciation = tuple[str, tuple[str, ...]]  # a word and its phones


def write_data(folder: Path, utterances: Sequence[Utterance], words: Sequence[str]) -> None:
    """Write a data directory. Its paths are relative to the folder above it."""
    (folder / "wav").mkdir(parents=True, exist_ok=True)
    ordered = sorted(utterances, key=lambda utterance: utterance.id)
    by_speaker = defaultdict(list)
    for utterance in ordered:
        samples, rate = soundfile.read(utterance.audio, dtype="int16")
        soundfile.write(folder / "wav" / f"{utterance.id}.wav", samples, rate)
        by_speaker[utterance.speaker].append(utterance.id)
    _write(folder / "wav.scp", ([u.id, f"{folder.name}/wav/{u.id}.wav"] for u in ordered))
    _write(folder / "utt2spk", ([u.id, u.speaker] for u in ordered))
    _write(folder / "spk2utt", ([speaker, *ids] for speaker, ids in sorted(by_speaker.items())))
    _write(folder / "text.int", ([u.id, *map(words.index, u.text.split())] for u in ordered))


def write_lang(folder: Path, dictionary: Path) -> list[str]:
    """Write the language files for a Sphinx dictionary. Returns the words, by Kaldi's number."""
    folder.mkdir(exist_ok=True)
    entries = [line.split() for line in dictionary.read_text("utf-8").splitlines() if line.strip()]
    lexicon = [(re.sub(r"\(\d+\)$", "", word), _mark_places(phones)) for word, *phones in entries]
    distinct = _mark_homophones(lexicon)

    bare = sorted({phone for _, *phones in entries for phone in phones})
    variants = [[f"{phone}_{place}" for place in PLACES] for phone in bare]
    speech = [variant for group in variants for variant in group]
    marks = sorted({phones[-1] for _, phones in distinct if phones[-1].startswith("#")})
    phones = [EPSILON, SILENCE, *speech, *marks]
    words = [EPSILON, *sorted({word for word, _ in lexicon})]

    _write(folder / "phones.txt", ([phone, number] for number, phone in enumerate(phones)))
    _write(folder / "words.txt", ([word, number] for number, word in enumerate(words)))
    _write(folder / "sets.int", (map(phones.index, group) for group in [[SILENCE], *variants]))
    _write(folder / "disambig.int", ([phones.index(mark)] for mark in marks))
    _write(folder / "topo", _topology(map(phones.index, speech), phones.index(SILENCE)))
    _write(folder / "L.txt", _lexicon_arcs(lexicon))
    _write(folder / "L_disambig.txt", _lexicon_arcs(distinct))
    cost = math.log(len(words))  # shared equally by the words and the end of the utterance
    _write(folder / "G.txt", [*([0, 0, word, word, cost] for word in words[1:]), [0, cost]])
    return words


def _mark_places(phones: Sequence[str]) -> tuple[str, ...]:
    places = "S" if len(phones) == 1 else "B" + "I" * (len(phones) - 2) + "E"
    return tuple(f"{phone}_{place}" for phone, place in zip(phones, places, strict=True))


def _mark_homophones(lexicon: Sequence[Pronunciation]) -> list[Pronunciation]:
    """End homophones in #1, #2... so that the graph can be determinised.

    The place marks already keep one pronunciation from being the start of another.
    """
    spellings = defaultdict(list)
    for word, phones in lexicon:
        spellings[phones].append(word)
    return [
        (word, (*phones, f"#{number}") if len(words) > 1 else phones)
        for phones, words in spellings.items()
        for number, word in enumerate(words, 1)
    ]


def _lexicon_arcs(lexicon: Sequence[Pronunciation]) -> list[list[object]]:
    """A transducer from phones to words, in OpenFst's text form."""
    start, between, pause = range(3)
    half = math.log(2)
    arcs: list[list[object]] = [[start, to, EPSILON, EPSILON, half] for to in (between, pause)]
    arcs.append([pause, between, SILENCE, EPSILON])
    newest = pause
    for word, phones in lexicon:
        state, output = between, word
        for phone in phones[:-1]:
            newest += 1
            arcs.append([state, newest, phone, output])
            state, output = newest, EPSILON
        arcs += [[state, to, phones[-1], output, half] for to in (between, pause)]
    return [*arcs, [between]]


def _topology(speech: Iterable[int], silence: int) -> list[list[object]]:
    def onward(state: int) -> dict[int, float]:
        return {state: 0.75, state + 1: 0.25}

    def evenly(first: int) -> dict[int, float]:
        return dict.fromkeys(range(first, first + 4), 0.25)

    models = [
        (speech, [onward(0), onward(1), onward(2)]),
        ([silence], [evenly(0), evenly(1), evenly(1), evenly(1), onward(4)]),
    ]
    rows: list[list[object]] = [["<Topology>"]]
    for phones, states in models:
        rows.append(["<TopologyEntry> <ForPhones>", *phones, "</ForPhones>"])
        for state, targets in enumerate(states):
            arcs = (f"<Transition> {to} {probability}" for to, probability in targets.items())
            rows.append(["<State>", state, "<PdfClass>", state, *arcs, "</State>"])
        rows.append(["<State>", len(states), "</State> </TopologyEntry>"])
    return [*rows, ["</Topology>"]]


def _write(path: Path, rows: Iterable[Iterable[object]]) -> None:
    path.write_text("".join(" ".join(map(str, row)) + "\n" for row in rows), "utf-8")
