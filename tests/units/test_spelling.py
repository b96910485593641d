"""Typed text to words, and words to their keys."""

import random
import unicodedata
from collections import Counter

import pytest

from vymova.language import spelling
from vymova.language.spelling import bare, fold, key, letters, marked, tokens, without_stress


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("“Hello,” she said—twice... (Really!)", "Hello she said twice Really"),
        ("one\xa0two\u3000three\u200bfour\nfive", "one two three four five"),
        ("yes,no - 3,5 well-known l'été", "yes no 3,5 well-known l'été"),
        ("हैं हूं हौं।", "हैं हूं हौं"),
        ("\u200fשלום.\u200f \u200e עולם \u200d", "שלום עולם"),
        ("അവന്\u200d, 50% R&D", "അവന്\u200d 50% R&D"),
    ],
)
def test_text_falls_into_words_as_typed(text, words):
    assert [bare(token) for token in tokens(text)] == words.split()


@pytest.mark.parametrize(
    "alike",
    [
        ["їй", unicodedata.normalize("NFD", "ЇЙ"), "«Їй»,"],
        ["п'ять", "п’ять", "пʼять", "П`ЯТЬ"],
        ["Straße", "STRASSE"],
        ["İyi", "iyi"],
        ["ab", "a\u200db", "a\xadb", "\u200eab!\u200e", "ab\u200d"],
    ],
)
def test_spellings_of_one_word_share_a_key(alike):
    assert len({key(each) for each in alike}) == 1


def test_marks_keep_words_apart():
    words = ["हैं", "हूं", "हौं", "ou", "où", "мій", "міи", "ไม่", "ไม้"]
    assert len({key(each) for each in words}) == len(words)


def test_letters_are_what_is_said():
    assert letters(key("П’ю-й\u200d2")) == ("п", "ю", "й", "2")
    assert letters("한") == ("\u1112", "\u1161", "\u11ab")


def test_stress_marks_on_cyrillic_vowels_are_no_letters():
    assert key("Перетягни\u0301") == "перетягни"
    assert key("Украї\u0301на") == "україна"
    assert key("cafe\u0301") == "café"
    assert key("г\u0301") == "ѓ"


@pytest.mark.parametrize(
    ("typed", "with_marks", "unstressed"),
    [
        ("Ма\u0301ма", "ма+ма", "Мама"),
        ("ма\u0341ма\u0301\u0301", "ма+ма+", "мама"),
        ("+Окна", "о+кна", "Окна"),
        ("вс+ё", "всё+", "всё"),
        ("Укра+і\u0308на", "украї+на", "Украі\u0308на"),
        ("Украі\u0301\u0308на", "украї+на", "Украі\u0308на"),
        ("Бъ\u0301лгар", "бъ+лгар", "Българ"),
        ("П’яти\u0301", "п'яти+", "П’яти"),
        ("м\xe1ма", "ма+ма", "мама"),
        ("М\xcdСТО", "мі+сто", "МІСТО"),
        ("мi\u0301стo", "мі+сто", "містo"),
        ("со\u0300рокапя\u0301тка", "сорокапя+тка", "сорокапятка"),
        ("\u045d", "\u045d", "\u045d"),
        ("се\u0300", "с\u0450", "се\u0300"),
        ("Caf\xe9-бар", "caf\xe9-бар", "Caf\xe9-бар"),
    ],
)
def test_stress_marks_are_kept_or_dropped(typed, with_marks, unstressed):
    """The expected words show the acute as a plus after the vowel."""
    assert marked(typed) == with_marks.replace("+", "\u0301")
    assert fold(typed) == with_marks.replace("+", "")
    assert without_stress(typed) == unstressed


@pytest.mark.parametrize("word", ["c++", "а+б", "+й", "ѓ", "pc-версія", "пінчnew", "cop", "oʻz"])
def test_what_only_resembles_a_mark_or_a_look_alike_stays(word):
    assert fold(word) == marked(word) == without_stress(word) == word
    assert fold(unicodedata.normalize("NFD", word)) == word


def test_look_alikes_and_hyphens_share_a_key():
    assert {fold(each) for each in ["Ки\xefв", "KИЇB", "Киi\u0308в"]} == {"київ"}
    assert {fold(f"м{sign}яco") for sign in "'’ʼ‘`´ʹ＇"} == {"м'ясо"}
    assert {fold(f"як{sign}от") for sign in "-\u2010\u2011\u2212\uff0d"} == {"як-от"}


def test_millions_of_words_are_treated_as_each_alone():
    chance = random.Random(1)
    odd = "аЕиїйгaEi\xe1nßΣİ+'’-−.,_«\u0301\u0300\u0308\u0306\u200d\xad1 "
    words = ["".join(chance.choices(odd, k=chance.randrange(7))) for _ in range(3000)]
    words += ["Ки\u0301їв", "п'ять", "«так»"] * 900 + ["Ки\u0301їв"] * 900 + ["It`s"] * 900
    text = "\n".join(words)
    assert spelling.fold_lines(text).split("\n") == [fold(each) for each in words]
    assert spelling.marked_lines(text).split("\n") == [marked(each) for each in words]
    assert spelling.without_stress_lines(text).split("\n") == [without_stress(x) for x in words]
    assert spelling.bare_all(words) == [bare(each) for each in words]
    assert spelling.count_words(text) == Counter(bare(each) for each in tokens(text))
