"""Recorded speech from the folder that VYMOVA_DATA names. No test split is scored here."""

import csv
import os
import statistics
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import pytest

import vymova
from vymova.corpus.reading import read_corpus


def corpus_folder(name):
    folder = Path(os.environ.get("VYMOVA_DATA", ""), name)
    if "VYMOVA_DATA" not in os.environ or not folder.is_dir():
        pytest.skip(f"VYMOVA_DATA does not name a folder with the corpus {name}/")
    return folder


def divided(folder, is_held_out):
    utterances = [replace(u, split=None) for u in read_corpus(folder, split="train").utterances]
    return [u for u in utterances if not is_held_out(u)], list(filter(is_held_out, utterances))


def test_phones_from_a_dictionary_serve_new_voices():
    folder = corpus_folder("an4")
    known, new = divided(folder, lambda each: each.speaker[1] in "jk")
    model = vymova.train(known, lexicon=folder / "an4.dic", recipe="monophone")
    found = vymova.evaluate(model.recognizer(), new)
    assert found.words > 500
    assert found.word_error_rate < 0.18


def test_whole_words_tell_digits_apart():
    known, new = divided(corpus_folder("fsdd"), lambda each: each.id.endswith("7"))
    found = vymova.evaluate(vymova.train(known, recipe="words").recognizer(isolated=True), new)
    assert found.words > 200
    assert found.word_error_rate < 0.015


@pytest.fixture(scope="module")
def grid():
    folder = corpus_folder("grid")
    known = read_corpus(folder, split="train").utterances
    return folder, vymova.train(known), read_corpus(folder, split="dev").utterances


def test_letters_are_enough_under_a_grammar(grid):
    folder, model, new = grid
    found = vymova.evaluate(model.recognizer(grammar=folder / "grammar.jsgf"), new, split="dev")
    assert found.words > 200
    assert found.word_error_rate < 0.035


def test_word_starts_agree_with_the_published_alignment(grid):
    folder, model, new = grid
    published = defaultdict(list)
    with (folder / "alignments.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            if row["word"] not in ("sil", "sp"):
                published[row["id"]].append(float(row["start"]))
    distances = [
        abs(word.start - start)
        for result in model.align_all(new)
        for word, start in zip(result.words, published[result.id], strict=True)
    ]
    assert statistics.median(distances) < 0.03
