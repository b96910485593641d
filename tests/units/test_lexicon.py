"""Typed words, and how they find their pronunciations."""

import pytest

from vymova.errors import VymovaError
from vymova.language.lexicon import Lexicon
from vymova.language.lexicon_builder import read_lexicon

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
    return read_lexicon([tmp_path / "words.dict"], Lexicon("letters"))


def said(entry):
    return [(" ".join(each.units), each.probability) for each in entry.pronunciations]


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
    with pytest.raises(VymovaError, match=r"a\.txt: .*'ψ-fed', 'зебра'"):
        lexicon.entries_for(["ψ-fed", "jump", "зебра!"], "a.txt")


def test_counted_words_take_their_commonest_spelling():
    entry = Lexicon("letters").with_words(["Так", "так", "так"]).entries["так"]
    assert (entry.spelling, entry.heard, said(entry)) == ("так", 3, [("т а к", 1.0)])


def test_a_word_list_borrows_its_pronunciations(lexicon, tmp_path, caplog):
    (tmp_path / "list.txt").write_text("Jump\nзебра\n", "utf-8")
    listed = read_lexicon([tmp_path / "list.txt"], lexicon)
    assert [(x.spelling, said(x)) for x in listed] == [("Jump", [("dʒ a m p", 1)])]
    assert "no pronunciation for 'зебра' (line 2)" in caplog.text
