"""Level 1, against planted scores, brute force and the synthetic voices."""

import dataclasses
import itertools
import json

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein
from test_commands import run

import vymova
from vymova.automata.unit_table import ALONE, FIRST, LAST, PAUSE
from vymova.language.pack import find_language
from vymova.language.rows import rows_of
from vymova.language.word_automaton import one_word
from vymova.levels.syllable_sets import SyllableSet, syllable_set
from vymova.recognition.first_level import FirstLevel, Listening, syllables_for
from vymova.recognition.hearing import Listener
from vymova.recognition.inputs import open_audio
from vymova.recognition.scoring import score_blocks
from vymova.recognition.searches import WithinUnits
from vymova.recognition.vocabulary import WordCoder
from vymova.search.unit_graph import UnitGraph

UK = find_language("uk")
NAMES = ("<pause>", *UK.phones)
WORDS = ["сестра́", "ві́кно", "ма́йка", "парк", "в", "студе́нтство", "ка́зка", "а", "аеропо́рт"]


def inventory(kind, order=2, words=WORDS):
    rows = rows_of([[NAMES.index(each) for each in UK.pronounce(word)[0]] for word in words])
    return syllable_set(rows, NAMES, UK, kind, order)


def named(found):
    return [tuple(NAMES[each] for each in found.phones.row(at)) for at in range(found.phones.size)]


@pytest.fixture(scope="module")
def tables(model, clips):
    listener = Listener(model, None, None)
    heard = (listener.hear(*open_audio(each.audio, None)) for each in clips[:12])
    return [np.concatenate(list(score_blocks(model, each))) for each in heard]


@pytest.fixture(scope="module")
def level(model):
    return FirstLevel(model)


def test_rule_based_syllables_are_the_packs():
    expected = {each for word in WORDS for each in UK.syllables(UK.pronounce(word)[0])}
    assert named(inventory("rules")) == sorted(expected, key=lambda e: [*map(NAMES.index, e)])


@pytest.mark.parametrize("order", [0, 1, 3])
def test_a_closed_syllable_only_ends_a_word_after_an_open_one(order):
    found = inventory("open", order)
    syllables, automaton = named(found), found.automaton()
    assert all(UK.vowels.isdisjoint(each[:-1]) for each in syllables)
    coda, alone = syllables.index(("r", "k")), syllables.index(UK.pronounce("в")[0])
    assert found.places[coda].tolist() == [False, False, True, False]
    assert found.places[alone, ALONE]
    for syllable, place in itertools.product(range(len(syllables)), range(4)):
        steps = automaton.steps(0, 1 + 4 * syllable + place)
        assert bool(steps) == bool(place & FIRST and found.places[syllable, place])
        for state, _ in steps:
            assert (automaton.final[state] == 0) == bool(place & LAST)
            assert bool(automaton.steps(state, 1 + 4 * coda + LAST)) != bool(place & LAST)


def test_learned_syllables_are_the_planted_ones():
    planted = [(1, 2), (3, 4, 5), (6, 7), (8, 9, 10, 11), (12, 13, 14)]
    draws = np.random.default_rng(0).integers(len(planted), size=(300, 3))
    words = rows_of([[unit for at in each for unit in planted[at]] for each in draws])
    found = syllable_set(words, NAMES[:15], None, "learned", 1).phones
    assert set(planted) <= {tuple(found.row(at)) for at in range(found.size)}


def test_a_stored_inventory_is_the_same_and_a_damaged_one_is_refused(model, level, tables):
    arrays, count = level.syllables.arrays(), len(model.unit_names)
    again = FirstLevel(model, syllables=SyllableSet.from_arrays(arrays, count))
    assert again.nbest(lambda: tables[:1], 1)[0][1] == level.nbest(lambda: tables[:1], 1)[0][1]
    for name, damage in itertools.product(arrays, [lambda e: e[:-1], lambda e: e.astype(int)]):
        with pytest.raises(ValueError, match="its"):
            SyllableSet.from_arrays(arrays | {name: damage(arrays[name])}, count)
    with pytest.raises(ValueError, match="units"):
        SyllableSet.from_arrays(arrays, count - 1)


@pytest.mark.parametrize("seed", range(5))
def test_lists_and_shares_against_every_path(seed):
    random = np.random.default_rng(seed)
    ends = [(s, t) for t in range(1, 6) for s in range(max(t - 2, 0), t) for _ in range(2)]
    sources, targets = np.array(ends, np.int32).T.copy()
    units, scores = random.integers(3, size=len(ends)), random.normal(size=len(ends))
    graph = UnitGraph(sources, targets, units, scores, np.arange(6))

    def paths(node):
        later = (
            [arc, *rest] for arc in np.flatnonzero(sources == node) for rest in paths(targets[arc])
        )
        return [[]] if node == 5 else later

    best, shares, total = {}, np.zeros(len(ends)), 0.0
    for path in paths(0):
        said, score = tuple(units[path][units[path] != PAUSE]), scores[path].sum()
        best[said] = max(score, best.get(said, -np.inf))
        shares[path] += np.exp(score)
        total += np.exp(score)
    found = graph.best_paths(10)
    assert [score for _, score in found] == pytest.approx(sorted(best.values())[::-1][:10])
    assert all(scores[arcs].sum() == pytest.approx(score) for arcs, score in found)
    assert graph.shares(1.0) == pytest.approx(shares / total)
    assert graph.within(0.0).units.tolist() == units[found[0][0]].tolist()


def test_a_word_cut_into_syllables_sounds_as_the_whole_word(model, clips, tables):
    """So each unit has its place in the word, and not in the syllable."""
    words = WordCoder(model, model.lexicon).free_vocabulary(isolated=True)
    free = one_word(np.where(words.automaton.others.weights > -np.inf, 0, -np.inf).astype("f4"))
    whole = WithinUnits(model, free, words.pronunciations, 1e4, 1.0)
    level = FirstLevel(model, "phones", order=4, beam_factor=10)
    checked = 0
    for clip, table in zip(clips, tables, strict=False):
        for word in model.align(clip.audio, clip.text).words:
            part = [table[round(100 * word.start) : round(100 * word.end)]]
            [expected] = whole(lambda part=part: part, 1).words
            heard = level.nbest(lambda part=part: part, 1)[0][0]
            if heard.phones.tolist() == [each.label for each in expected.parts]:
                assert heard.times[1:].tolist() == [each.stop for each in expected.parts]
                checked += 1
    assert checked > 20


def test_syllables_hear_better_than_free_phones(model, clips):
    errors, total = {}, 0
    for units in ("syllables", "phones"):
        results = model.recognizer(units=units).recognize_all(clips, jobs=1)
        said = [
            [
                e
                for word in clip.text.split()
                for e in model.lexicon.look_up(word).pronunciations[0].units
            ]
            for clip in clips
        ]
        heard = [each.text.split() for each in results]
        errors[units], total = sum(map(Levenshtein.distance, said, heard)), sum(map(len, said))
    assert errors["syllables"] <= min(errors["phones"], 0.1 * total)


def test_the_lattice_is_whole_and_holds_the_list(level, tables):
    for table in tables:
        stretch = level.listen(lambda table=table: [table])
        heard, [(best, score), *rivals] = stretch.lattice(), stretch.nbest(3)
        assert heard.times[[0, -1]].tolist() == [0, len(table)]
        assert (heard.frames == heard.times[heard.targets] - heard.times[heard.sources]).all()
        assert np.bincount(heard.sources, np.exp(heard.losses)) == pytest.approx(1, abs=1e-5)
        assert (heard.fits <= 1e-6).all()
        arcs = set(
            zip(heard.times[heard.sources], heard.frames, heard.phones, heard.fits, strict=True)
        )
        assert arcs >= set(zip(best.times, best.frames, best.phones, best.fits, strict=False))
        assert all(other <= score for _, other in rivals)


def test_settled_pieces_come_early_and_join_into_the_whole(level, tables):
    table, listening, pieces = np.concatenate(tables), Listening(level), []
    blocks = np.array_split(table, len(table) // 50)
    for block in blocks:
        listening.advance(block)
        pieces += filter(None, [listening.settled()])
    assert len(pieces) >= len(tables)
    best = [each.nbest(1)[0] for each in [*pieces, listening.rest()]]
    [(whole, score)] = level.nbest(lambda: blocks, 1)
    assert np.concatenate([each.phones for each, _ in best]).tolist() == whole.phones.tolist()
    assert np.concatenate([each.fits for each, _ in best]) == pytest.approx(whole.fits, abs=1e-4)
    assert sum(each for _, each in best) == pytest.approx(score)
    spans = [each.times[[0, -1]].tolist() for each in level.pieces(blocks)]
    assert [start for start, _ in spans] + [len(table)] == [0] + [stop for _, stop in spans]


def test_too_few_frames_give_no_phones(level, tables):
    assert level.nbest(lambda: [tables[0][:0]], 2) == []
    assert len(level.hear(lambda: [tables[0][:0]]).phones) == 0
    assert list(level.pieces([])) == []


def test_the_command_writes_phones_lists_and_lattices(model_folder, clips, tmp_path):
    command = "recognize", model_folder, clips[0].audio, "--units"
    record = json.loads(run(*command, "phones", "--nbest", 3, "--lattices", tmp_path).stdout)
    assert len({each["text"] for each in record["alternatives"]}) == 3
    for each in record["alternatives"]:
        assert " ".join(phone["phone"] for phone in each["phones"]) == each["text"]
        assert all(phone["score"] <= 0 < phone["end"] - phone["start"] for phone in each["phones"])
    assert [each["word"] for each in record["words"]] == record["text"].split()
    assert f"W={record['words'][0]['word']} " in next(tmp_path.glob("*.slf")).read_text("utf-8")
    assert "exclude" in run(*command, "syllables", "--isolated", status=2).stderr


def test_what_cannot_be_done_is_refused(model, clips):
    whole_words = dataclasses.replace(
        model, lexicon=dataclasses.replace(model.lexicon, kind="words")
    )
    for attempt, cause in (
        (lambda: model.recognizer(units="letters"), "no such units"),
        (lambda: model.recognizer(units="phones", scorer=len), "exclude"),
        (lambda: model.recognizer(units="phones", beam_factor=0), "out of range"),
        (lambda: whole_words.recognizer(units="syllables"), "whole words"),
        (lambda: syllables_for(model, kind="open"), "language pack"),
        (lambda: vymova.evaluate(model.recognizer(units="phones"), clips), "no words"),
    ):
        with pytest.raises(vymova.VymovaError, match=cause):
            attempt()
