"""Typed words, and how they find their pronunciations."""

import unicodedata

import pytest

from vymova.errors import VymovaError
from vymova.language.lexicon import Lexicon, read_lexicon
from vymova.language.spelling import bare, key, letters, tokens

DICTIONARY = """\
HELLO h e l o
hello(2) 0.5 h a l o
Hello h e l o
STRASSE s t r a s e
її j i j i
п'ять p j a t
j' ʒ
organise o r g a n i z
jumpin' dʒ a m p i n
jump dʒ a m p
well w e l sp
known n o n
<sil> sil
"""


@pytest.fixture
def lexicon(tmp_path):
    (tmp_path / "words.dict").write_text(DICTIONARY, "utf-8")
    return read_lexicon(tmp_path / "words.dict", Lexicon("letters"))[0]


def said(entry):
    return [(" ".join(each.units), each.probability) for each in entry.pronunciations]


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


def test_variants_gather_under_one_word_without_repeats(lexicon):
    assert said(lexicon.look_up("hello")) == [("h e l o", 1.0), ("h a l o", 0.5)]


@pytest.mark.parametrize(
    ("token", "spelling", "phones"),
    [
        ("Straße!", "Straße", "s t r a s e"),
        ("і\u0308і\u0308", "і\u0308і\u0308", "j i j i"),
        ("Пʼять", "Пʼять", "p j a t"),
        ("jumpin’,", "jumpin’", "dʒ a m p i n"),
        ("'jump'", "jump", "dʒ a m p"),
        ("J’organise", "J’organise", "ʒ o r g a n i z"),
        ("well-known.", "well-known", "w e l n o n"),
        ("known.\u200f", "known", "n o n"),
    ],
)
def test_words_are_found_whole_or_by_parts(lexicon, token, spelling, phones):
    entry = lexicon.look_up(token)
    assert (entry.spelling, said(entry)) == (spelling, [(phones, 1.0)])


def test_pauses_are_dropped_and_unknown_words_named(lexicon):
    assert [x.spelling for x in lexicon.entries_for(["<sil>", "jump"], "a.txt")] == ["jump"]
    with pytest.raises(VymovaError, match=r"a\.txt: .*'well-fed', 'zebra'"):
        lexicon.entries_for(["well-fed", "jump", "zebra!"], "a.txt")


def test_counted_words_take_their_commonest_spelling():
    entry = Lexicon("letters").with_words(["Так", "так", "так"]).entries["так"]
    assert (entry.spelling, entry.heard, said(entry)) == ("так", 3, [("т а к", 1.0)])


def test_a_word_list_borrows_its_pronunciations(lexicon, tmp_path):
    (tmp_path / "list.txt").write_text("Jump\nzebra\n")
    listed, unknown = read_lexicon(tmp_path / "list.txt", lexicon)
    assert [(x.spelling, said(x)) for x in listed.entries.values()] == [("Jump", [("dʒ a m p", 1)])]
    assert unknown == ["zebra"]


def test_stress_marks_on_cyrillic_vowels_are_no_letters():
    assert key("Перетягни\u0301") == "перетягни"
    assert key("Украї\u0301на") == "україна"
    assert key("cafe\u0301") == "café"
    assert key("г\u0301") == "ѓ"
