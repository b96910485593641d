"""The text and WAV files that Kaldi starts from. Writing them is not timed.

The language files follow Kaldi's defaults: phones marked by their place in the word, with the
variants of a phone sharing their Gaussians; three states a phone and five for silence; silence
with probability one half at the start and after each word; pronunciations unweighted.
"""

import itertools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import soundfile

from benchmarks.corpus import Utterance

EPSILON, SILENCE = 0, 1
PLACES = BEGINNING, END, INSIDE, ALONE = range(4)

Lexicon = Mapping[str, Sequence[Sequence[str]]]  # each word's pronunciations
_Path = tuple[int, tuple[int, ...]]  # a word and its phones, by Kaldi's numbers


def read_dictionary(path: Path) -> Lexicon:
    """A Sphinx dictionary."""
    lexicon = defaultdict(list)
    for word, *phones in filter(None, map(str.split, path.read_text("utf-8").splitlines())):
        lexicon[re.sub(r"\(\d+\)$", "", word)].append(phones)
    return dict(sorted(lexicon.items()))


def phones_of(*lexicons: Lexicon) -> list[str]:
    ways = (phones for lexicon in lexicons for word in lexicon.values() for phones in word)
    return sorted(set(itertools.chain.from_iterable(ways)))


def write_data(folder: Path, utterances: Sequence[Utterance]) -> None:
    """Write a data directory. Its paths are relative to the folder above it."""
    (folder / "wav").mkdir(parents=True, exist_ok=True)
    ordered = sorted(utterances, key=lambda utterance: utterance.id)
    by_speaker = defaultdict(list)
    for utterance in ordered:
        samples, rate = soundfile.read(utterance.audio, dtype="float32")
        whole = (samples * 32768).round().clip(-32768, 32767)  # lossy audio can overshoot
        soundfile.write(folder / "wav" / f"{utterance.id}.wav", whole.astype("int16"), rate)
        by_speaker[utterance.speaker].append(utterance.id)
    _write(folder / "wav.scp", ([u.id, f"{folder.name}/wav/{u.id}.wav"] for u in ordered))
    _write(folder / "utt2spk", ([u.id, u.speaker] for u in ordered))
    _write(folder / "spk2utt", ([speaker, *ids] for speaker, ids in sorted(by_speaker.items())))


def write_training(
    folder: Path, utterances: Sequence[Utterance], lexicon: Lexicon, phones: Sequence[str]
) -> None:
    """Write `train` and `lang` in `folder`. Words are numbered from 1, in the lexicon's order."""
    write_data(folder / "train", utterances)
    numbers = {word: number for number, word in enumerate(lexicon, 1)}
    texts = sorted((u.id, [numbers[word] for word in u.text.split()]) for u in utterances)
    _write(folder / "train" / "text.int", ([id, *words] for id, words in texts))

    lang = folder / "lang"
    lang.mkdir(exist_ok=True)
    variants = [[first + place for place in PLACES] for first in _numbers(phones).values()]
    sets = [[SILENCE], *variants]
    _write(lang / "sets.int", sets)
    _write(lang / "roots.int", (["shared split", *each] for each in sets))
    _write(lang / "extra_questions.int", [[SILENCE], *zip(*variants, strict=True)])
    _write(lang / "topo", _topology(itertools.chain(*variants), SILENCE))
    _write_transducer(lang / "L.txt", _paths(lexicon, phones))


def write_loop(folder: Path, lexicon: Lexicon, phones: Sequence[str]) -> None:
    """Write what a graph is built from, in which any word may follow any."""
    _write_distinct(folder, lexicon, phones)
    cost = math.log(len(lexicon) + 1)  # shared equally by the words and the end of the utterance
    arcs = ([0, 0, word, word, cost] for word in range(1, len(lexicon) + 1))
    _write(folder / "G.txt", [*arcs, [0, cost]])


def write_isolated(
    folder: Path, lexicon: Lexicon, phones: Sequence[str], log_probabilities: Iterable[float]
) -> None:
    """Write what a graph of one word is built from."""
    _write_distinct(folder, lexicon, phones)
    arcs = ([0, 1, word, word, -each] for word, each in enumerate(log_probabilities, 1))
    _write(folder / "G.txt", itertools.chain(arcs, [[1]]))


def _numbers(phones: Sequence[str]) -> dict[str, int]:
    """The number of each phone's first variant."""
    return {phone: SILENCE + 1 + len(PLACES) * at for at, phone in enumerate(phones)}


def _paths(lexicon: Lexicon, phones: Sequence[str]) -> Iterator[_Path]:
    numbers = _numbers(phones)
    for word, pronunciations in enumerate(lexicon.values(), 1):
        for said in pronunciations:
            places = [ALONE] if len(said) == 1 else [BEGINNING, *[INSIDE] * (len(said) - 2), END]
            yield word, tuple([numbers[x] + place for x, place in zip(said, places, strict=True)])


def _write_distinct(folder: Path, lexicon: Lexicon, phones: Sequence[str]) -> None:
    """End homophones in marks of their own, so that the graph can be determinised.

    The place marks already keep one pronunciation from being the start of another.
    """
    folder.mkdir(exist_ok=True)
    paths = list(_paths(lexicon, phones))
    sharing = Counter(said for _, said in paths)
    last_phone = SILENCE + len(PLACES) * len(phones)
    marks = range(last_phone + 1, last_phone + 1 + max(sharing.values()))
    unused = {said: iter(marks) for said, words in sharing.items() if words > 1}
    _write(folder / "disambig.int", ([mark] for mark in marks))
    _write_transducer(
        folder / "L_disambig.txt",
        ((word, (*said, next(unused[said])) if said in unused else said) for word, said in paths),
    )


def _write_transducer(path: Path, paths: Iterable[_Path]) -> None:
    """From phones to words, in OpenFst's text form."""
    start, between, pause = range(3)
    half, newest = f"{math.log(2):.7f}", pause
    with path.open("w") as file:
        file.writelines(f"{start} {to} {EPSILON} {EPSILON} {half}\n" for to in (between, pause))
        file.write(f"{pause} {between} {SILENCE} {EPSILON}\n{between}\n")
        for word, (*opening, last) in paths:
            state, output = between, word
            for phone in opening:
                newest += 1
                file.write(f"{state} {newest} {phone} {output}\n")
                state, output = newest, EPSILON
            file.writelines(f"{state} {to} {last} {output} {half}\n" for to in (between, pause))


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
