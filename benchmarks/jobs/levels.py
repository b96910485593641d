"""The three levels on the Ukrainian recordings: the two published tables, a new voice, speeds.

Phone accuracy counts insertions and wrong stresses, and holds each word to its nearest
pronunciation. One post-processor, trained on open syllables, serves every row. Top-N error is that
of the closest of the first N texts. Words are searched alone, and sentences under the trigram.
"""

import logging
import time
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

import vymova
from benchmarks import tables
from benchmarks.bench import Bench
from benchmarks.corpus import Utterance
from benchmarks.scoring import Score
from benchmarks.timing import run_once
from benchmarks.ukrainian import Clips, Ukrainian, best_of
from vymova.features.audio import read_sound
from vymova.language.spelling import fold
from vymova.levels.channel import edit_distance
from vymova.levels.heard import Heard
from vymova.levels.matcher import Matcher
from vymova.levels.second_level import speller, word_matcher
from vymova.levels.tokens import NEW_WORD
from vymova.recognition.first_level import FirstLevel
from vymova.recognition.hearing import Listener
from vymova.recognition.scoring import repeatable_blocks
from vymova.recognition.vocabulary import WordCoder, chosen_vocabulary

TOPS = (1, 5, 7)
EDIT_COST = 5.0  # the best by cross-validation
PUBLISHED = {"phones": "46.0 / 49.3", "rules": "79.5 / 56.8", "open": "78.3 / 55.5", "learned": ""}
DIRECT, LEVELS = "direct search", "all levels, rescored"
LEARNED, EDITS = "level 2 on the lattice", "edit distance on the lattice"
LEARNED_BEST, EDITS_BEST = "level 2 on the best sequence", "edit distance on the best sequence"

Tops = dict[int, Score]


def run(bench: Bench) -> list[str]:
    logging.getLogger("vymova").setLevel(logging.ERROR)
    data = Ukrainian(bench)
    lexicon, lm, folder = (bench.folder / name for name in ("lexicon", "uk.lm", "model"))
    run_once(data.building(lexicon))
    run_once(data.trigram(lm))
    training = run_once(data.training(folder, lexicon, "levels", data.corpora))
    model = vymova.load(folder)
    trials = {
        "words": Trial(model, data.clips("words"), lexicon=lexicon, isolated=True),
        "sentences": Trial(model, data.clips("sentences"), lexicon=lexicon, lm=lm),
    }
    found = {kind: trial.systems() for kind, trial in trials.items()}
    rules = FirstLevel(model, lexicon=lexicon, kind="rules", doubtful=True)
    for kind, trial in trials.items():
        lattices = [rules.hear(each) for each in trial.blocks]
        found[kind][f"{LEARNED}, rule-based syllables"] = trial.matched(trial.learned, lattices)

    speeds = [["training, with the folds", f"{training.seconds:.0f} s"]]
    for kind, options in (("words", ["--isolated"]), ("sentences", ["--lm", lm])):
        trial = trials[kind]
        command = data.recognition(
            "levels", folder, trial.clips, lexicon, *options, "--search", "levels"
        )
        whole, seconds = run_once(command), trial.clips.seconds
        speeds += [
            [f"{kind}: level 2 alone", f"{trial.words_a_second:.0f} words a second"],
            *(
                [f"{kind}: {e}, from the files", f"{trial.speed(e):.0f}x"]
                for e in ("levels", "direct")
            ),
            [
                f"{kind}: the command with the levels, start-up included",
                f"{seconds / whole.seconds:.0f}x, {whole.peak_bytes / 1e6:.0f} MB",
            ],
        ]
    return [
        f"Scored on {data.split}.",
        first_table(model, list(trials.values())),
        *second_table(model, found),
        *new_voice(data, lexicon),
        tables.table(["Work, on one core", "Speed"], speeds),
    ]


class Trial:
    """One model on some clips, with one vocabulary."""

    def __init__(self, model: vymova.Model, clips: Clips, *, lexicon, lm=None, isolated=False):
        self.model, self.clips = model, clips
        self._options = {"lexicon": lexicon, "lm": lm, "isolated": isolated, "reject": False}
        self.lexicon, self._words = chosen_vocabulary(model, lexicon, lm, None, isolated)
        self._rows = [vymova.Utterance(e.id, e.audio, e.text, e.speaker) for e in clips.utterances]
        self._recognizers: dict[str, vymova.Recognizer] = {}
        self.words_a_second = 0.0

    @cached_property
    def blocks(self) -> list[Callable]:
        listener = Listener(self.model, None, None, self._rows)
        heard = (listener.hear(each, read_sound(each.audio)) for each in self._rows)
        return [repeatable_blocks(self.model, each) for each in heard]

    @cached_property
    def learned(self) -> Matcher:
        words = self._words
        return word_matcher(self.model.distortions, words.automaton, words.pronunciations)

    def systems(self) -> dict[str, Tops]:
        found = {DIRECT: self.searched("direct"), LEVELS: self.searched("levels")}
        level = FirstLevel(self.model, lexicon=self.lexicon, doubtful=True)
        stretches = [level.listen(each) for each in self.blocks]
        lattices, best = [e.lattice() for e in stretches], [e.nbest(1)[0][0] for e in stretches]
        edits = Matcher(edit_distance(self.model.distortions, EDIT_COST), self.learned.maze.tree)
        started = time.process_time()
        found[LEARNED] = self.matched(self.learned, lattices)
        self.words_a_second = found[LEARNED][1].words.sum() / (time.process_time() - started)
        return found | {
            EDITS: self.matched(edits, lattices),
            LEARNED_BEST: self.matched(self.learned, best),
            EDITS_BEST: self.matched(edits, best),
        }

    def searched(self, search: str) -> Tops:
        recognizer = self._recognizers[search] = self.model.recognizer(
            search=search, **self._options
        )
        results = recognizer.recognize_all(self._rows, nbest=max(TOPS), jobs=1)
        return self._tops([[fold(each.text) for each in result.alternatives] for result in results])

    def speed(self, search: str) -> float:
        """Times real time, once the recogniser is built."""
        started = time.process_time()
        list(self._recognizers[search].recognize_all(self._rows, jobs=1))
        return self.clips.seconds / (time.process_time() - started)

    def matched(self, matcher: Matcher, heard: Sequence[Heard]) -> Tops:
        spell, listed = speller(self.lexicon, self.model.unit_names), self._words.spelling

        def texts(each: Heard) -> list[str]:
            matches = matcher.matches(each)
            return [
                " ".join(
                    spell(e.units)[0] if e.word == NEW_WORD else listed(e.word) for e in c.words
                )
                for c in (matches.best(max(TOPS)) if matches else ())
            ]

        return self._tops([[*map(fold, texts(each))] for each in heard])

    def phone_errors(self, level: FirstLevel) -> Score:
        coder, counts = WordCoder(self.model, self.lexicon), []
        for row, blocks in zip(self._rows, self.blocks, strict=True):
            words = [
                [e.units for e in ways] for _, ways in coder.pronounce(row.text.split(), row.id)
            ]
            phones = level.nbest(blocks, 1)[0][0].phones
            counts.append((_nearest(words, phones[phones > 0]), sum(len(e[0]) for e in words)))
        return Score(*np.array(counts).T)

    def _tops(self, lists: list[list[str]]) -> Tops:
        rows: Sequence[Utterance] = self.clips.utterances
        by_id = {row.id: each for row, each in zip(rows, lists, strict=True)}
        return {count: best_of(count, rows, by_id) for count in TOPS}


def first_table(model: vymova.Model, trials: Sequence[Trial]) -> str:
    rows = []
    for kind, published in PUBLISHED.items():
        options = {"units": "phones"} if kind == "phones" else {"kind": kind}
        level = FirstLevel(model, lexicon=trials[0].lexicon, **options)
        cells = (tables.accuracy(each.phone_errors(level)) for each in trials)
        rows.append([kind, f"{level.syllables.phones.size:,}", *cells, published])
    header = ["Level 1 units", "Count", "Phone accuracy, words", "Sentences", "Published"]
    return tables.table(header, rows)


def second_table(model: vymova.Model, found: dict[str, dict[str, Tops]]) -> list[str]:
    facts = model.info()["distortions"]
    rows = (
        [kind, name, f"{tops[1].words.sum()}", *(f"{tops[top].percent:.1f}" for top in TOPS)]
        for kind, systems in found.items()
        for name, tops in systems.items()
    )
    pairs = {
        f"{kind}, top {top}: {ours} against {theirs}": (systems[ours][top], systems[theirs][top])
        for kind, systems in found.items()
        for ours, theirs in ((LEVELS, DIRECT), (LEARNED, EDITS), (LEARNED_BEST, EDITS_BEST))
        for top in TOPS[:2]
    }
    return [
        f"Models, total / kept: {facts['models']:,} / {facts['kept']:,}.",
        tables.table(["Clips", "System", "Words", "Word error", "Top 5", "Top 7"], rows),
        tables.gains(pairs),
    ]


def new_voice(data: Ukrainian, lexicon) -> list[str]:
    """The sounds are the man's alone. The woman's train rows teach the post-processor."""
    hers, his = data.corpora
    run_once(data.training(data.folder / "his", lexicon, "default", [his]))
    base, clips = vymova.load(data.folder / "his"), data.clips("words", hers)
    model = vymova.add_post_processor(base, hers.manifest, lexicon=lexicon, jobs=1)
    systems = Trial(model, clips, lexicon=lexicon, isolated=True).systems()
    adapted = vymova.adapt(base, hers.manifest, lexicon=lexicon, jobs=1)
    trial = Trial(adapted, clips, lexicon=lexicon, isolated=True)
    systems["direct search after adapt"] = trial.searched("direct")
    return second_table(model, {"a new voice": systems})


def _nearest(words: Sequence[Sequence[Sequence[int]]], heard: np.ndarray) -> int:
    """The least edit distance to any way of saying the words."""
    places = np.arange(len(heard) + 1)

    def after(row: np.ndarray, units: Sequence[int]) -> np.ndarray:
        for unit in units:
            row = np.minimum(row + 1, np.append(row[0] + 1, row[:-1] + (heard != unit)))
            row = np.minimum.accumulate(row - places) + places
        return row

    row = places
    for ways in words:
        row = np.min([after(row, units) for units in ways], axis=0)
    return int(row[-1])
